/**
 * - `loose`: started, with no end on record, and nothing shows that it still runs.
 * - `live`: still running, in this process or another.
 * - `finished`: it ended and has a result. A job that exits with an error has finished too.
 * - `failed`: an agent or workflow that ended without doing its work.
 * - `not-started`: the call was refused.
 * - `superseded`: an answered recovery prompt, or a resume, has taken it over.
 * - `scheduled`: it will start by itself.
 */
export type ThreadState = "loose" | "live" | "finished" | "failed" | "not-started" | "superseded" | "scheduled";

/** Work that a tool call started, and that goes on beside the conversation. */
export interface Thread {
  kind: "agent" | "workflow" | "job" | "watch" | "process";
  /** The package that runs it. */
  companion: string;
  callId: string;
  /** The companion's id for it. Absent when the call never returned. */
  id?: string;
  label: string;
  state: ThreadState;
  /** What was last recorded about it, in words. */
  evidence: string;
  /** It was started on a branch that the session has since left. */
  abandoned: boolean;
  /** Epoch ms, like `endedAt`. */
  startedAt: number;
  endedAt?: number;
  /** An agent's prompt, a workflow's script or a job's command. */
  prompt: string;
  /** The id of the agent or workflow that this call resumed. */
  resumes?: string;
  /** The prompt that first started a resumed agent, when the session holds it. */
  spawnPrompt?: string;
  /** Messages that the agent accepted while it ran. */
  steering?: string[];
  /** The call's other arguments, which a relaunch needs. */
  options: Record<string, unknown>;
  cwd?: string;
  /** Its log or transcript. */
  outputPath?: string;
  /** Its other files: a workflow's script, a process's stderr, a detached run's status. */
  extraPath?: string;
  pid?: number;
  error?: string;
}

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
export type Ending = "finished" | "aborted" | "error" | "unanswered" | "running";

/** All that a session's entries tell. */
export interface Findings extends Omit<Inspection, "needsRecovery" | "loose" | "live" | "superseded" | "scheduled"> {
  threads: Thread[];
  ending: Ending;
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
