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
  | Expense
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

/** What a request to a model used. The counts do not overlap: `input` leaves out the cached tokens. */
export interface Usage {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  /** US dollars. Zero when the model has no price. */
  cost: number;
}

/** Stored with the user's role, which does not prove that the user wrote it: extensions send such messages too. */
export interface UserMessage {
  kind: "user";
  /** The harness's own form of this message, which must survive JSON. The core never reads it; an edit drops it. */
  native?: unknown;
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
  /** Empty for thinking that the provider shows only as a signature. Absent when there is none. */
  thinking?: string;
  calls: readonly ToolCall[];
  /**
   * "paused": the provider says that the turn is not over, though there is no call.
   * "refusal": the model or a filter declined. Like an error, such a reply is not shown to the model again.
   */
  stop: "stop" | "length" | "toolUse" | "paused" | "refusal" | "error" | "aborted";
  /** The provider's words, when `stop` is "error" or "refusal". */
  error?: string;
  model?: ModelRef;
  /** The size of the request as the provider counted it, cached tokens included. */
  inputTokens?: number;
  /** Tools that an outside agent ran by itself while it made this reply. */
  ownToolRuns?: number;
  usage?: Usage;
  /** As for `UserMessage`. */
  native?: unknown;
}

export interface ToolResult {
  kind: "result";
  callId: string;
  tool: string;
  text: string;
  images?: readonly Image[];
  isError: boolean;
  details?: unknown;
  /** The calls that this tool made itself, as a script in Pi's code mode does. */
  nested?: readonly NestedCall[];
  /** What the tool spent on models, as a subagent does. */
  usage?: Usage;
  /** As for `UserMessage`. */
  native?: unknown;
  /** An upper bound on the length of `text`, from a store that fetches the text only when it is looked at. */
  mostChars?: number;
}

export interface NestedCall extends ToolCall {
  isError: boolean;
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
  /** What writing it cost, unless an `Expense` says so. */
  usage?: Usage;
}

/** Changes what the model sees of an earlier entry. Null hides it. The latest edit wins. */
export interface Edit {
  kind: "edit";
  targetId: string;
  text: string | null;
  images?: readonly Image[];
  /** For a reply: the ids of the calls that stay. Default: all. */
  callIds?: readonly string[];
  /** For a reply: its thinking stays. Default: it goes, with the signatures that other parts of the reply have for it. */
  keepsThinking?: boolean;
}

/** What a request outside the conversation cost. */
export interface Expense {
  kind: "expense";
  usage: Usage;
}

/** Data kept in the session and never shown to the model. */
export interface SessionRecord {
  kind: "record";
  type: string;
  data: unknown;
}
