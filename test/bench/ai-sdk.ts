// What a step costs under the AI SDK, with a provider that answers at once from inside the process.
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { isLoopFinished, jsonSchema, tool, ToolLoopAgent } from "ai";
import { staminaAgent } from "../../composition/ai-sdk.ts";
import { atMost, type Figure, inTurns } from "./figure.ts";

const STEPS = 100;
const OUTPUT = "lorem ipsum ".repeat(100);

export async function aiSdkFigures(): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const mode of ["generate", "stream"] as const) {
    const ours = () => timeStep(staminaAgent(settings(), { window: 200_000 }), mode);
    const alone = () => timeStep(new ToolLoopAgent(settings()), mode);
    await inTurns(5, ours, alone);
    const [us, them] = await inTurns(21, ours, alone);
    figures.push(atMost(1.15, `A step of the AI SDK's ${mode}`, "its own agent", [us * 1000, them * 1000], "µs"));
  }
  return figures;
}

async function timeStep(agent, mode: "generate" | "stream"): Promise<number> {
  const start = performance.now();
  const steps = await (await agent[mode]({ prompt: "Do every step." })).steps;
  if (steps.length !== STEPS) throw new Error(`The run took ${steps.length} steps, not ${STEPS}.`);
  return (performance.now() - start) / STEPS;
}

function settings() {
  let step = 0;
  async function fetch(_url, { body }) {
    const call = {
      index: 0,
      id: `call-${++step}`,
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
    return new Response(body.includes('"stream":true') ? `data: ${reply}\n\ndata: [DONE]\n\n` : reply);
  }
  const model = createOpenAICompatible({ name: "bench", baseURL: "http://provider.invalid", fetch })("model");
  const work = tool({ inputSchema: jsonSchema({ type: "object" }), execute: ({ step }) => `${step} ${OUTPUT}` });
  return { model, tools: { work }, stopWhen: isLoopFinished() };
}
