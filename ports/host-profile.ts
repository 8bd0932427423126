import type { Tracker } from "./tracker.ts";
import type { Entry, ModelRef, Reply, ToolCall, ToolResult } from "./transcript.ts";

/** What a tool call does, whatever the host has named the tool. */
export type ToolUse =
  | { kind: "shell"; command: string }
  | { kind: "read" | "change"; path: string }
  /** Looks at the workspace, and is over when it returns. */
  | { kind: "search" }
  /** Puts a question to the user, and returns the answer. */
  | { kind: "question" }
  /** Runs another agent, which may take any time. */
  | { kind: "agent" }
  /** Looks at, or waits for, work that goes on elsewhere. */
  | { kind: "poll" }
  | { kind: "other" };

/**
 * What is known of a model's price:
 * - `priced`: each reply has a cost, by a list price or as the provider reports it;
 * - `subscription`: each reply is booked at the list price, although a plan pays for it;
 * - `free`: it is known to cost nothing;
 * - `unknown`: its replies seem free only because nobody has given it a price.
 */
export type Pricing = "priced" | "subscription" | "free" | "unknown";

/**
 * The host's own tool names, commands, folders and wording, which the core does not know. No method throws. An optional
 * member is absent where the host has no such thing.
 */
export interface HostProfile {
  useOf(call: Pick<ToolCall, "tool" | "args">): ToolUse;
  /** Matches what the host adds to a result and is new each time, such as the name of a temporary file. Global. */
  volatileText?: RegExp;
  /** Whether a failed reply or result is only the host's way of saying that it was aborted. */
  wasAborted?(failed: Reply | ToolResult): boolean;
  /** How the user's shell is given a command. Default: `sh -c`. */
  shell?(command: string, input?: string): ShellCommand;
  /** Undefined for a model that the host does not know. Under a budget in money, an "unknown" fallback is skipped. */
  pricingOf?(model: ModelRef): Pricing | undefined;
  /** The user's redactors see only tools' results, so what a command prints must reach the model as one. */
  redactsResults?: boolean;
  /** What the user types. */
  commands: {
    /** The key that ends a run, and with it a wait. */
    interrupt?: string;
    compact?: string;
    /** Picks up interrupted work. */
    recover?: string;
    /** Saves the recovery report, and sends nothing. */
    previewRecovery?: string;
    /** Opens a saved session, when followed by its path. */
    openSession?: string;
  };
  tracker?: Tracker;
  holders?: SessionHolders;
  /** Makes `holders` that are kept in this folder, for a profile that is built on this one. */
  holdersIn?(folder: string): SessionHolders;
  /** The open session's entries, for a host that would have to translate them all to answer `session.entries()`. */
  history?(): History;
  /** When the open session is a subagent's, the path of the session that started it. */
  spawnedBy?(): string | undefined;
  /** Puts a note before the model and the user, without starting a turn. */
  tellModel?(type: string, text: string): void;
}

/** A shell and what it is given. `input` holds the standard input that was asked for, and may hold the command too. */
export interface ShellCommand {
  program: string;
  args: string[];
  env?: Record<string, string>;
  input?: string;
}

/** Every entry of the open session, in the order written. */
export interface History {
  length: number;
  at(index: number): Entry | undefined;
  /**
   * The indexes from `from` on, in order, for a reader that follows these tools. It may leave out a good reply that calls
   * none of them, a result of another tool, an edit or a summary, if a good reply follows with only such entries
   * between. The last reply with text in such a stretch stays.
   */
  outline(from: number, tools: ReadonlySet<string>): readonly number[];
  /** For each entry, 1 when it is on the active branch. */
  active(): Uint8Array;
}

/** Which process has which session open. */
export interface SessionHolders {
  /** Tells other processes that this one has the session open, until the function returned is called. The first keeps it. */
  hold(sessionId: string, boundary: number): () => void;
  /** The other process that said so, which may have died since. */
  holderOf(sessionId: string): Holder | undefined;
}

/** A process that opened a session. */
export interface Holder {
  pid: number;
  /** How many entries the session had then. */
  boundary: number;
  /** Epoch ms. */
  since: number;
}
