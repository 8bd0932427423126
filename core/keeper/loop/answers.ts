import * as v from "valibot";
import type { Reply, ToolCall, ToolResult } from "../../../ports/transcript.ts";
import { amount } from "../../journal/record-reader.ts";
import { checked } from "../../support/checked.ts";

/* What a harness's two functions return, checked and made into entries. */

const count = v.nullish(amount, 0);
const Usage = v.object({ input: count, output: count, cacheRead: count, cacheWrite: count, cost: count });

export const Images = v.optional(v.array(v.object({ data: v.string(), mimeType: v.string() })));

/** Clients give null for what a reply does not have. */
const unlessNull = <Schema extends v.GenericSchema>(schema: Schema) =>
  v.optional(
    v.pipe(
      v.nullable(schema),
      v.transform((value) => value ?? undefined),
    ),
  );

/** `v.record` would drop an argument that is named `constructor` or `prototype`. */
const Args = v.pipe(
  v.custom<object>(
    (args) => typeof args === "object" && args !== null,
    "expected the arguments, parsed into an object",
  ),
  v.transform((args): ToolCall["args"] => ({ ...args })),
);

const Answered = v.looseObject({
  text: v.nullish(v.string(), ""),
  calls: v.nullish(v.array(v.looseObject({ id: v.string(), tool: v.string(), args: Args })), []),
  stop: v.nullish(v.picklist(["stop", "length", "toolUse", "paused", "refusal", "error", "aborted"]), "stop"),
  thinking: unlessNull(v.string()),
  error: unlessNull(v.string()),
  inputTokens: unlessNull(amount),
  usage: unlessNull(Usage),
});

const Returned = v.looseObject({
  text: v.string(),
  isError: v.nullish(v.boolean(), false),
  images: Images,
  usage: v.optional(Usage),
});

/** Throws, naming the field, on an answer of another shape. */
export function replyOf(answer: unknown): Reply {
  const reply = checked(Answered, answer, "What request returned");
  const { calls, stop, usage } = reply;
  const counted = usage && usage.input + usage.cacheRead + usage.cacheWrite;
  return {
    ...reply,
    kind: "reply",
    // Some providers say "stop" after a call, and some "toolUse" after none.
    stop: stop === "stop" || stop === "toolUse" ? (calls.length > 0 ? "toolUse" : "stop") : stop,
    inputTokens: reply.inputTokens ?? (counted || undefined),
  };
}

/** Throws, naming the field, on an answer of another shape. */
export function resultOf({ id, tool }: ToolCall, answer: unknown): ToolResult {
  return { ...checked(Returned, answer, "What runTool returned"), kind: "result", callId: id, tool };
}
