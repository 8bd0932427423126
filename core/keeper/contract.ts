import type { Draft, Reply, Summary } from "../../ports/transcript.ts";
import type { FitOptions } from "../compaction/compactor.ts";
import type { Decision } from "../policies/decision.ts";
import type { GiveUpCause, RecordedOutcome } from "../journal/records.ts";
import type { Report } from "../journal/report.ts";
import type { CompactionCause, Cut } from "../policies/policy.ts";
import type { Happening } from "./happenings.ts";

export interface Halt {
  outcome: RecordedOutcome;
  /** In words for the user. */
  reason: string;
  giveUpCause?: GiveUpCause;
  /** Names the halt on record. */
  rule?: string;
}

/** How a run came to stop, as far as the session does not show it. */
export interface Stop {
  aborted?: boolean;
  /** A message is on its way to the model, or another extension continues the run. */
  continuing?: boolean;
  /** Ends a check or a side request that the decision waits for, and with it the run. */
  signal?: AbortSignal;
  /** Entries that the host is about to append. */
  pending?: readonly Draft[];
  /** The reply is data that the caller asked for, such as JSON, so its wording says nothing about the run. */
  isStructured?: boolean;
  /** Why the harness cannot use this ending, in words for the user. A run that would have finished gives up instead. */
  unusable?: string;
  /** The harness itself has ended the run, as at a step limit. No policy is asked, and it is on record at once. */
  halt?: Halt;
}

/** The one decision-maker for a session. It changes no message itself: the host appends the entries that it returns. */
export interface Keeper {
  /** Call first before each request. Sits out a wait that was decided on, until `signal` aborts. */
  beforeTurn(signal?: AbortSignal): Promise<void>;
  /** Call next, once all messages are in the session. If the decision does not `continue`, send nothing: the run is over. */
  beforeRequest(pending?: readonly Draft[], signal?: AbortSignal): Promise<Decision | undefined>;
  /** Call last before each request. Returns the entries that make it fit the window. */
  fitContext(options?: FitOptions): Promise<Draft[]>;
  /** Call when all of a reply's calls have their results. Append the decision's entries, and stop unless it says `continue`. */
  stepEnded(signal?: AbortSignal): Promise<Decision | undefined>;
  /** For a host to which `stepEnded` is costly: false when no policy will act once this reply's calls have run, unless one is a script. */
  mayWarnAfter(reply: Reply): boolean;
  /** Call once whenever a reply ends the run: it has no tool call, or it failed or was aborted. */
  stopped(stop?: Stop): Promise<Decision>;
  /** For a host that has no signal to give `stopped`: runs now the check or the side request that it would need. */
  prepareStop(signal?: AbortSignal): Promise<void>;
  /** Call before the host's own compaction. Returns a summary to use in its place, or whether it should go ahead. */
  hostCompacting(cause: CompactionCause, signal?: AbortSignal): Promise<Summary | "proceed" | "cancel">;
  observe(happening: Happening): void;

  /**
   * Names the command that must pass before a run counts as finished. It lasts until it passes. Undefined clears it.
   * Between runs it is for the task that the user's next message begins, unless that task `hasBegun`.
   */
  setCheck(command: string | undefined, task?: { hasBegun: boolean }): void;
  check(): string | undefined;
  /** Names the answer that an unattended run gives to the model's questions. Undefined clears it. */
  setStandingAnswer(text: string | undefined): void;
  /** Switched off, the keeper only keeps the budget and records outcomes. For this session only. */
  setEnabled(enabled: boolean): void;
  isEnabled(): boolean;
  /** Tells `listener` of each decision once it is on record. It is awaited, and its failure is only reported. */
  onDecision(listener: (decision: Decision) => void | Promise<void>): void;

  /** The timeout for a shell command for which the model has set none. */
  commandTimeoutSeconds(): number | undefined;
  /** Why the keeper has aborted the run, until `stopped` is called. The text of "babble" is best not saved. */
  cut(): Cut["kind"] | undefined;
  /** The latest decisions and compactions, oldest first. */
  decisions(): readonly { action: string; reason: string; at: number }[];
  report(): Report;
  /** Ends every timer, check and side request. */
  close(): void;
}
