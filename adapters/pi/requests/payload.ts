import { isObject } from "../../../core/support/unknown.ts";

/* The little that we need to know of the bodies that Pi sends to providers. */

const CONVERSATIONS = ["messages", "input", "contents"];
const OUTPUT_LIMITS = ["max_tokens", "max_completion_tokens", "max_output_tokens"];
/** An output limit below this cuts an ordinary reply short. */
const USEFUL_OUTPUT = 2048;
/** An image or a signature, whose length says nothing about its tokens. */
const ENCODED = /^\S{200}/;

/** The length of a body in characters, without what is encoded in it. */
export function textLength(payload: unknown): number {
  const isEncoded = (value: unknown): boolean =>
    ArrayBuffer.isView(value) || (typeof value === "string" && ENCODED.test(value));
  return JSON.stringify(payload, (_key, value: unknown) => (isEncoded(value) ? "" : value)).length;
}

/** The field that holds the conversation. Undefined for a body of a form that we do not know. */
export function conversationIn(payload: unknown): string | undefined {
  return isObject(payload) ? CONVERSATIONS.find((field) => Array.isArray(payload[field])) : undefined;
}

/**
 * The body that was `sent`, with the side request's message from `ours` at its end. A body built anew would lack what
 * extensions changed in it, such as a forced system prompt, and would miss the cache.
 */
export function withSideRequest(sent: unknown, ours: unknown): unknown {
  const field = conversationIn(sent);
  if (!field || !isObject(sent) || !isObject(ours) || !Array.isArray(ours[field]))
    throw new Error("the provider's request has changed its form");
  const message: unknown = ours[field].findLast((item) => JSON.stringify(item).includes("<side_request"));
  // Gemini's body holds the signal that ends the request.
  const config = isObject(sent.config) &&
    isObject(ours.config) && { ...sent.config, abortSignal: ours.config.abortSignal };
  return { ...sent, ...(config && { config }), [field]: [...(sent[field] as unknown[]), withoutCacheMarks(message)] };
}

/** A request may have only four marks, and nothing will be read from a cache that ends after our message. */
function withoutCacheMarks(message: unknown): unknown {
  if (!isObject(message) || !Array.isArray(message.content)) return message;
  const blocks = message.content.filter(isObject).filter((block) => !("cachePoint" in block));
  return { ...message, content: blocks.map(({ cache_control: _mark, ...block }) => block) };
}

/**
 * Pi keeps 4,096 tokens of every window unused, and takes them from the output limit, down to a single token. That is
 * half of a small window. This gives back what `room` says is really free. Undefined when there is nothing to change.
 */
export function withRoomToAnswer(payload: unknown, room: () => number): unknown {
  if (!isObject(payload)) return undefined;
  const field = OUTPUT_LIMITS.find((name) => typeof payload[name] === "number");
  const limit = field ? (payload[field] as number) : Infinity;
  if (!field || limit >= USEFUL_OUTPUT) return undefined;
  const raised = Math.floor(Math.min(USEFUL_OUTPUT, room()));
  return raised > limit ? { ...payload, [field]: raised } : undefined;
}
