// The AI SDK's real provider packages, against a server on loopback that speaks a little of each wire format.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { createAnthropic } from "@ai-sdk/anthropic";
import { createGoogle } from "@ai-sdk/google";
import { createOpenAI } from "@ai-sdk/openai";

/* Each turns `{ text }` or `{ call }`, and the number of the request, into a whole answer and the events of a stream. */

function anthropic({ tokens, text, call, stop }, n) {
  const block = call ? { type: "tool_use", id: `toolu_${n}`, name: "work", input: call } : { type: "text", text };
  const stop_reason = stop === "length" ? "max_tokens" : call ? "tool_use" : "end_turn";
  const usage = { input_tokens: tokens, output_tokens: 9 };
  const message = { id: `msg_${n}`, type: "message", role: "assistant", model: "claude", usage };
  const delta = call ? { type: "input_json_delta", partial_json: JSON.stringify(call) } : { type: "text_delta", text };
  const events = [
    { type: "message_start", message: { ...message, content: [] } },
    { type: "content_block_start", index: 0, content_block: { ...block, ...(call ? { input: {} } : { text: "" }) } },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason }, usage },
    { type: "message_stop" },
  ];
  return { whole: { ...message, content: [block], stop_reason }, events };
}

function openai({ tokens, text, call, stop, isSigned }, n) {
  const item = call
    ? {
        type: "function_call",
        id: `fc_${n}`,
        call_id: `call_${n}`,
        name: "work",
        arguments: JSON.stringify(call),
        status: "completed",
      }
    : { type: "message", id: `msg_${n}`, role: "assistant", content: [{ type: "output_text", text, annotations: [] }] };
  const output = [
    ...(isSigned ? [{ type: "reasoning", id: `rs_${n}`, summary: [], encrypted_content: "SIGNED" }] : []),
    item,
  ];
  const response = {
    id: `resp_${n}`,
    created_at: 1,
    model: "gpt",
    output,
    incomplete_details: stop === "length" ? { reason: "max_output_tokens" } : null,
    usage: { input_tokens: tokens, output_tokens: 9 },
  };
  const events = output.flatMap((item, output_index) => [
    { type: "response.output_item.added", output_index, item },
    ...(item.type === "message"
      ? [{ type: "response.output_text.delta", item_id: item.id, output_index, delta: text }]
      : []),
    { type: "response.output_item.done", output_index, item },
  ]);
  return {
    whole: response,
    events: [{ type: "response.created", response }, ...events, { type: "response.completed", response }],
  };
}

function google({ tokens, text, call, stop, isSigned }) {
  const part = {
    ...(call ? { functionCall: { name: "work", args: call } } : { text }),
    ...(isSigned && { thoughtSignature: "SIGNED" }),
  };
  const whole = {
    candidates: [
      { content: { role: "model", parts: [part] }, finishReason: stop === "length" ? "MAX_TOKENS" : "STOP" },
    ],
    usageMetadata: { promptTokenCount: tokens, candidatesTokenCount: 9 },
  };
  return { whole, events: [whole] };
}

const WIRES = {
  anthropic: { write: anthropic, create: createAnthropic, modelId: "claude-sonnet-4-5" },
  openai: { write: openai, create: createOpenAI, modelId: "gpt-4o" },
  google: { write: google, create: createGoogle, modelId: "gemini-3-pro-preview" },
};

/** `respond(body, purpose)` gives a reply as above, or `{ status, error }`. `requests` has each body with its purpose. */
export async function onWire(t, name, respond, modelId = WIRES[name].modelId) {
  const { write, create } = WIRES[name];
  const requests = [];
  async function serve(request, response) {
    const body = await json(request);
    const text = JSON.stringify(body);
    const purpose = /<side_request purpose=\\"(\w+)/.exec(text)?.[1];
    const id = requests.push({ body, text, purpose });
    const reply = respond(text, purpose);
    if (reply.error) {
      const error = {
        type: "invalid_request_error",
        code: name === "google" ? reply.status : null,
        status: "INVALID_ARGUMENT",
        message: reply.error,
      };
      return response
        .writeHead(reply.status, { "content-type": "application/json" })
        .end(JSON.stringify({ type: "error", error }));
    }
    const { whole, events } = write({ ...reply, tokens: text.length >> 2 }, id);
    if (!body.stream && !request.url.includes("stream")) return response.end(JSON.stringify(whole));
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(""));
  }
  const server = createServer((request, response) => void serve(request, response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.onTestFinished(() => void server.close());
  const provider = create({ apiKey: "none", baseURL: `http://127.0.0.1:${server.address().port}` });
  return { provider, model: provider(modelId), requests };
}
