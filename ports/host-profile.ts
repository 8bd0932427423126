import type { ToolCall } from "./transcript.ts";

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

/** The host's own tool names, commands and wording, which the core does not know. No method throws. */
export interface HostProfile {
  useOf(call: Pick<ToolCall, "tool" | "args">): ToolUse;
  /** Matches what the host adds to a result and is new each time, such as the name of a temporary file. Global. */
  volatileText?: RegExp;
  /** What the user types to compact, and to pick up interrupted work. Absent where the host has no such command. */
  commands: { compact?: string; recover?: string };
}
