// What a step costs under the AI SDK, with a provider that answers at once.
import { once } from "node:events";
import { createServer } from "node:http";
import { text as readAll } from "node:stream/consumers";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { isLoopFinished, jsonSchema, tool, ToolLoopAgent } from "ai";
import { staminaAgent } from "../../composition/ai-sdk.ts";
import { startProvider } from "../lab/index.ts";
import { atMost, type Figure, inTurns } from "./figure.ts";

const STEPS = 100;
const OUTPUT = "lorem ipsum ".repeat(100);

export async function aiSdkFigures(): Promise<Figure[]> {
  const server = createServer((request, response) => void readAll(request).then((body) => response.end(replyTo(body))));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const bare = { baseURL: `http://127.0.0.1:${server.address().port}` };
  const inProcess = { ...bare, fetch: async (_url, { body }) => new Response(replyTo(body)) };
  const lab = await startProvider({
    windowOf: () => Infinity,
    respond({ messages }) {
      // The log would otherwise hold every request of every round.
      lab.log.length = 0;
      const step = messages.filter(({ role }) => role === "tool").length + 1;
      return step < STEPS ? { calls: [{ name: "work", args: { step } }] } : { text: "All done." };
    },
  });
  try {
    return [
      await compare(1.15, "stream", "with the scripted provider of Pi's figures", { baseURL: lab.baseUrl }),
      // These providers do not even parse the request. They show our cost at its largest, and catch its growth.
      await compare(1.4, "stream", "with a bare HTTP server", bare),
      await compare(1.4, "generate", "with a bare HTTP server", bare),
      await compare(1.6, "generate", "with no network at all", inProcess),
    ];
  } finally {
    server.close();
    lab.close();
  }
}

async function compare(limit: number, mode: "generate" | "stream", how: string, provider): Promise<Figure> {
  const model = createOpenAICompatible({ name: "bench", ...provider })("model");
  const work = tool({ inputSchema: jsonSchema({ type: "object" }), execute: ({ step }) => `${step} ${OUTPUT}` });
  const settings = { model, tools: { work }, stopWhen: isLoopFinished() };
  const timed = (makeAgent) => async () => {
    const start = performance.now();
    const steps = await (await makeAgent()[mode]({ prompt: "Do every step." })).steps;
    if (steps.length !== STEPS) throw new Error(`The run took ${steps.length} steps, not ${STEPS}.`);
    return ((performance.now() - start) * 1000) / STEPS;
  };
  const ours = timed(() => staminaAgent(settings, { window: 200_000 }));
  const alone = timed(() => new ToolLoopAgent(settings));
  await inTurns(5, ours, alone);
  return atMost(limit, `A step of the AI SDK's ${mode}, ${how}`, "its own agent", await inTurns(21, ours, alone), "µs");
}

function replyTo(body: string): string {
  const step = Number(/^call-(\d+)/.exec(body.slice(body.lastIndexOf("call-")))?.[1] ?? 0) + 1;
  const call = {
    index: 0,
    id: `call-${step}`,
    type: "function",
    function: { name: "work", arguments: `{"step":${step}}` },
  };
  const message =
    step < STEPS ? { role: "assistant", tool_calls: [call] } : { role: "assistant", content: "All done." };
  const choice = { message, delta: message, finish_reason: step < STEPS ? "tool_calls" : "stop" };
  const reply = JSON.stringify({
    choices: [choice],
    usage: { prompt_tokens: body.length >> 2, completion_tokens: 10 },
  });
  return body.includes('"stream":true') ? `data: ${reply}\n\ndata: [DONE]\n\n` : reply;
}
