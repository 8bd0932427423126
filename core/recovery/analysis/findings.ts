import type { CompanionRules, Thread, ThreadState } from "../../../ports/companion.ts";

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
  /** The last turn ended in a provider error or never got its reply. A user's abort does not count. */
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
  /** The id of another process that has the session open. */
  openIn?: number;
  lastRequest: string;
  lastReply: string;
  /** Epoch ms of the first and last entries. */
  span: { from: number; to: number };
}

export function inspectionOf(findings: Findings): Inspection {
  const { turnCutOff, unactedResults, interruptedCalls, malformedLines } = findings;
  const loose = threadsIn(findings, "loose", "failed");
  return {
    needsRecovery: turnCutOff || loose.length > 0 || unactedResults.length > 0,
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

export function threadsIn({ threads }: Findings, ...states: ThreadState[]): Thread[] {
  return threads.filter((thread) => states.includes(thread.state));
}
