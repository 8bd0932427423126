import { createHash } from "node:crypto";
import { type Dialect, finishOf, type Message, type Reply, textOf } from "../wire.ts";

const STOP_REASONS = { stop: "end_turn", length: "max_tokens", tool_calls: "tool_use" };
const ERROR_TYPES: Record<number, string> = {
  400: "invalid_request_error",
  401: "authentication_error",
  402: "billing_error",
  403: "permission_error",
  413: "request_too_large",
  429: "rate_limit_error",
  529: "overloaded_error",
};

export function anthropicMessages(): Dialect {
  let calls = 0;
  return {
    basePath: "",
    read: (body) => ({
      messages: [{ role: "system", text: textOf(body.system) }, ...body.messages.flatMap(toMessages)],
      tools: (body.tools ?? []).map((tool: any) => tool.name),
      mayCallTools: body.tool_choice?.type !== "none",
      maxTokens: body.max_tokens,
    }),
    complaint,
    overflow: (limit, got) => ({ status: 400, error: `prompt is too long: ${got} tokens > ${limit} maximum` }),
    errorBody: ({ status = 500, error, extra }) => ({
      type: "error",
      error: { type: ERROR_TYPES[status] ?? "api_error", message: error, ...extra },
    }),
    stream({ model, tokens }, reply) {
      const usage = { input_tokens: tokens, output_tokens: 0 };
      const message = { id: "msg_1", type: "message", role: "assistant", model, content: [], usage };
      const blocks = blocksOf(reply, () => `toolu_${++calls}`).flatMap(([content_block, ...deltas], index) => [
        { type: "content_block_start", index, content_block },
        ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
        { type: "content_block_stop", index },
      ]);
      const delta = { stop_reason: STOP_REASONS[finishOf(reply)], stop_sequence: null };
      return {
        content: [{ type: "message_start", message }, ...blocks],
        ending: [
          { type: "message_delta", delta, usage: { output_tokens: reply.outputTokens } },
          { type: "message_stop" },
        ],
      };
    },
    ping: 'event: ping\ndata: {"type":"ping"}\n\n',
  };
}

/** Each content block of a reply, followed by the deltas that fill it. */
function blocksOf({ thinking, text, calls = [] }: Reply, nextId: () => string): object[][] {
  const blocks: object[][] = [];
  if (thinking) {
    blocks.push([
      { type: "thinking", thinking: "", signature: "" },
      { type: "thinking_delta", thinking },
      { type: "signature_delta", signature: sign(thinking) },
    ]);
  }
  if (text)
    blocks.push([
      { type: "text", text: "" },
      { type: "text_delta", text },
    ]);
  for (const { name, args } of calls) {
    blocks.push([
      { type: "tool_use", id: nextId(), name, input: {} },
      { type: "input_json_delta", partial_json: JSON.stringify(args) },
    ]);
  }
  return blocks;
}

function complaint({ messages }: any): string | undefined {
  const blocks = messages.flatMap(contentOf);
  if (messages[0]?.role !== "user") return 'messages: first message must use the "user" role';
  if (messages.some((message: any) => message.content.length === 0)) return "messages: content must be non-empty";
  if (blocks.some((block: any) => block.type === "text" && !block.text.trim())) {
    return "messages: text content blocks must be non-empty";
  }
  if (blocks.some((block: any) => block.type === "thinking" && block.signature !== sign(block.thinking))) {
    return "messages: invalid `signature` in `thinking` block";
  }
  return undefined;
}

/** Tool results travel inside user messages. Their order is kept, so text ahead of a result breaks the pairing. */
function toMessages(message: any): Message[] {
  const blocks = contentOf(message);
  if (message.role === "assistant") {
    const uses = blocks.filter((block) => block.type === "tool_use");
    const calls = uses.map(({ id, name, input }) => ({ id, name, args: input }));
    return [{ role: "assistant", text: textOf(blocks), calls: calls.length ? calls : undefined }];
  }
  const messages: Message[] = [];
  for (const block of blocks) {
    const last = messages.at(-1);
    if (block.type === "tool_result")
      messages.push({ role: "tool", text: textOf(block.content), callId: block.tool_use_id });
    else if (last && last.role !== "tool") last.text += block.text ?? "";
    else messages.push({ role: message.role, text: block.text ?? "" });
  }
  return messages;
}

const contentOf = ({ content }: any): any[] =>
  typeof content === "string" ? [{ type: "text", text: content }] : content;

const sign = (thinking: string) => createHash("sha256").update(thinking).digest("base64");
