// pi-stamina under the Vercel AI SDK's tool loop.
import { APICallError, isLoopFinished, streamText } from "ai";
import type { LanguageModel, ModelMessage, StepResult, ToolSet } from "ai";
import { contextOf, createStamina, memorySession } from "pi-stamina";
import type { Draft, LlmHost, Message, PartialSettings, Reply } from "pi-stamina";

export interface Task {
  model: Exclude<LanguageModel, string>;
  window: number;
  tools: ToolSet;
  prompt: string;
  settings?: PartialSettings;
  signal?: AbortSignal;
}

/** Runs a task to its end, and returns the last reply with the keeper's reason for stopping there. */
export async function runTask({ model, window, tools, prompt, settings, signal }: Task) {
  const session = memorySession();
  const host: LlmHost = {
    model: () => ({ provider: model.provider, id: model.modelId, window }),
    notify: ({ text }) => console.error(text),
    async complete({ system, prompt, maxTokens }, abortSignal) {
      try {
        const reply = streamText({ model, instructions: system, prompt, maxOutputTokens: maxTokens, abortSignal });
        return { ok: true, text: await reply.text };
      } catch (error) {
        return { ok: false, error: String(error) };
      }
    },
  };
  const { keeper } = createStamina({ session, host }, settings);

  /** The SDK's own loop, with each request drawn from the session and each step written back to it. */
  function runLoop() {
    return streamText({
      model,
      tools,
      prompt,
      abortSignal: signal,
      maxRetries: 0,
      stopWhen: isLoopFinished(),
      async prepareStep() {
        await keeper.beforeTurn(signal);
        session.append(...(await keeper.fitContext({ signal })));
        return { messages: contextOf(session.branch()).map(toModelMessage) };
      },
      onStepEnd: (step) => void session.append(...toEntries(step)),
      onError({ error }) {
        const {
          statusCode: status,
          responseHeaders: headers,
          responseBody,
        } = APICallError.isInstance(error) ? error : {};
        keeper.observe({ type: "response", status, headers });
        session.append({ kind: "reply", text: "", calls: [], stop: "error", error: responseBody ?? String(error) });
      },
    }).consumeStream();
  }

  session.append({ kind: "user", text: prompt });
  try {
    for (;;) {
      await runLoop();
      const decision = await keeper.stopped({ aborted: signal?.aborted });
      session.append(...decision.entries);
      if (!decision.continue) return { ...decision, text: contextOf(session.branch()).at(-1)?.text };
    }
  } finally {
    keeper.close();
  }
}

const STOPS: Record<string, Reply["stop"]> = { "tool-calls": "toolUse", length: "length" };

function toEntries({ text, toolCalls, content, finishReason, usage }: StepResult<ToolSet>): Draft[] {
  if (finishReason === "error") return [];
  const calls = toolCalls.map(({ toolCallId, toolName, input }) => ({
    id: toolCallId,
    tool: toolName,
    args: { ...input },
  }));
  const results = content.flatMap((part): Draft[] => {
    if (part.type !== "tool-result" && part.type !== "tool-error") return [];
    const isError = part.type === "tool-error";
    const output = isError ? String(part.error) : part.output;
    const text = typeof output === "string" ? output : JSON.stringify(output ?? null);
    return [{ kind: "result", callId: part.toolCallId, tool: part.toolName, text, isError }];
  });
  return [
    { kind: "reply", text, calls, stop: STOPS[finishReason] ?? "stop", inputTokens: usage.inputTokens },
    ...results,
  ];
}

function toModelMessage(message: Message): ModelMessage {
  const { text } = message;
  if (message.kind === "result") {
    const output = { type: message.isError ? "error-text" : "text", value: text } as const;
    return {
      role: "tool",
      content: [{ type: "tool-result", toolCallId: message.callId, toolName: message.tool, output }],
    };
  }
  if (message.kind !== "reply") return { role: "user", content: text };
  const calls = message.calls.map(
    ({ id, tool, args }) => ({ type: "tool-call", toolCallId: id, toolName: tool, input: args }) as const,
  );
  return { role: "assistant", content: [{ type: "text", text }, ...calls] };
}
