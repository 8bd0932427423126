/** A session as every host can tell it: a tree of entries, only ever appended to. */
export type Entry = Draft & Placement;

/** An entry before the session has given it a place. */
export type Draft =
  | UserMessage
  | Reply
  | ToolResult
  | Note
  | ShellRun
  | Summary
  | Edit
  | SessionRecord
  | { kind: "other" };

export interface Placement {
  id: string;
  parentId: string | null;
  /** Epoch ms. */
  at: number;
}

export type EntryOf<Kind extends Entry["kind"]> = Extract<Entry, { kind: Kind }>;

export interface Image {
  /** Base64. */
  data: string;
  mimeType: string;
}

export interface ModelRef {
  provider: string;
  id: string;
}

/** Stored with the user's role, which does not prove that the user wrote it: extensions send such messages too. */
export interface UserMessage {
  kind: "user";
  text: string;
  images?: readonly Image[];
}

export interface ToolCall {
  id: string;
  tool: string;
  args: Record<string, unknown>;
}

export interface Reply {
  kind: "reply";
  text: string;
  thinking?: string;
  calls: readonly ToolCall[];
  stop: "stop" | "length" | "toolUse" | "error" | "aborted";
  /** The provider's words, when `stop` is "error". */
  error?: string;
  model?: ModelRef;
  /** The size of the request as the provider counted it, cached tokens included. */
  inputTokens?: number;
  /** Tools that an outside agent ran by itself while it made this reply. */
  ownToolRuns?: number;
}

export interface ToolResult {
  kind: "result";
  callId: string;
  tool: string;
  text: string;
  images?: readonly Image[];
  isError: boolean;
  details?: unknown;
}

/** A message that software put before the model, in the user's role. */
export interface Note {
  kind: "note";
  type: string;
  text: string;
  images?: readonly Image[];
  details?: unknown;
  /** The host accepts no edit of this one. */
  fixed?: boolean;
}

/** A command that the user ran by hand. */
export interface ShellRun {
  kind: "shell";
  command: string;
  text: string;
  exitCode?: number;
  /** The user kept this one from the model. */
  private: boolean;
}

/** A compaction: `text` stands for everything before `firstKeptId`, or before this entry when that is null. */
export interface Summary {
  kind: "summary";
  text: string;
  firstKeptId: string | null;
  /** False when the host wrote it by itself. */
  byExtension: boolean;
  details?: unknown;
}

/** Changes what the model sees of an earlier entry. Null hides it. The latest edit wins. */
export interface Edit {
  kind: "edit";
  targetId: string;
  text: string | null;
  images?: readonly Image[];
}

/** Data kept in the session and never shown to the model. */
export interface SessionRecord {
  kind: "record";
  type: string;
  data: unknown;
}
