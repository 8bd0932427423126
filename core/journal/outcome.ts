import { endingReader, errorReader } from "../reading/readers.ts";
import { oneLine } from "../text/quoting.ts";
import type { RunCourse } from "./course.ts";
import type { GiveUpCause, Outcome, RecordedDecision, Timed } from "./records.ts";

/** The exit code of a program that has seen a run to this outcome. A signal that stopped it gives 128 + its number. */
export const EXIT_CODES: Record<Outcome, number> = {
  finished: 0,
  "gave-up": 1,
  asking: 3,
  "over-budget": 4,
  stopped: 130,
  crashed: 1,
  running: 1,
  waiting: 1,
};

/** How a run stands, as every report and inspection gives it. */
export interface RunStatus {
  outcome: Outcome;
  /** Why, in words. It may quote the session. */
  reason: string;
  /** What the model asked. A run that finished may have one too, which needed no answer. */
  question?: string;
  /** Why it gave up. */
  cause?: GiveUpCause;
}

export interface RunOutcome extends RunStatus {
  /** The run ended before its work did: by an error, a crash or a signal, at a cap or a budget. Not by Esc. */
  turnCutOff: boolean;
  /** The keeper or a supervisor said so. Otherwise it is read from how the conversation ends. */
  isRecorded: boolean;
  /** The decision that it comes from, if it does. */
  ending?: Timed<RecordedDecision>;
  /** Epoch ms. Absent for a run that is live or has crashed. */
  endedAt?: number;
}

/** An end that only a supervisor saw, such as one restart too many. It stands until the run moves again. */
export interface SupervisorsEnd extends RunStatus {
  /** Epoch ms. */
  at: number;
  /** The id of the entry that had last moved the run. Version 1 of the saved end has only the time. */
  afterId?: string;
  /** The supervisor itself asks, as it ends. */
  isLatest?: boolean;
}

/** What the entries cannot tell. */
export interface RunViewpoint {
  /** The process that last moved the run is still there, or a supervisor is that would start another. */
  isLive: boolean;
  /** A supervisor is alive, and may have more to do after a prompt that has finished. */
  isSupervised?: boolean;
  /** Epoch ms. */
  now: number;
  supervisorsEnd?: SupervisorsEnd;
  /** The supervisor has died with prompts still to send, so a prompt that has finished does not finish the run. */
  wasAbandoned?: boolean;
}

/** How a run stands. With no outcome on record, an answer counts as finished: `readOutcome` also reads its words. */
export function outcomeOf(course: RunCourse, viewpoint: RunViewpoint): RunOutcome {
  const { isLive, isSupervised, now, supervisorsEnd, wasAbandoned } = viewpoint;
  const ending = course.awaitsOutcome ? undefined : course.ending;
  if (supervisorsEnd && stands(supervisorsEnd, course)) {
    const { outcome, reason, cause, at } = supervisorsEnd;
    const turnCutOff = outcome !== "finished" && outcome !== "asking";
    return { outcome, reason, cause, turnCutOff, isRecorded: true, endedAt: at };
  }
  if (ending?.outcome === "waiting")
    return isLive
      ? outcomeWith("waiting", ending.reason, { isRecorded: true, ending })
      : outcomeWith("crashed", "the process ended while it waited for its own agents or jobs", { isRecorded: true });
  if (ending?.outcome === "finished" && isSupervised)
    return outcomeWith("running", "a prompt has finished, and the run has not ended yet");
  if (ending?.outcome === "finished" && wasAbandoned && course.wasSupervised)
    return outcomeWith("crashed", "the process ended between two prompts", { isRecorded: true });
  if (ending?.outcome) {
    const { outcome, reason, question, giveUpCause: cause, rule, at } = ending;
    // A signal and quitting are recorded as "stopped" too, with a rule that tells them from Esc.
    const turnCutOff = outcome === "gave-up" || outcome === "over-budget" || rule === "interrupted";
    return { outcome, reason, question, cause, turnCutOff, isRecorded: true, ending, endedAt: at };
  }
  return isLive && course.movedBy ? liveOutcome(course, now) : inferredOutcome(course);
}

