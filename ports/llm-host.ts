import type { Draft, Entry, ModelRef, Usage } from "./transcript.ts";

/** A model with the thinking level that it runs at. */
export interface ModelChoice extends ModelRef {
  thinking?: string;
}

export interface Model extends ModelChoice {
  /** The context window that the model declares, in tokens. */
  window: number;
  /** The most images, and the most bytes, that the model declares for one request. */
  maxImages?: number;
  maxRequestBytes?: number;
  /** False when the host knows no price for it, so that its requests seem free. */
  hasPrice?: boolean;
  /** The sizes of a request, in tokens, above which each token costs more. */
  priceSteps?: readonly number[];
  /** It only passes each request on to one of several models, which the replies name. */
  isRouter?: boolean;
  /** An agent outside the host: any request to it starts a whole run of that agent. */
  isAgent?: boolean;
}

export interface SideRequest {
  purpose?: "summary" | "verdict" | "closing" | "loop" | "doubt" | "probe";
  system: string;
  /** Sent in the user's role. It opens with `<side_request purpose="…">`, so that logs can tell it from the agent's. */
  prompt: string;
  /** The room that the answer's text needs. A host adds what the model takes for thinking. */
  maxTokens: number;
  /**
   * Set only while `holdsLastRequest` is true. Send that request unchanged, so that the provider's cache serves it, with
   * `prompt` as one more message. It keeps its own system prompt, tools and thinking level, and `system` is not sent.
   */
  followsLastRequest?: boolean;
  /** With `followsLastRequest`: the text of the reply to that request. Send it in the model's role, before `prompt`. */
  reply?: string;
  /** Call whenever a piece of the answer arrives, thinking included. An answer that stays silent for long is given up. */
  onContent?: () => void;
}

/** A `Headers` object is taken as it is. */
export type HttpHeaders = Readonly<Record<string, string | undefined>> | Iterable<readonly [string, string]>;

/** `usage` is for a host that leaves the booking of the cost to us. */
export type Completion =
  | { ok: true; text: string; usage?: Usage }
  | { ok: false; error: string; status?: number; headers?: HttpHeaders; usage?: Usage };

/** A message of the context, and what a host's filters made of it. `sent` is null if they took it out. */
export interface Outgoing {
  stored: Entry;
  sent: Draft | null;
}

/** The body of one of the agent's requests, and what it was made from. Each is text, or any JSON that holds text. */
export interface RequestBody {
  given: unknown;
  sent: unknown;
  /** False when a filter may have changed the body after the host saw it. No opinion then repeats that body. */
  isFinal: boolean;
}

export interface Notice {
  level: "info" | "warning" | "error";
  /** One line. It may quote a session or a provider, so the host makes it safe for a terminal. */
  text: string;
  /** It only repeats a record, so a host may leave it out where something else shows the records. */
  repeats?: "decision" | "ending";
}

/**
 * Who is there when a run stops:
 * - `interactive`: someone who can see a wait and end it;
 * - `supervised`: nobody, but the run was started to last all night;
 * - `script`: a caller that did not ask to be kept waiting;
 * - `child`: another session of this process, which owns the exit code, stderr and checkpoints.
 */
export type Audience = "interactive" | "supervised" | "script" | "child";

/** The running harness. No method throws. A harness leaves out the optional ones that it has no use for. */
export interface LlmHost {
  model(): Model;
  /**
   * Asks the current model outside the conversation, and accounts for what that cost. No tool call in the answer is ever
   * run: an answer that makes one is a failure. So is a summary that is cut short.
   */
  complete(request: SideRequest, signal: AbortSignal): Promise<Completion>;
  /**
   * Whether the host has kept the agent's last request, and can send it again to the current model. That is the request
   * which the latest good reply of the branch answered, never one that failed. Default: no.
   */
  holdsLastRequest?(): boolean;
  /**
   * For a host that filters its requests, as with an extension that removes secrets: the context as the filters last
   * left it. Empty before the first request, and the same list until the next. We then quote only the filtered text.
   */
  outgoing?(): readonly Outgoing[];
  /**
   * For a host whose requests may still change after `outgoing`: by how many characters of text the last request that
   * passed was longer, as it really went out, than the one before. Undefined if unknown. Asked only when a count is low.
   */
  requestGrowth?(): number | undefined;
  /**
   * For a host whose requests may still change after `outgoing`: the latest one. A word that was given and not sent is
   * taken out of whatever a side request quotes.
   */
  lastBody?(): RequestBody | undefined;
  /** The standing instructions of the user and the project, such as AGENTS.md, for a question that goes as text. */
  instructions?(): string;
  /** Tells the user, and not the model. */
  notify(notice: Notice): void;
  /** Default: "supervised". */
  audience?(): Audience;
  /** Characters that every request carries besides the conversation: the system prompt and the tools. Default: 0. */
  preambleChars?(): number;
  /** Whether the model can call this tool now. Default: no. */
  hasTool?(name: string): boolean;
  /**
   * The host's own compaction: whether the user has left it on, and the size in tokens at which it starts. A host that
   * then asks us for the summary gives `leastHistory`: the tokens of conversation below which it never starts.
   */
  ownCompaction?(): { enabled: boolean; threshold: number; leastHistory?: number };
  /** Selects a model for this session. False when it is unknown or has no credentials. Needed for fallback models. */
  switchModel?(choice: ModelChoice): Promise<boolean>;
  /** The window of a model that is not selected, if the host knows it. Lets a fallback that is too small be skipped. */
  windowOf?(model: ModelRef): number | undefined;
  /**
   * Ends the request, the tools or the wait in flight. Needed to rescue a silent stream and to keep a time limit.
   * Returns "unqueued" if that took back messages with which the user meant to steer the run: it must then not go on.
   */
  abort?(): "unqueued" | void;
  /** A tool has ignored an abort, so the run can never end. A host that will be restarted may end its process. */
  abandon?(): void;
  /** Shows a short text for as long as it holds, in the place named by `key`. Undefined clears it. */
  status?(key: string, text: string | undefined): void;
}
