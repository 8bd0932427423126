import { type Dialect, finishOf, type Message, type Reply, textOf } from "../wire.ts";

export function openAiCompletions(): Dialect {
  let calls = 0;
  return {
    basePath: "/v1",
    read: (body) => ({
      messages: body.messages.map(toMessage),
      tools: (body.tools ?? []).map((tool: any) => tool.function.name),
      mayCallTools: body.tool_choice !== "none",
      maxTokens: body.max_completion_tokens ?? body.max_tokens ?? Infinity,
    }),
    complaint: () => undefined,
    overflow: overflowError,
    errorBody: ({ error, code, extra }) => ({ error: { message: error, code, ...extra } }),
    stream({ model, tokens }, reply) {
      const chunk = (delta: object, finish_reason: string | null = null) => ({
        id: "completion",
        model,
        choices: [{ index: 0, delta, finish_reason }],
      });
      const content = [chunk({ role: "assistant" })];
      if (reply.thinking) content.push(chunk({ reasoning_content: reply.thinking }));
      if (reply.text) content.push(chunk({ content: reply.text }));
      for (const [index, { name, args }] of (reply.calls ?? []).entries()) {
        const call = { name, arguments: JSON.stringify(args) };
        content.push(chunk({ tool_calls: [{ index, id: `call_${++calls}`, type: "function", function: call }] }));
      }
      const output = reply.outputTokens ?? 0;
      const usage = { prompt_tokens: tokens, completion_tokens: output, total_tokens: tokens + output };
      return { content, ending: [{ ...chunk({}, finishOf(reply)), usage }, "[DONE]"] };
    },
    ping: ": ping\n\n",
  };
}

export const overflowError = (limit: number, got: number): Reply => ({
  status: 400,
  code: "context_length_exceeded",
  error: `This model's maximum context length is ${limit} tokens. However, your messages resulted in ${got} tokens.`,
});

const toMessage = (message: any): Message => ({
  role: message.role === "developer" ? "system" : message.role,
  text: textOf(message.content),
  calls: message.tool_calls?.map((call: any) => ({
    id: call.id,
    name: call.function.name,
    args: JSON.parse(call.function.arguments),
  })),
  callId: message.tool_call_id,
});
