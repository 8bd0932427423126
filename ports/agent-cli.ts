import type { Image } from "./transcript.ts";

/** How hard a model may think, least first. */
export type Effort = "minimal" | "low" | "medium" | "high" | "xhigh" | "max";

export interface AgentModel {
  id: string;
  name: string;
  /** In tokens. */
  window: number;
  maxOutputTokens: number;
  /** Least first, and never empty. */
  efforts: readonly Effort[];
  /** US dollars for a million tokens. Zero when unknown. */
  price: { input: number; output: number; cached: number };
  /** The vendor may train on what this model is sent. */
  sharesContent: boolean;
  /** It can be asked for by name, but is not offered. */
  unlisted?: boolean;
}

export interface Permissions {
  sandbox: boolean;
  /** Lets the agent load the workspace's own hooks, skills and servers. */
  trustWorkspace: boolean;
}

/** One of the agent's own sessions. It keeps the folder and the permissions of its first turn. */
export interface Conversation extends Permissions {
  id: string;
  cwd: string;
}

export interface AgentTurn {
  prompt: string;
  images: readonly Image[];
  model: string;
  /** The nearest effort that the model accepts is used. */
  effort: Effort;
  /** An id that the agent does not know starts empty. Without one, the run is read-only and nothing is remembered. */
  conversation?: Conversation;
  /** While a tool runs or a retry is pending, `alive` comes this often. */
  pulseMs: number;
  /** Ends the agent: politely, so that it can stop what it started, then by force. The run resolves once it is gone. */
  signal: AbortSignal;
}

export type AgentEvent =
  /** The prompt is now in the conversation, however the turn ends. At most once, and before any text. */
  | { kind: "accepted" }
  | { kind: "text"; text: string }
  /** One line on a tool or a retry: for the user, and no part of the reply. */
  | { kind: "progress"; text: string }
  /** One line on something that the user should put right, though the turn goes on. */
  | { kind: "warning"; text: string }
  | { kind: "alive" };

/** The sum over a run's model calls, which says nothing about the size of any context. */
export interface AgentUsage {
  model: string;
  /** Without the cached tokens. */
  input: number;
  cached: number;
  output: number;
}

export type AgentEnding =
  /** `text` is the whole reply. Where it differs from what was streamed, it is the one to keep. */
  | { kind: "completed"; text: string }
  /** `error` names the cause and, where there is one, the cure. */
  | { kind: "failed"; error: string }
  /** This conversation cannot be used, though a new one could. */
  | { kind: "refused"; error: string }
  | { kind: "aborted" };

export interface AgentOutcome {
  ending: AgentEnding;
  /** The prompt certainly did not reach the conversation. With neither this nor `accepted`, nobody knows. */
  untouched: boolean;
  toolRuns: number;
  usage: readonly AgentUsage[];
}

/** An agent outside the host, with its own tools and its own memory, which can be resumed but never rewound. */
export interface AgentCli {
  /** The provider that the host names in this agent's replies. */
  readonly id: string;
  /** An id that no conversation has had. */
  newConversationId(): string;
  /** Whether a turn with this id would find the earlier ones. False when in doubt; never rejects. */
  remembers(conversationId: string): Promise<boolean>;
  /** Runs one turn. Never rejects. `onEvent` must not throw. */
  run(turn: AgentTurn, onEvent: (event: AgentEvent) => void): Promise<AgentOutcome>;
}
