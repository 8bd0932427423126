export type StartReason = "startup" | "reload" | "new" | "resume" | "fork";

export interface RecoveryRequest {
  /** The path or the id of another session. Default: this session. */
  target?: string;
  /** Saves the report and nothing more. */
  dry?: boolean;
}

export interface RecoveryOutcome {
  /** One line for the user. */
  summary: string;
  /** Absent when there was nothing to report, or no place for it. */
  reportPath?: string;
  /** The message to send in the user's role. What it covers counts as recovered once the model has answered it. */
  prompt?: string;
}

export interface LimitedThreads {
  /** When the last of their limits lifts, in epoch ms. */
  resetAt: number;
  names: string[];
}

/** Recovery for one open session. Work that `close` cuts short resolves with nothing. */
export interface Recovery {
  /** Tells the user what an earlier run left undone, or which agents a reload has ended. Never starts a turn. */
  hint(reason: StartReason): Promise<void>;
  /** Saves a report unasked and gives its path, or undefined when none is due. Rejects when it cannot be saved. */
  checkpoint(cause: "limit" | "gave-up"): Promise<string | undefined>;
  /** One line for each agent or job that is still running. */
  openWork(): Promise<string[]>;
  /** The same, for only the work that will end and then wake the model: not servers or watches, which may run for ever. */
  pendingWork(): Promise<string[]>;
  /** The subagents that failed on a limit which has yet to lift, and that nothing has taken over. */
  limitedThreads(): Promise<LimitedThreads | undefined>;
  /** For when a run has settled: tells the user when to recover a subagent that a limit has stopped. */
  idle(): Promise<void>;
  /** Saves a report and writes the recovery prompt. Rejects, with a message for the user, on a bad target. */
  recover(request?: RecoveryRequest): Promise<RecoveryOutcome | undefined>;
  /** Stops what is under way. Nothing is written or shown afterwards. */
  close(): void;
}
