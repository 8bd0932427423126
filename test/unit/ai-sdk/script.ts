// A model for the AI SDK that answers from a script, and an agent on it.
import { APICallError, jsonSchema, tool } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { staminaAgent } from "../../../composition/ai-sdk.ts";

export const DONE = "All done. The tests pass.";
export const STALL = "I'll now run the tests.";
export const MODES = ["generate", "stream"];

export const call = (id, input = { n: id }, toolName = "work") => ({
  type: "tool-call",
  toolCallId: id,
  toolName,
  input: JSON.stringify(input),
});
export const refusal = (statusCode, message, responseHeaders?) =>
  new APICallError({ message, statusCode, responseHeaders, url: "mock:", requestBodyValues: {} });
export const anyTool = (execute, more = {}) => tool({ inputSchema: jsonSchema({ type: "object" }), execute, ...more });
export const never = () => new Promise(() => {});

/**
 * A reply is a text, a part, a list of those, an error to throw, or `{ parts, finish, cut }`. `cut` is an error that
 * follows the parts. The script is a list of replies, or a function of the request and its number.
 */
export function scriptedModel(script, { modelId = "main", side = () => "STALLED" } = {}) {
  const requests = [];
  const sideRequests = [];

  async function answer(request) {
    const isSide = request.prompt.at(-1).content[0]?.text?.startsWith("<side_request");
    (isSide ? sideRequests : requests).push(request);
    const index = requests.length - 1;
    const reply = await (isSide ? side(request) : Array.isArray(script) ? script[index] : script(request, index));
    if (reply === undefined) throw refusal(401, "Invalid API key (the script has ended)");
    if (reply instanceof Error) throw reply;
    const content = [reply.parts ?? reply]
      .flat()
      .map((part) => (typeof part === "string" ? { type: "text", text: part } : part));
    const unified = reply.finish ?? (content.some(({ type }) => type === "tool-call") ? "tool-calls" : "stop");
    const total = reply.tokens ?? Math.ceil(JSON.stringify(request.prompt).length / 4);
    const usage = reply.isFree
      ? { inputTokens: {}, outputTokens: {} }
      : { inputTokens: { total }, outputTokens: { total: 10 } };
    return { content, cut: reply.cut, finishReason: { unified, raw: unified }, usage, warnings: [] };
  }

  const model = new MockLanguageModelV4({
    provider: "mock",
    modelId,
    supportedUrls: { "*/*": [/^https:/] },
    async doGenerate(request) {
      const result = await answer(request);
      if (result.cut) throw result.cut;
      return result;
    },
    async doStream(request) {
      const { content, cut, finishReason, usage } = await answer(request);
      async function* parts() {
        for (const [index, part] of content.entries()) {
          const { type, text, providerMetadata } = part;
          if (type !== "text" && type !== "reasoning") yield part;
          else {
            yield { type: `${type}-start`, id: `${index}` };
            yield { type: `${type}-delta`, id: `${index}`, delta: text };
            if (!cut) yield { type: `${type}-end`, id: `${index}`, providerMetadata };
          }
        }
        if (cut) await new Promise((resolve) => setTimeout(resolve, 20));
        yield cut ? { type: "error", error: cut } : { type: "finish", finishReason, usage };
      }
      return { stream: ReadableStream.from(parts()) };
    },
  });
  return Object.assign(model, { requests, sideRequests });
}

export function agentOn(script, agentSettings = {}, options = {}) {
  const model = script.doStream ? script : scriptedModel(script);
  const ran = [];
  const notices = [];
  const work = anyTool(({ n }) => (ran.push(n), `did ${n}`));
  const settings = {
    ...options.settings,
    waits: { backoffSeconds: 0.001, resetMarginSeconds: 0, ...options.settings?.waits },
  };
  const agent = staminaAgent(
    { model, tools: { work }, onError() {}, ...agentSettings },
    { window: 200_000, notify: ({ text }) => notices.push(text), ...options, settings },
  );
  return { agent, model, ran, notices, outcome: () => agent.report().outcome };
}

/** Runs to the end in either mode. `parts` are those of the stream. */
export async function finish(agent, mode, parameters = { prompt: "Do the work." }) {
  const result = await agent[mode](parameters);
  const parts = mode === "stream" ? await Array.fromAsync(result.stream) : [];
  return { result, parts, text: await result.text, messages: await result.responseMessages };
}

export const sent = (request) => JSON.stringify(request.prompt);
