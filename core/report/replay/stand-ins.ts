import type { Entry } from "../../../ports/transcript.ts";
import { shownOf } from "../../session/context.ts";
import type { Journal } from "../../journal/journal.ts";
import type { Evidence, Inquiry, Policy } from "../../policies/policy.ts";

/** What a replay answers where a live run would go and find out. `recent` are the latest entries of the branch. */
const STAND_INS: { [Topic in Inquiry["ask"]]?: (journal: Journal, recent: readonly Entry[]) => Evidence[Topic] } = {
  verdict: () => "none",
  closing: () => "none",
  loop: () => "none",
  work: () => null,
  probe: () => "failed",
  openWork: () => [],
  limitedWork: () => null,
  iteration: () => null,
  room: ({ accepted }) => ({ tokens: accepted.tokens, fixed: 0, canFit: true }),
  context: (_journal, recent) => shownOf(recent),
};

export function standIn<Topic extends Inquiry["ask"]>(
  topic: Topic,
  journal: Journal,
  recent: readonly Entry[],
): Evidence[Topic] {
  const find = STAND_INS[topic];
  if (!find) throw new Error(`A replay has no stand-in for ${topic}`);
  return find(journal, recent);
}

/** The policy as a replay asks it: where it needs something that has no stand-in, it has nothing to say. */
export function replayable(policy: Policy): Policy {
  return {
    ...policy,
    decide(situation) {
      const answer = policy.decide(situation);
      return answer && "ask" in answer && !STAND_INS[answer.ask] ? undefined : answer;
    },
  };
}

/** For the stand-ins that may have turned a decision: what its reason then adds. */
export const CAVEATS: Partial<Record<keyof Evidence, string>> = {
  verdict: "no second opinion was asked",
  closing: "no second opinion was asked",
  loop: "no second opinion was asked",
  probe: "no probe was sent",
  openWork: "running agents and jobs were not looked for",
};
