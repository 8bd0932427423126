import { type Dialect, finishOf, type Message, type Reply, type StreamEvent, textOf } from "../wire.ts";

export function openAiResponses(): Dialect {
  let items = 0;
  /** The id of the item that each reasoning item led to. */
  const followers = new Map<string, string>();
  return {
    basePath: "/v1",
    read: (body) => ({
      messages: toMessages(body),
      tools: (body.tools ?? []).map((tool: any) => tool.name),
      mayCallTools: body.tool_choice !== "none",
      maxTokens: body.max_output_tokens ?? Infinity,
    }),
    complaint: (body) => partedReasoning(body.input, followers),
    overflow: () => ({
      status: 400,
      code: "context_length_exceeded",
      error: "Your input exceeds the context window of this model. Please adjust your input and try again.",
    }),
    errorBody: ({ status = 500, error, code = null, extra }) => ({
      error: {
        message: error,
        type: status < 500 ? "invalid_request_error" : "server_error",
        param: null,
        code,
        ...extra,
      },
    }),
    stream({ model, tokens }, reply) {
      const output = itemsOf(reply, (prefix) => `${prefix}_${++items}`);
      if (output[0]?.type === "reasoning" && output[1]) followers.set(output[0].id, output[1].id);
      const status = finishOf(reply) === "length" ? "incomplete" : "completed";
      const output_tokens = reply.outputTokens ?? 0;
      const response = {
        id: `resp_${++items}`,
        model,
        status,
        output,
        incomplete_details: status === "incomplete" ? { reason: "max_output_tokens" } : null,
        usage: { input_tokens: tokens, output_tokens, total_tokens: tokens + output_tokens },
      };
      const created = { type: "response.created", response: { id: response.id, model, status: "in_progress" } };
      return { content: [created, ...output.flatMap(eventsOf)], ending: [{ type: `response.${status}`, response }] };
    },
    ping: ": ping\n\n",
  };
}

function itemsOf({ thinking, text, calls = [] }: Reply, nextId: (prefix: string) => string): any[] {
  const items: object[] = [];
  if (thinking) {
    const summary = [{ type: "summary_text", text: thinking }];
    items.push({ type: "reasoning", id: nextId("rs"), summary, encrypted_content: "sealed" });
  }
  if (text) {
    const content = [{ type: "output_text", text, annotations: [] }];
    items.push({ type: "message", id: nextId("msg"), role: "assistant", status: "completed", content });
  }
  for (const { name, args } of calls) {
    items.push({
      type: "function_call",
      id: nextId("fc"),
      call_id: nextId("call"),
      name,
      arguments: JSON.stringify(args),
    });
  }
  return items;
}

function eventsOf(item: any, output_index: number): StreamEvent[] {
  const [blank, deltaType, delta] =
    item.type === "reasoning"
      ? [{ summary: [] }, "reasoning_summary_text", textOf(item.summary)]
      : item.type === "message"
        ? [{ content: [] }, "output_text", textOf(item.content)]
        : [{ arguments: "" }, "function_call_arguments", item.arguments];
  return [
    { type: "response.output_item.added", output_index, item: { ...item, ...blank } },
    { type: `response.${deltaType}.delta`, output_index, item_id: item.id, delta },
    { type: "response.output_item.done", output_index, item },
  ];
}

/** A reasoning item and the item that it led to come back together or not at all. */
function partedReasoning(input: any[], followers: Map<string, string>): string | undefined {
  const positions = new Map(input.map((item, index) => [item.id, index]));
  for (const [reasoning, follower] of followers) {
    const position = positions.get(reasoning);
    if (position === undefined && positions.has(follower)) {
      return `Item '${follower}' was provided without its required 'reasoning' item: '${reasoning}'.`;
    }
    if (position !== undefined && input[position + 1]?.id !== follower) {
      return `Item '${reasoning}' of type 'reasoning' was provided without its required following item.`;
    }
  }
  return undefined;
}

function toMessages({ instructions, input }: any): Message[] {
  const messages: Message[] = instructions ? [{ role: "system", text: instructions }] : [];
  for (const item of input) {
    if (item.type === "function_call") {
      if (messages.at(-1)?.role !== "assistant") messages.push({ role: "assistant", text: "" });
      (messages.at(-1)!.calls ??= []).push({ id: item.call_id, name: item.name, args: JSON.parse(item.arguments) });
    } else if (item.type === "function_call_output") {
      messages.push({ role: "tool", text: textOf(item.output), callId: item.call_id });
    } else if (item.role) {
      messages.push({ role: item.role === "developer" ? "system" : item.role, text: textOf(item.content) });
    }
  }
  return messages;
}
