export interface Command {
  /** Found on PATH unless it is a path. No shell reads it or its arguments. */
  program: string;
  args: readonly string[];
  cwd?: string;
  /** Added to this process's environment. Undefined removes a variable. */
  env?: Record<string, string | undefined>;
  /** All of its standard input. Default: none. */
  input?: string;
  timeoutMs?: number;
  /** Ends the process and its children: SIGTERM first, then SIGKILL. */
  signal?: AbortSignal;
  /** What it leaves running in the background is killed when it ends. A daemon that has detached itself is spared. */
  endsLeftovers?: boolean;
  /** For `run`: keeps only this many characters at the end of each output, and lets the child print any amount. */
  keepsLast?: number;
}

export interface AttachedCommand extends Omit<Command, "timeoutMs" | "signal" | "endsLeftovers" | "keepsLast"> {
  /** All of its standard input. */
  input: string;
  /** Aborted with the name of a signal as its reason, it passes that signal on. */
  stop: AbortSignal;
  /** Kills the child. Default: six seconds after `stop`. */
  kill?: AbortSignal;
}

export type Exit =
  | { kind: "exited"; code: number }
  | { kind: "killed"; signal: string }
  | { kind: "timed-out" }
  | { kind: "cancelled" }
  | { kind: "not-started"; /** No such program. */ missing: boolean; reason: string };

export interface Finished {
  exit: Exit;
  stdout: string;
  stderr: string;
}

/** Children never read this process's standard input. No method rejects: every way to end is an `Exit`. */
export interface ProcessRunner {
  /** Runs to the end. A child that prints more than 16 million characters is stopped there, unless `keepsLast` is set. */
  run(command: Command): Promise<Finished>;
  /** Hands over each line of stdout as it comes, and keeps none of it. Of stderr it keeps the last million characters. */
  stream(command: Command, onLine: (line: string) => void): Promise<Omit<Finished, "stdout">>;
  /** Runs a child that prints straight to this process's stdout and stderr. */
  attach(command: AttachedCommand): Promise<Exit>;
  /**
   * Kills every process of this user's that was started with one of these environment variables, and resolves when they
   * are gone. Gives how many there were. Absent where processes cannot be found so.
   */
  killMarked?(variables: readonly string[]): Promise<number>;
  /** Whether the process that had this id at `seenAt` (epoch ms) may still be running. Ids are reused, so not surely. */
  isAlive(pid: number, seenAt: number): boolean;
}
