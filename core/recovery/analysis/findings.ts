import type { CompanionRules, Thread, ThreadState } from "../../../ports/companion.ts";
import type { RunCourse } from "../../journal/course.ts";
import type { RunOutcome, RunStatus } from "../../journal/outcome.ts";
import type { Report } from "../../journal/report.ts";
import type { Machine } from "../ports.ts";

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

/** What a session has left undone, and how its last run stands. */
export interface Inspection extends RunStatus, Pick<RunOutcome, "turnCutOff"> {
  /** The turn was cut off, or something is loose or not acted on. */
  needsRecovery: boolean;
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

/** All that a session's entries tell. */
export interface Findings
  extends RunOutcome, Pick<Report, "now">, Pick<Inspection, "unactedResults" | "interruptedCalls" | "malformedLines"> {
  course: RunCourse;
  threads: Thread[];
  /** The rules of the companion that runs one of these threads. */
  rulesOf(thread: Thread): CompanionRules;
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
  const { outcome, reason, question, cause, turnCutOff, unactedResults, interruptedCalls, malformedLines } = findings;
  const loose = threadsIn(findings, "loose", "failed");
  return {
    needsRecovery: needsRecovery(findings),
    outcome,
    reason,
    question,
    cause,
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

/** Marks as live the threads that have no end on record because they are still running somewhere. */
export async function withLiveThreads(findings: Findings, sessionId: string, machine: Machine): Promise<Findings> {
  const threads = [...findings.threads];
  for (const [index, thread] of threads.entries()) {
    if (thread.endedAt !== undefined || (thread.state !== "loose" && thread.state !== "superseded")) continue;
    const evidence = await findings.rulesOf(thread).stillRunning?.(thread, machine, sessionId);
    if (evidence) threads[index] = { ...thread, state: "live", evidence };
  }
  return { ...findings, threads };
}
