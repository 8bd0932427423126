import type { CompanionRules, Thread, ThreadState } from "../../../ports/companion.ts";
import type { Outcome } from "../../journal/records.ts";

/** The result of a finished thread that the model has not answered. */
export interface Result {
  thread: Thread;
  text: string;
  /** False when the model was never sent it. */
  delivered: boolean;
}

/** A tool call that started and did not finish. It may have done all of its work, some or none. */
export interface Call {
  id: string;
  tool: string;
  args: Record<string, unknown>;
}

export interface Inspection {
  /** The turn was cut off, or something is loose or not acted on. */
  needsRecovery: boolean;
  /** How the last run ended: as recorded, or as the last entries show where there is no record. */
  outcome: Outcome;
  /** Why, in words. It may quote the session. */
  reason: string;
  /** What the model asked, when the outcome is "asking". */
  question?: string;
  /** The last run ended before its work did: by an error, a crash or a signal, at a cap or a budget. Not by Esc. */
  turnCutOff: boolean;
  /** Threads that are loose or have failed. */
  loose: Thread[];
  live: Thread[];
  superseded: Thread[];
  scheduled: Thread[];
  unactedResults: Result[];
  /** Calls of the last turn, other than those that are threads. */
  interruptedCalls: Call[];
  malformedLines: number;
}

/** How the active branch ends. */
export type TurnEnd = "finished" | "aborted" | "error" | "unanswered" | "running";

/** All that a session's entries tell. */
export interface Findings extends Omit<Inspection, "needsRecovery" | "loose" | "live" | "superseded" | "scheduled"> {
  threads: Thread[];
  /** The rules of the companion that runs one of these threads. */
  rulesOf(thread: Thread): CompanionRules;
  ending: TurnEnd;
  /** The provider's words, when the ending is an error. */
  error?: string;
  /** The outcome is on record, and not inferred. */
  isRecorded: boolean;
  /** A filter or the model refused the last request, so to quote what it held would be refused again. */
  wasRefused: boolean;
  /** Threads that have ended, whose end their companion has yet to put before the model. */
  unannounced: Thread[];
  /** The id of another process that has the session open. */
  openIn?: number;
  lastRequest: string;
  lastReply: string;
  /** Epoch ms of the first and last entries. */
  span: { from: number; to: number };
}

export function inspectionOf(findings: Findings): Inspection {
  const { outcome, reason, question, turnCutOff, unactedResults, interruptedCalls, malformedLines } = findings;
  const loose = threadsIn(findings, "loose", "failed");
  return {
    needsRecovery: needsRecovery(findings),
    outcome,
    reason,
    question,
    turnCutOff,
    loose,
    live: threadsIn(findings, "live"),
    superseded: threadsIn(findings, "superseded"),
    scheduled: threadsIn(findings, "scheduled"),
    unactedResults,
    interruptedCalls,
    malformedLines,
  };
}

function needsRecovery(findings: Findings): boolean {
  const { outcome, isRecorded, turnCutOff, unactedResults } = findings;
  if (isRecorded && !turnCutOff && (outcome === "stopped" || outcome === "asking")) {
    // The next move is the user's. Only background work that was lost with its process is news to them.
    return (
      threadsIn(findings, "loose").some(({ id }) => id !== undefined) ||
      unactedResults.some(({ delivered }) => !delivered)
    );
  }
  return turnCutOff || unactedResults.length > 0 || threadsIn(findings, "loose", "failed").length > 0;
}

export function threadsIn({ threads }: Findings, ...states: ThreadState[]): Thread[] {
  return threads.filter((thread) => states.includes(thread.state));
}
