import type { KnownApi, SimpleStreamOptions } from "@earendil-works/pi-ai";
import { isObject } from "../../../core/index.ts";

/** The API of a router. It has no body of its own: each request goes to one of several models. */
export const VIRTUAL_API = "pi-virtual";

/** Field names from the top of a body down to a value. */
export type FieldPath = readonly string[];

/** All that we need to know of the body that Pi builds for one API. */
export interface WireFormat {
  conversation: FieldPath;
  /** Where the system prompt is, if not in the conversation. */
  system?: FieldPath;
  /** The places that the output limit may have. */
  outputLimits: readonly FieldPath[];
  /** The client library rewrites the body before it sends it, so the bytes that left cannot be handed back to Pi. */
  isRewritten?: boolean;
  /** What a side request's options must say. */
  options?: SimpleStreamOptions;
}

const RESPONSES: WireFormat = {
  conversation: ["input"],
  system: ["instructions"],
  outputLimits: [["max_output_tokens"]],
};
const GEMINI: WireFormat = {
  conversation: ["contents"],
  system: ["config", "systemInstruction"],
  outputLimits: [["config", "maxOutputTokens"]],
  isRewritten: true,
};

export const WIRE_FORMATS: Record<KnownApi, WireFormat> = {
  "openai-completions": { conversation: ["messages"], outputLimits: [["max_tokens"], ["max_completion_tokens"]] },
  "anthropic-messages": { conversation: ["messages"], system: ["system"], outputLimits: [["max_tokens"]] },
  "openai-responses": RESPONSES,
  "azure-openai-responses": RESPONSES,
  // Codex ignores `disableContinuation`, so over its WebSocket a side request would take the agent's connection.
  "openai-codex-responses": { ...RESPONSES, options: { transport: "sse" } },
  "mistral-conversations": { conversation: ["messages"], outputLimits: [["maxTokens"]], isRewritten: true },
  "bedrock-converse-stream": {
    conversation: ["messages"],
    system: ["system"],
    outputLimits: [["inferenceConfig", "maxTokens"]],
    isRewritten: true,
  },
  "google-generative-ai": GEMINI,
  "google-vertex": GEMINI,
  "google-interactions": {
    conversation: ["input"],
    system: ["system_instruction"],
    outputLimits: [["generation_config", "max_output_tokens"]],
  },
  "pi-messages": { conversation: ["context", "messages"], outputLimits: [["options", "maxTokens"]] },
};

/** Headers that a side request needs on one provider, whatever the API. Copilot bills a request that a user started. */
export const PROVIDER_HEADERS: Partial<Record<string, Record<string, string>>> = {
  "github-copilot": { "X-Initiator": "agent" },
};

/** An API that an extension has added often reuses a known body, so it is told by its shape. Undefined if none fits. */
export function formatOf(api: string | undefined, body: unknown): WireFormat | undefined {
  const named = (WIRE_FORMATS as Partial<Record<string, WireFormat>>)[api ?? ""];
  if (named) return conversationOf(body, named) && named;
  const alike = Object.values(WIRE_FORMATS).filter((format) => conversationOf(body, format));
  const best = alike.find(({ outputLimits }) => outputLimits.some((path) => fieldAt(body, path))) ?? alike[0];
  return best && { ...best, isRewritten: true, options: undefined };
}

export function conversationOf(body: unknown, format: WireFormat): unknown[] | undefined {
  const items = fieldAt(body, format.conversation);
  return Array.isArray(items) ? items : undefined;
}

/** Whether an item of a conversation is something that the model said. */
export function isModels(item: unknown): boolean {
  return isObject(item) && (item.role === "assistant" || item.role === "model" || item.type === "model_output");
}

export function fieldAt(body: unknown, path: FieldPath): unknown {
  return path.reduce((value, name) => (isObject(value) ? value[name] : undefined), body);
}

/** A copy of `body` with `value` at `path`. */
export function withField(body: unknown, [name, ...rest]: FieldPath, value: unknown): unknown {
  if (name === undefined) return value;
  const fields = isObject(body) ? body : {};
  return { ...fields, [name]: withField(fields[name], rest, value) };
}
