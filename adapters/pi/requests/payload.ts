import { isObject } from "../../../core/index.ts";
import { conversationOf, fieldAt, formatOf, isModels, type WireFormat, withField } from "./wire-formats.ts";

/** An output limit below this cuts an ordinary reply short. */
const USEFUL_OUTPUT = 2048;
/** An image or a signature, whose length says nothing about its tokens. */
const ENCODED = /^\S{200}/;
/** Gemini's body holds the signal that ends the request. */
const ABORT_SIGNAL = ["config", "abortSignal"];

/** The length of a body in characters, without what is encoded in it. */
export function textLength(payload: unknown): number {
  const isEncoded = (value: unknown): boolean =>
    ArrayBuffer.isView(value) || (typeof value === "string" && ENCODED.test(value));
  return JSON.stringify(payload, (_key, value: unknown) => (isEncoded(value) ? "" : value)).length;
}

/**
 * The body that was `sent`, with the new messages of `ours` at its end. `ours` is what Pi has built for the same
 * conversation and the side request. It lacks what extensions changed, such as a redaction or a forced system prompt,
 * so nothing older than the new messages may be taken from it.
 */
export function withSideRequest(
  { sent, ours, hasReply }: { sent: unknown; ours: unknown; hasReply: boolean },
  format: WireFormat,
): unknown {
  const [before, built] = [conversationOf(sent, format), conversationOf(ours, format)];
  const questionAt = built?.findLastIndex((item) => JSON.stringify(item).includes("<side_request")) ?? -1;
  if (!before || !built || questionAt < 0) throw new Error("the provider's request has changed its form");

  // Before the question stands the reply, or the bridge that Pi adds where no user's message may follow a tool's.
  const isPreceded = isModels(built[questionAt - 1]) && (hasReply || !isModels(before.at(-1)));
  const added = built.slice(questionAt - Number(isPreceded), questionAt + 1).map(withoutCacheMarks);
  // Claude takes a system message with content only at the end, or before a message of its own.
  const systemAt = before.findLastIndex((item) => !isObject(item) || item.role !== "system") + 1;
  const goesBeforeSystem = !isPreceded && before.slice(systemAt).some(hasBlocks);
  const items = before.toSpliced(goesBeforeSystem ? systemAt : before.length, 0, ...added);

  const whole = withField(sent, format.conversation, items);
  return fieldAt(ours, ABORT_SIGNAL) ? withField(whole, ABORT_SIGNAL, fieldAt(ours, ABORT_SIGNAL)) : whole;
}

const hasBlocks = (item: unknown): boolean => isObject(item) && Array.isArray(item.content) && item.content.length > 0;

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
export function withRoomToAnswer(payload: unknown, api: string | undefined, room: () => number): unknown {
  const path = formatOf(api, payload)?.outputLimits.find((each) => typeof fieldAt(payload, each) === "number");
  const limit = path ? (fieldAt(payload, path) as number) : Infinity;
  if (!path || limit >= USEFUL_OUTPUT) return undefined;
  const raised = Math.floor(Math.min(USEFUL_OUTPUT, room()));
  return raised > limit ? withField(payload, path, raised) : undefined;
}
