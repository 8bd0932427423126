import type { Entry } from "../../../ports/transcript.ts";
import { shownOf } from "../../session/context.ts";
import type { Journal } from "../../journal/journal.ts";
import type { Evidence, Inquiry } from "../../policies/policy.ts";

/** What a replay answers where a live run would go and find out. `recent` are the latest entries of the branch. */
export const STAND_INS: { [Topic in Inquiry["ask"]]: (journal: Journal, recent: readonly Entry[]) => Evidence[Topic] } =
  {
    verdict: () => "none",
    probe: () => "failed",
    check: () => ({ result: "broken", ending: "a replay runs no command", output: "" }),
    openWork: () => [],
    limitedWork: () => null,
    iteration: () => null,
    sizes: () => [],
    room: ({ accepted }) => ({ tokens: accepted.tokens, fixed: 0, canFit: true }),
    context: (_journal, recent) => shownOf(recent),
  };

/** For the stand-ins that may have turned a decision: what its reason then adds. */
export const CAVEATS: Partial<Record<keyof Evidence, string>> = {
  verdict: "no second opinion was asked",
  probe: "no probe was sent",
  openWork: "running agents and jobs were not looked for",
};
