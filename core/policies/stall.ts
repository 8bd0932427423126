import type { Draft, EntryOf } from "../../ports/transcript.ts";
import { succeeded } from "../session/context.ts";
import { end, type NudgeCandidate, type Ruling } from "./decision.ts";
import { ANSWER_TOOL } from "../session/own-names.ts";
import { wasToldToWrapUp } from "./budget.ts";
import { nudgeWithinCap } from "./nudge.ts";
import type { Inquiry, Policy, Situation, StopEvent } from "./policy.ts";

/** A reply longer than this is work in itself, such as the rest of an answer that was cut off. */
const LONGEST_REMARK = 400;
/** A model that has work running and says no more than this ("Running.") is waiting for it. */
const TERSE_CHARS = 12;

type SavedReply = EntryOf<"reply">;

interface Stall {
  rule: string;
  reason: string;
  /** The sign may mislead, for the user may have asked for just this. */
  isDoubtful?: boolean;
}

/** Tells a run that has ended from one that only stopped short, and nudges the latter. */
export const stallPolicy: Policy = {
  name: "stall",
  decide(situation) {
    const { event, journal } = situation;
    const { reply } = journal.step;
    if (event.type !== "stop" || !reply || !succeeded(reply)) return undefined;
    return judge({ ...situation, event }, reply);
  },
};

function judge(situation: Situation<StopEvent>, reply: SavedReply): Ruling | Inquiry | undefined {
  const { journal, event, evidence } = situation;
  if (journal.step.openCalls.size > 0) {
    const waiting = reply.calls.filter(({ id }) => journal.step.openCalls.has(id)).map(({ tool }) => tool);
    const reason = `a call of ${[...new Set(waiting)].join(", ")} has no result, as when it awaits approval`;
    return end("ask", reason, { rule: "open-call" });
  }
  // A run that ends on a call of any tool but ours was ended by that tool, on purpose.
  if (reply.calls.some(({ tool }) => tool !== ANSWER_TOOL)) return undefined;
  if (event.ending?.kind === "asks-user" && reply.stop !== "length") {
    const { rule, question } = event.ending;
    return end("ask", "the model is asking the user", { rule, question, entries: withoutSelfCheck(situation, reply) });
  }

  const stall = findStall(situation, reply);
  const mayBeWaiting =
    event.ending?.kind === "waiting" || (stall && reply.stop === "stop" && reply.text.trim().length <= TERSE_CHARS);
  if (mayBeWaiting && !evidence.openWork) return { ask: "openWork" };
  if (mayBeWaiting && evidence.openWork?.length)
    return end("done", "the model is waiting for other work", { outcome: "waiting" });
  if (event.ending?.kind === "waiting" && !stall) return inVain(situation);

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
    return { rule: "empty", reason, isDoubtful: journal.step.answersUser };
  }
  if (ending?.kind === "stalled") {
    const isWrittenCall = ending.rule === "written-call";
    const reason = isWrittenCall
      ? "the model wrote out a call and did not make it"
      : "the model announced a step and did not take it";
    return { rule: ending.rule, reason, isDoubtful: !isWrittenCall };
  }
  if (ending?.kind !== "unclear") return undefined;
  if (reply.stop === "toolUse")
    return { rule: "missing-call", reason: "the model meant to call a tool and sent no call" };
  if (saidDone !== false || reply.text.length > LONGEST_REMARK) return undefined;
  return { rule: "not-done", reason: "the model said that it was not done and did no work" };
}

function nudge(situation: Situation<StopEvent>, candidate: NudgeCandidate, stall: Stall): Ruling | Inquiry | undefined {
  const { event, settings, model, evidence } = situation;
  function holdBack(skipReason: string): Ruling | Inquiry | undefined {
    if (event.isUnattended && !evidence.openWork) return { ask: "openWork" };
    const isAtWork = event.isUnattended && Boolean(evidence.openWork?.length);
    // With a check to run, it is the check that says whether the work is done.
    if (event.check && !isAtWork) return undefined;
    // It may have stopped for the budget, and then it has not finished.
    if (wasToldToWrapUp(situation) && !isAtWork) return undefined;
    return end("leave", `${candidate.reason}, but ${skipReason}`, {
      outcome: isAtWork ? "waiting" : "finished",
      rule: stall.rule,
      candidate: { ...candidate, skipReason },
    });
  }

  if (event.noNudges) return holdBack(event.noNudges);
  if (stall.isDoubtful && settings.watchdog.secondOpinion && !model.isAgent) {
    if (!evidence.verdict) return { ask: "verdict" };
    if (evidence.verdict === "leave") return holdBack("a second opinion found that you wanted it to stop there");
  }
  return nudgeWithinCap(situation, candidate, stall.rule);
}

/** The model waits, and nothing is running that would wake it. With a user at hand, that is theirs to see. */
function inVain(situation: Situation<StopEvent>): Ruling | Inquiry | undefined {
  const { journal, event } = situation;
  if (!event.isUnattended || event.check) return undefined;
  const rule = "waits-in-vain";
  const reason = "the model is waiting for something that nothing will report";
  if (journal.sinceProgress.rules.includes(rule))
    return end("give-up", `${reason}, and was told so. Continue once it has happened`, { rule });
  return nudge(
    situation,
    { recoveryKind: "assistant-stall", reason: `${reason}, so it must look for itself` },
    { rule, reason, isDoubtful: true },
  );
}

/** A question that came beside a self-check is left as the last message, which is what a headless host prints. */
function withoutSelfCheck({ journal }: Situation<StopEvent>, reply: SavedReply): Draft[] {
  if (reply.calls.length === 0 || !reply.text.trim()) return [];
  const hidden = journal.step.resultIds.map((targetId): Draft => ({ kind: "edit", targetId, text: null }));
  return [{ kind: "edit", targetId: reply.id, text: reply.text, callIds: [] }, ...hidden];
}
