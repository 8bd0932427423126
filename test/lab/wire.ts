// What passes between Pi and the scripted provider, in one form whichever API carried it.

export type Api = "openai-completions" | "anthropic-messages" | "openai-responses";

export type Call = { name: string; args: unknown };

export type Message = {
  role: "system" | "user" | "assistant" | "tool";
  text: string;
  /** The calls that an assistant message makes. */
  calls?: (Call & { id: string })[];
  /** The call that a tool message answers. */
  callId?: string;
};

/** An answer (`text`, `thinking`, `calls`), an HTTP error (`status`), or a broken stream (`hang`, `cut`). */
export type Reply = {
  text?: string;
  thinking?: string;
  calls?: Call[];
  finish?: "stop" | "length" | "tool_calls" | "malformed_function_call";
  outputTokens?: number;
  delayMs?: number;

  status?: number;
  error?: string;
  code?: string;
  /** More fields for the error object. */
  extra?: Record<string, unknown>;
  headers?: Record<string, string>;

  hang?: "silent" | "pings";
  cut?: boolean;
};

export type Request = {
  /** A side request names its purpose. One with no marker and no tools is Pi's own summary. */
  kind: "agent" | "summary" | "verdict" | "closing" | "loop" | "doubt" | "review" | "probe";
  model: string;
  messages: Message[];
  /** The names of the tools on offer. */
  tools: string[];
  tokens: number;
  maxTokens: number;
  /** The JSON as it was sent. */
  body: any;
  /** Epoch ms. */
  at: number;
};

export type Exchange = Request & {
  /** Empty until the script has decided. */
  reply: Reply;
  answeredAt?: number;
  /** The rule for a valid history that the request broke. */
  invalid?: string;
};

/** One server-sent event: the value of its data line, named after its `type` if it has one. */
export type StreamEvent = Record<string, unknown> | "[DONE]";

/** One provider API. A dialect serves one provider, and may remember what it has sent. */
export type Dialect = {
  basePath: string;
  read(body: any): Pick<Request, "messages" | "tools" | "maxTokens"> & { mayCallTools: boolean };
  /** This API's own complaint about a history, beyond the pairing of calls and results. */
  complaint(body: any): string | undefined;
  overflow(limit: number, got: number): Reply;
  errorBody(reply: Reply): unknown;
  /** `content` carries the answer and `ending` closes it. A broken stream never gets its ending. */
  stream(request: Request, reply: Reply): { content: StreamEvent[]; ending: StreamEvent[] };
  ping: string;
};

export const textOf = (content: string | { text?: string }[] | null | undefined): string =>
  typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? "").join("");

export const finishOf = (reply: Reply) => reply.finish ?? (reply.calls?.length ? "tool_calls" : "stop");
