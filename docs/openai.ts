// pi-stamina's loop on the official `openai` client. library.md explains `run`.
import type OpenAI from "openai";
import { createStamina, fileSession, type Message, type ModelAnswer, type ToolCall } from "pi-stamina";

type ChatMessage = OpenAI.ChatCompletionMessageParam;

export interface ChatTool extends OpenAI.FunctionDefinition {
  run(args: Record<string, unknown>, signal: AbortSignal): Promise<string>;
}

export interface ChatTask {
  client: OpenAI;
  model: { id: string; window: number };
  instructions: string;
  tools: ChatTool[];
  /** Where the session is saved. After a kill, call again with the same path and no prompt. */
  path: string;
  prompt?: string;
}

export async function runChatTask({ client, model, instructions, tools, path, prompt }: ChatTask) {
  const declared = tools.map(({ run: _run, ...definition }) => ({ type: "function", function: definition }) as const);
  const host = {
    model: () => ({ provider: "openai", ...model }),
    preambleChars: () => JSON.stringify([instructions, declared]).length,
  };

  return createStamina({ session: await fileSession(path), host }).run({
    prompt,
    async request(messages, { signal }) {
      const chat: ChatMessage[] = [{ role: "system", content: instructions }, ...messages.map(toChatMessage)];
      // pi-stamina decides about every failed request, so the client must not retry by itself.
      const body = { model: model.id, messages: chat, tools: declared };
      return toAnswer(await client.chat.completions.create(body, { signal, maxRetries: 0 }));
    },
    async runTool({ tool, args }, { signal }) {
      const wanted = tools.find(({ name }) => name === tool);
      if (!wanted) return { text: `There is no tool named ${tool}.`, isError: true };
      if ("unreadable" in args) return { text: "The arguments are not a JSON object.", isError: true };
      return { text: await wanted.run(args, signal) };
    },
  });
}

/** Notes and summaries are pi-stamina's own messages, and go in the user's role. */
function toChatMessage(message: Message): ChatMessage {
  if (message.kind === "result") return { role: "tool", tool_call_id: message.callId, content: message.text };
  if (message.kind !== "reply") return { role: "user", content: message.text };
  const calls = message.calls.map(
    ({ id, tool, args }) =>
      ({ id, type: "function", function: { name: tool, arguments: JSON.stringify(args) } }) as const,
  );
  return { role: "assistant", content: message.text, ...(calls.length > 0 && { tool_calls: calls }) };
}

function toAnswer({ choices: [choice], usage }: OpenAI.ChatCompletion): ModelAnswer {
  if (!choice) throw new Error("The provider's answer holds no reply.");
  const { message, finish_reason: reason } = choice;
  const isRefused = reason === "content_filter" || Boolean(message.refusal);
  const cacheRead = usage?.prompt_tokens_details?.cached_tokens ?? 0;
  return {
    text: message.content,
    calls: message.tool_calls?.filter((call) => call.type === "function").map(toCall),
    stop: isRefused ? "refusal" : reason === "length" ? "length" : "stop",
    error: message.refusal ?? undefined,
    usage: usage && { input: usage.prompt_tokens - cacheRead, cacheRead, output: usage.completion_tokens },
  };
}

function toCall({ id, function: { name, arguments: json } }: OpenAI.ChatCompletionMessageFunctionToolCall): ToolCall {
  try {
    return { id, tool: name, args: { ...JSON.parse(json) } };
  } catch {
    return { id, tool: name, args: { unreadable: json } };
  }
}
