import { abortable, failedCompletion } from "../../core/loop.ts";
import { completionOf, outputLimitFor, tokensOfCancelled } from "../../core/side-requests.ts";
import type { Completion, SideRequest } from "../../ports/llm-host.ts";
import {
  type Finish,
  forcesCall,
  type ModelRequest,
  type Price,
  priced,
  type SdkModel,
  stopOf,
  usageOf,
} from "./models.ts";
import { isCutOff } from "./reply-stream.ts";
import { drain } from "./signals.ts";

/**
 * Provider options that put a request into a conversation which the provider stores, or that give the model something
 * which the provider runs. A side request must do neither.
 */
const REACHING_OUT = new Set([
  // OpenAI, Azure and xAI
  "conversation",
  "previousResponseId",
  "compactionTrigger",
  "searchParameters",
  // Anthropic
  "thread",
  "mcpServers",
  "container",
  "compaction",
  // Google
  "previousInteractionId",
  "continuationToken",
  "cachedContent",
]);

/** The SDK does not say how much a model can write. Every model that is in use can write this much. */
const SAFE_OUTPUT = { plain: 4096, thinking: 16_384 };

/** What a side request is made from. */
export interface SideBasis {
  isStreaming: boolean;
  /** What the caller gave every request. Headers and provider options may say where one may go and who may keep it. */
  options: Pick<ModelRequest, "headers" | "providerOptions" | "maxOutputTokens">;
  /** The names of the tools that a provider has defined, and that the caller runs. */
  ownProviderTools: readonly string[];
  /** The request that the latest good reply answered. */
  last?: { model: SdkModel; request: ModelRequest; usage: Finish["usage"] };
}

/** Whether the last request can go out again as it is. Changed, it would miss the cache, and a question as text is cheaper. */
export function canRepeat({ last, ownProviderTools }: SideBasis): boolean {
  const { tools = [], providerOptions = {} } = last?.request ?? {};
  const options = Object.values(providerOptions).flatMap((own) => Object.entries(own));
  return (
    !options.some(([name, value]) => REACHING_OUT.has(name) && value != null) &&
    tools.every(({ type, name }) => type === "function" || ownProviderTools.includes(name))
  );
}

/** Never rejects. */
export async function askSdkModel(
  side: SideRequest,
  { model, price, basis }: { model: SdkModel; price?: Price; basis: SideBasis },
  abortSignal: AbortSignal,
): Promise<Completion> {
  const request = { ...modelRequestOf(side, basis), abortSignal };
  const answer: SideAnswer = { text: "", hasCall: false };
  try {
    await (basis.isStreaming
      ? streamInto(answer, model, request, side.onContent)
      : generateInto(answer, model, request));
  } catch (error) {
    if (!abortSignal.aborted) return failedCompletion(error);
    const tokens = tokensOfCancelled(side, basis.last && usageOf(basis.last.usage, price), answer.text);
    return { ok: false, error: "cancelled", usage: priced(tokens, price) };
  }
  const { finish } = answer;
  const completion = completionOf(side, { ...answer, stop: finish && !isCutOff(finish) ? stopOf(finish) : "error" });
  return { ...completion, usage: finish && usageOf(finish.usage, price) };
}

function modelRequestOf(side: SideRequest, { last, options }: SideBasis): ModelRequest {
  const { headers, providerOptions = {}, maxOutputTokens: callersLimit } = last?.request ?? options;
  const thinks = Boolean(last?.usage.outputTokens.reasoning);
  const maxOutput = thinks ? SAFE_OUTPUT.thinking : SAFE_OUTPUT.plain;
  // Where the caller has set no limit, the provider's own holds: it is the only one that is known to be allowed.
  const maxOutputTokens = callersLimit && Math.max(callersLimit, outputLimitFor(side, { thinks, maxOutput }));
  const asked = { role: "user" as const, content: [{ type: "text" as const, text: side.prompt }] };

  if (!side.followsLastRequest || !last) {
    const contained = Object.entries(providerOptions).map(([provider, own]) => [
      provider,
      Object.fromEntries(Object.entries(own).filter(([name]) => !REACHING_OUT.has(name))),
    ]);
    const prompt = [{ role: "system" as const, content: side.system }, asked];
    return {
      headers,
      maxOutputTokens,
      prompt,
      providerOptions: Object.fromEntries(contained) as typeof providerOptions,
    };
  }
  const { request } = last;
  const replied = side.reply
    ? [{ role: "assistant" as const, content: [{ type: "text" as const, text: side.reply }] }]
    : [];
  return {
    ...request,
    maxOutputTokens,
    prompt: [...request.prompt, ...replied, asked],
    // What would make an answer in prose impossible has to go.
    responseFormat: undefined,
    toolChoice: forcesCall(request) ? { type: "auto" } : request.toolChoice,
  };
}

interface SideAnswer {
  text: string;
  hasCall: boolean;
  finish?: Finish;
}

type SentRequest = ModelRequest & { abortSignal: AbortSignal };

async function generateInto(answer: SideAnswer, model: SdkModel, request: SentRequest): Promise<void> {
  const finish = await abortable(model.doGenerate(request), request.abortSignal);
  const text = finish.content.map((part) => (part.type === "text" ? part.text : "")).join("");
  Object.assign(answer, { text, hasCall: finish.content.some(({ type }) => type === "tool-call"), finish });
}

async function streamInto(
  answer: SideAnswer,
  model: SdkModel,
  request: SentRequest,
  onContent?: () => void,
): Promise<void> {
  const { stream } = await abortable(model.doStream(request), request.abortSignal);
  await drain(stream, request.abortSignal, (part) => {
    if (part.type === "error") throw part.error;
    if ("delta" in part) onContent?.();
    if (part.type === "text-delta") answer.text += part.delta;
    if (part.type === "tool-call") answer.hasCall = true;
    if (part.type === "finish") answer.finish = part;
  });
}
