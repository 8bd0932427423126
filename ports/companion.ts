import type { FileSystem } from "./file-system.ts";
import type { Places } from "./places.ts";
import type { ProcessRunner } from "./process-runner.ts";
import type { EntryOf, ToolCall, ToolResult } from "./transcript.ts";

/** Another extension, whose tools start agents, jobs or processes that go on beside the conversation. */
export interface Companion {
  /** The package's name, as a report shows it. No two companions share one. */
  name: string;
  /** The tools whose calls and results it reads. No two companions share one. */
  tools: readonly string[];
  /** The types of its notes that start a turn. */
  wakes: readonly string[];
  /** Called only when there is something to read, so that most launches do not load the rules. */
  load(): Promise<CompanionRules>;
}

/** How to read one companion's records. They are outside data: no method throws, whatever they hold. */
export interface CompanionRules {
  /** The thread that a call starts, if it starts one. */
  launch(call: ToolCall): ThreadStart | undefined;
  /** A reader for one session, which writes what it learns to `log`. */
  reader(log: ThreadLog): CompanionReader;
  /** What to do about a loose or failed thread, in a sentence or two. */
  advice(thread: Thread): string;
  /** The evidence that a thread with no end on record is still running, if there is any. */
  stillRunning?(thread: Thread, around: Surroundings, sessionId: string): Promise<string | undefined>;
  /** What a thread has left on the machine. Rejects when its files cannot be read. */
  traces(thread: Thread, around: Surroundings): Promise<Trace[]>;
  /** Whether this git worktree is one that the companion made for an agent. */
  madeWorktree?(path: string): boolean;
}

/** Where a thread may have left files or processes. */
export interface Surroundings {
  files: FileSystem;
  processes: ProcessRunner;
  places: Places;
}

/** Is handed a session's entries in the order written. */
export interface CompanionReader {
  onLaunch?(tracked: Tracked): void;
  /** `tracked` is the thread that the call opened, if any. */
  onResult(result: ToolResult, call: ToolCall, tracked: Tracked | undefined): void;
  onEntry(entry: EntryOf<"note" | "record">): void;
}

/** One companion's threads in one session. */
export interface ThreadLog {
  /** Adds a loose thread. The core does so itself for each call that `launch` accepts. */
  open(callId: string, start: ThreadStart): Tracked;
  /** Gives the thread the companion's own id for it. */
  started(tracked: Tracked, id: string): void;
  /** The latest thread with this id that `accepts` takes. */
  find(id: string, accepts?: (tracked: Tracked) => boolean): Tracked | undefined;
  end(tracked: Tracked, end: ThreadEnd): void;
  /** Notes that the thread's end has been put before the model. */
  deliver(tracked: Tracked): void;
}

/** A thread, and where it stands in the session. */
export interface Tracked {
  thread: Thread;
  /** The indexes of the entries that opened it and that last changed its state. */
  index: number;
  changedAt: number;
  /** Kept until the model has answered it. */
  result?: string;
  delivered: boolean;
}

export type ThreadStart = Pick<Thread, "kind" | "label" | "prompt" | "options" | "cwd" | "resumes">;

export interface ThreadEnd extends Pick<Thread, "state" | "evidence" | "error"> {
  /** What the model has to hear. Absent when it needs no answer. */
  result?: string;
}

/** Something found on the machine, for the report. */
export interface Trace {
  /** One line. */
  note: string;
  /** Text to quote below it. */
  excerpt?: string;
  /** A folder whose repository should be looked at. */
  folder?: string;
}

/** A thread's label is cut to one line of this length. */
export const MAX_LABEL_CHARS = 120;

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
