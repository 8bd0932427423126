import { gateway, type LanguageModel, wrapLanguageModel } from "ai";
import type { ModelRef, Reply, Usage } from "../../ports/transcript.ts";

/* The provider interface's types, reached through `ai` so that it is our only peer. */
export type SdkModel = ReturnType<typeof wrapLanguageModel>;
export type ModelRequest = Parameters<SdkModel["doStream"]>[0];
export type ModelResult = Awaited<ReturnType<SdkModel["doGenerate"]>>;
export type ModelPart =
  Awaited<ReturnType<SdkModel["doStream"]>>["stream"] extends ReadableStream<infer Part> ? Part : never;
export type Finish = Pick<ModelResult, "finishReason" | "usage">;

/** US dollars for a million tokens. Cached tokens cost as much as other input unless they have a price. */
export interface Price {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
}

/** A model, with what the AI SDK does not know about it. */
export interface ModelOffer {
  model: LanguageModel;
  /** Its context window, in tokens. */
  window: number;
  /** Needed for a cost in the report, and for `budget.maxCost`. */
  price?: Price;
}

/** Resolves a model's name, and adapts a model of an older interface, as the SDK does. */
export function resolveModel(model: LanguageModel): SdkModel {
  const named =
    typeof model === "string" ? (globalThis.AI_SDK_DEFAULT_PROVIDER ?? gateway).languageModel(model) : model;
  return wrapLanguageModel({ model: named, middleware: [] });
}

export function refOf({ provider, modelId }: SdkModel): ModelRef {
  return { provider, id: modelId };
}

/** Undefined when the provider has counted nothing, so that such a reply does not pass for a free one. */
export function usageOf({ inputTokens, outputTokens }: Finish["usage"], price: Price | undefined): Usage | undefined {
  if (!inputTokens.total && !inputTokens.noCache && !outputTokens.total) return undefined;
  const { cacheRead = 0, cacheWrite = 0, total = 0 } = inputTokens;
  const input = inputTokens.noCache ?? Math.max(0, total - cacheRead - cacheWrite);
  return priced({ input, output: outputTokens.total ?? 0, cacheRead, cacheWrite }, price);
}

export function priced({ input, output, cacheRead, cacheWrite }: Omit<Usage, "cost">, price: Price | undefined): Usage {
  const cached = price
    ? cacheRead * (price.cacheRead ?? price.input) + cacheWrite * (price.cacheWrite ?? price.input)
    : 0;
  const cost = price ? (input * price.input + output * price.output + cached) / 1e6 : 0;
  return { input, output, cacheRead, cacheWrite, cost };
}

const STOPS: Record<string, Reply["stop"]> = { "tool-calls": "toolUse", length: "length", "content-filter": "refusal" };

export function stopOf({ finishReason: { unified, raw } }: Finish): Reply["stop"] {
  return raw === "pause_turn" ? "paused" : (STOPS[unified] ?? "stop");
}

/** The end of a reply that no model gave. */
export function finishOf(unified: Finish["finishReason"]["unified"]): Finish {
  return {
    finishReason: { unified, raw: undefined },
    usage: {
      inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
      outputTokens: { total: 0, text: 0, reasoning: 0 },
    },
  };
}

export function forcesCall({ toolChoice }: ModelRequest): boolean {
  return toolChoice?.type === "required" || toolChoice?.type === "tool";
}
