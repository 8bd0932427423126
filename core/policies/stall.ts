import type { EntryOf } from "../../ports/transcript.ts";
import { LONGEST_REMARK } from "../journal/answer.ts";
import { succeeded } from "../session/context.ts";
import { end, type NudgeCandidate, type Ruling } from "./decision.ts";
import { ANSWER_TOOL } from "../session/own-names.ts";
import { readsAsQuestion } from "./closing.ts";
import { nudgeWithinCap } from "./nudge.ts";
import { type Inquiry, mayAskOpinion, type Policy, type Situation, type StopEvent } from "./policy.ts";

/** A model that has work running and says no more than this ("Running.") is waiting for it. */
const TERSE_CHARS = 12;

type SavedReply = EntryOf<"reply">;

interface Stall {
  rule: string;
  reason: string;
  /** It rests on the reply's wording or emptiness, and the user may have asked for just that, so the model is asked first. */
  isDoubtful?: boolean;
}

/** A nudge that the rules called for and that is not sent. */
export interface HeldBackNudge {
  rule: string;
  candidate: NudgeCandidate & { skipReason: string };
}

type Judgement = Ruling | Inquiry | { heldBack: HeldBackNudge } | undefined;

/** Tells a run that has ended from one that only stopped short, and nudges the latter. */
export const stallPolicy: Policy = {
  name: "stall",
  actsOnStep: false,
  decide(situation) {
    const { event } = situation;
    const judged = event.type === "stop" ? judge({ ...situation, event }) : undefined;
    // A stop that is left alone must still pass the gates before it counts as finished.
    return judged && "heldBack" in judged ? undefined : judged;
  },
};

/** For a stop that this policy has let through: the nudge that it held back, if any. */
export function heldBackNudge(situation: Situation<StopEvent>): HeldBackNudge | undefined {
  const judged = judge(situation);
  return judged && "heldBack" in judged ? judged.heldBack : undefined;
}

function judge(situation: Situation<StopEvent>): Judgement {
  const { journal, event, evidence } = situation;
  const { reply } = journal.step;
  if (!reply || !succeeded(reply)) return undefined;
  if (journal.step.openCalls.size > 0) {
    const waiting = reply.calls.filter(({ id }) => journal.step.openCalls.has(id)).map(({ tool }) => tool);
    const reason = `a call of ${[...new Set(waiting)].join(", ")} has no result, as when it awaits approval`;
    return end("ask", reason, { rule: "open-call" });
  }
  // A run that ends on a call of any tool but ours was ended by that tool, on purpose.
  if (reply.calls.some(({ tool }) => tool !== ANSWER_TOOL)) return undefined;
  if (readsAsQuestion(situation)) return undefined;

  const stall = findStall(situation, reply);
  const mayBeWaiting =
    event.ending?.kind === "waiting" || (stall && reply.stop === "stop" && reply.text.trim().length <= TERSE_CHARS);
  if (mayBeWaiting && !evidence.openWork) return { ask: "openWork" };
  if (mayBeWaiting && evidence.openWork?.length)
    return end("done", "the model is waiting for other work", { outcome: "waiting" });
  if (event.ending?.kind === "waiting" && !stall) return waitsForNothing(situation);

  const compaction = event.compactedBy && event.compactedBy !== "manual" ? journal.idleCompaction : undefined;
  if (!stall && !compaction) return undefined;
  if (evidence.iteration === undefined) return { ask: "iteration" };
  const inLoop = evidence.iteration ? { loop: evidence.iteration.loop, iteration: evidence.iteration.iteration } : {};
  if (compaction && evidence.iteration?.isActive) {
    const reason = `a compaction left a ${evidence.iteration.name} loop idle`;
    return nudge(
      situation,
      { recoveryKind: "ralph", reason, ...inLoop, compactionId: compaction.id },
      { rule: "idle-loop", reason },
    );
  }
  if (stall) return nudge(situation, { recoveryKind: "assistant-stall", reason: stall.reason, ...inLoop }, stall);
  if (event.compactedBy !== "overflow" || !compaction?.isAfterReply) return undefined;
  if (event.ending?.kind !== "unclear" || journal.sinceWork.saidDone) return undefined;
  const reason = "the context overflowed and was compacted";
  const candidate = { recoveryKind: "overflow", reason, ...inLoop, compactionId: compaction.id } as const;
  return nudge(situation, candidate, { rule: "idle-after-overflow", reason, isDoubtful: true });
}