/** `outcomeOf`, for a session that may have been made without us: there, only its words tell what an answer is. */
export async function readOutcome(course: RunCourse, viewpoint: RunViewpoint): Promise<RunOutcome> {
  const found = outcomeOf(course, viewpoint);
  const text = course.lastReply?.text;
  if (found.isRecorded || found.outcome !== "finished" || !text) return found;

  // Wording can mislead, so it calls for no recovery: the user is not to be warned on a guess.
  const seemsUnfinished = (cause: GiveUpCause, reason: string): RunOutcome => ({
    ...found,
    outcome: "gave-up",
    cause,
    reason,
  });
  const { isErrorAsReply } = await errorReader();
  if (isErrorAsReply(text)) return seemsUnfinished("provider", `a request failed: ${oneLine(text, 300)}`);
  const { classifyEnding, questionIn } = await endingReader();
  const kind = classifyEnding(text);
  if (kind === "stalled") return seemsUnfinished("stall", "the model announced a step and did not take it");
  if (kind !== "asks-user") return found;
  return { ...found, outcome: "asking", reason: "the model is asking the user", question: questionIn(text) };
}

export function isUnderWay(outcome: Outcome): boolean {
  return outcome === "running" || outcome === "waiting";
}

function stands({ isLatest, afterId, at }: SupervisorsEnd, { movedBy }: RunCourse): boolean {
  if (isLatest) return true;
  return afterId === undefined ? (movedBy?.at ?? 0) <= at : afterId === movedBy?.id;
}

function liveOutcome(course: RunCourse, now: number): RunOutcome {
  const { wait, turn } = course;
  if (wait && wait.until > now) return outcomeWith("waiting", wait.reason);
  return outcomeWith("running", turn === "failed" ? failureOf(course) : "the model is at work");
}

function inferredOutcome(course: RunCourse): RunOutcome {
  const { turn, wait, lastReply, keepsRecords, awaitsOutcome, isLaunching, movedBy } = course;
  const endedAt = movedBy?.at;
  if (turn === "aborted" && !isLaunching) {
    // The keeper records Esc. So where it keeps records, an abort with none was the host shutting down.
    const reason = keepsRecords ? "the process was told to quit" : "it was aborted";
    return outcomeWith("stopped", reason, { turnCutOff: keepsRecords, endedAt });
  }
  if (turn === "none" && !awaitsOutcome) return outcomeWith("finished", "nothing has been asked");
  if (turn === "answered" && !awaitsOutcome) {
    const cutOff = lastReply?.stop === "length" && gaveUp("stall", "the reply was cut off at the output limit");
    return outcomeWith("finished", "the model gave its answer", { endedAt, ...cutOff });
  }
  // A keeper that had given up would have said so.
  if (turn === "failed" && !keepsRecords)
    return { isRecorded: false, endedAt, ...gaveUp("provider", failureOf(course)) };

  const when = wait ? `in a wait: ${wait.reason}` : turn === "failed" ? `after ${failureOf(course)}` : undefined;
  return outcomeWith("crashed", `the process ended ${when ?? "before the run did"}`, { turnCutOff: true });
}

/** For a run whose last request has failed. */
export function failureOf({ lastReply }: RunCourse): string {
  return `a request failed: ${oneLine(lastReply?.error ?? "no cause was given", 300)}`;
}

function gaveUp(cause: GiveUpCause, reason: string) {
  return { outcome: "gave-up", cause, reason, turnCutOff: true } as const;
}

function outcomeWith(outcome: Outcome, reason: string, more: Partial<RunOutcome> = {}): RunOutcome {
  return { outcome, reason, turnCutOff: false, isRecorded: false, ...more };
}
