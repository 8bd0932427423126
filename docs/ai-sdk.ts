// pi-stamina under the Vercel AI SDK. ai-sdk.md explains the options.
import { isLoopFinished, type LanguageModel, type ToolSet } from "ai";
import { staminaAgent, type StaminaAgentOptions } from "pi-stamina/ai-sdk";

export interface Task extends StaminaAgentOptions {
  model: LanguageModel;
  tools: ToolSet;
  prompt: string;
  signal?: AbortSignal;
}

/** Runs a task to its end, and returns the last reply with the report on how the run went. */
export async function runTask({ model, tools, prompt, signal, ...options }: Task) {
  const agent = staminaAgent({ model, tools, stopWhen: isLoopFinished() }, options);
  const result = await agent.stream({ prompt, abortSignal: signal });
  return { text: await result.text, ...agent.report() };
}