function findStall({ journal, event: { ending } }: Situation<StopEvent>, reply: SavedReply): Stall | undefined {
  const { saidDone } = journal.sinceWork;
  if (reply.calls.length > 0)
    return saidDone
      ? undefined
      : { rule: "only-self-checks", reason: "the model kept saying that it was not done, and did no work" };
  if (reply.stop === "length") return { rule: "cut-off", reason: "the reply was cut off at the output limit" };
  if (reply.stop === "paused") return { rule: "paused", reason: "the provider said that the turn was not over" };

  if (!reply.text.trim() || ending?.rule === "empty") {
    // A model that is woken by a notification may have nothing to add: its earlier answer then stands.
    if (saidDone || (saidDone === undefined && ending && ending.kind !== "stalled")) return undefined;
    const reason = reply.thinking?.trim() ? "the model thought and gave no reply" : "the reply was empty";
    return { rule: "empty", reason, isDoubtful: true };
  }
  if (ending?.kind === "stalled") {
    const reason =
      ending.rule === "written-call"
        ? "the model wrote out a call and did not make it"
        : "the model announced a step and did not take it";
    return { rule: ending.rule, reason, isDoubtful: true };
  }
  if (ending?.kind !== "unclear") return undefined;
  if (reply.stop === "toolUse")
    return { rule: "missing-call", reason: "the model meant to call a tool and sent no call", isDoubtful: true };
  if (saidDone !== false || reply.text.length > LONGEST_REMARK) return undefined;
  return { rule: "not-done", reason: "the model said that it was not done and did no work", isDoubtful: true };
}

function nudge(situation: Situation<StopEvent>, candidate: NudgeCandidate, { rule, isDoubtful }: Stall): Judgement {
  const { journal, event, evidence } = situation;
  const verdict = isDoubtful && !event.noNudges && mayAskOpinion(situation) ? evidence.verdict : "none";
  if (!verdict) return { ask: "verdict" };
  // With no opinion to be had, a model that has looked again and stands by its very words has the last word.
  const { saidDone, earlier } = journal.sinceWork;
  const insists = isDoubtful && verdict === "none" && saidDone && earlier?.trim() === journal.step.reply?.text.trim();
  const skipReason =
    event.noNudges ??
    (insists
      ? "it says that this is its final answer"
      : verdict === "leave" && "a second opinion found that you wanted it to stop there");
  if (!skipReason) return nudgeWithinCap(situation, candidate, rule);

  const heldBack = { rule, candidate: { ...candidate, skipReason } };
  if (!event.isUnattended) return { heldBack };
  if (!evidence.openWork) return { ask: "openWork" };
  if (evidence.openWork.length === 0) return { heldBack };
  return end("leave", `${candidate.reason}, but ${skipReason}`, { ...heldBack, outcome: "waiting" });
}

/** The model waits, and nothing is running that would wake it. With a user at hand, that is theirs to see. */
function waitsForNothing(situation: Situation<StopEvent>): Judgement {
  const { journal, event } = situation;
  if (!event.isUnattended || event.check) return undefined;
  const rule = "waits-in-vain";
  const reason = "the model is waiting for something that nothing will report";
  if (journal.sinceProgress.rules.includes(rule))
    return end("give-up", `${reason}, and was told so. Continue once it has happened`, { rule, giveUpCause: "stall" });
  return nudge(
    situation,
    { recoveryKind: "assistant-stall", reason: `${reason}, so it must look for itself` },
    { rule, reason, isDoubtful: true },
  );
}
