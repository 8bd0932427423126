import type { SideRequest } from "../../../ports/llm-host.ts";
import type { Reply, ToolCall, ToolResult, Usage, UserMessage } from "../../../ports/transcript.ts";
import type { Message } from "../../session/context.ts";
import type { StaminaTool } from "../tools.ts";

/** All that `run` needs of a harness: a way to ask the model, and a way to run a tool. */
export interface TaskOptions {
  /** The user's message. Leave it out to pick up a run that was killed, stopped, over budget or given up. */
  prompt?: string | Omit<UserMessage, "kind">;
  /**
   * Asks the model. Side requests come here too, and no call in their answer is run. What it throws is taken for the
   * provider's error, so switch the client's own retries off.
   */
  request: (messages: readonly Message[], scope: RequestScope) => ModelAnswer | Promise<ModelAnswer>;
  /** Runs one call. The calls of a reply run in turn. What it throws goes to the model as the call's error. */
  runTool?: (call: ToolCall, scope: ToolScope) => ToolAnswer | Promise<ToolAnswer>;
  /** A shell command that must pass before this run counts as finished. It runs in the session's `cwd`. */
  until?: string;
  /** Ends the run as `stopped`. */
  signal?: AbortSignal;
}

export interface RequestScope {
  signal: AbortSignal;
  /** Call with each piece of a reply that streams in. A slow reply is then not taken for a silent one. */
  onContent: (text?: string) => void;
  /** Those of our tools that `host.hasTool` names. Offer them to the model beside yours. The loop runs their calls. */
  ownTools: readonly StaminaTool[];
  /** Set for a summary, an opinion or a probe. The last message holds all of its instructions. */
  side?: SideRequest;
}

export interface ToolScope {
  signal: AbortSignal;
  /** Call while the tool is at work, and its timeout starts again. */
  onProgress: () => void;
}

/** A reply of the model's. `stop` defaults to "toolUse" when there are calls, and else to "stop". */
export interface ModelAnswer extends Partial<
  Pick<Reply, "thinking" | "calls" | "stop" | "error" | "inputTokens" | "native">
> {
  text?: string | null;
  /** `budget.maxCost` needs its `cost`. */
  usage?: Partial<Usage>;
}

export interface ToolAnswer extends Partial<Pick<ToolResult, "isError" | "images" | "details" | "usage" | "native">> {
  text: string;
}
