import { describeError } from "../../core/reading/errors/describe.ts";
import type { Completion, LlmHost, Model, Notice, SideRequest } from "../../ports/llm-host.ts";
import type { ModelRef } from "../../ports/transcript.ts";
import { abortable } from "../../core/keeper/loop/abortable.ts";
import { drain } from "./signals.ts";
import type { WritableSession } from "../../ports/session-store.ts";
import {
  type Finish,
  forcesCall,
  type ModelOffer,
  type ModelRequest,
  refOf,
  type SdkModel,
  usageOf,
} from "./models.ts";

/** Added to a side request's room when the model is known to think. */
const THINKING_TOKENS = 4096;

export type Route = ModelOffer & { model: SdkModel };

/** What the host answers from. The run keeps it up to date. */
export interface HostState {
  /** The caller's own model, and then the fallbacks. */
  routes: [Route, ...Route[]];
  selected: number;
  /** The model that the caller's `prepareStep` chose last, in place of the first route's. */
  chosen?: SdkModel;
  isStreaming: boolean;
  preambleChars: number;
  tools: readonly string[];
  /** The caller's headers and provider options, which may say where a request may go and who may keep it. */
  options: Pick<ModelRequest, "headers" | "providerOptions">;
  /** The request that the latest good reply answered. */
  last?: { model: SdkModel; request: ModelRequest; thinks: boolean };
  /** Whether the caller's `prepareStep` keeps from the provider some text that such a request may quote. */
  withholdsFrom?(purpose: SideRequest["purpose"]): boolean | Promise<boolean>;
  abort(): void;
}

export interface HostOptions {
  session: WritableSession;
  notify: (notice: Notice) => void;
}

export function routeOf({ routes, selected, chosen }: HostState): Route {
  const route = routes[selected] ?? routes[0];
  return selected === 0 && chosen ? { ...route, model: chosen } : route;
}

export function sdkHost(state: HostState, { session, notify }: HostOptions): LlmHost {
  const indexOf = ({ provider, id }: ModelRef): number =>
    state.routes.findIndex(({ model }) => model.provider === provider && model.modelId === id);

  async function complete(request: SideRequest, signal: AbortSignal): Promise<Completion> {
    // Only the last request has been through `prepareStep`. Any other would quote the session as it is.
    if (!request.followsLastRequest && request.purpose !== "probe" && (await state.withholdsFrom?.(request.purpose)))
      return { ok: false, error: "prepareStep may hold back text that this request would quote" };
    const { model, price } = routeOf(state);
    const sent = { ...sideRequestOf(request, state), abortSignal: signal };
    const { text, hasCall, finish } = await (state.isStreaming
      ? streamAnswer(model, sent, request.onContent)
      : generateAnswer(model, sent));
    const usage = finish && usageOf(finish.usage, price);
    if (usage) session.append({ kind: "expense", usage });

    const reason = hasCall ? "tool-calls" : (finish?.finishReason.unified ?? "error");
    // A probe only asks whether a request gets through.
    if (reason === "stop" || (reason === "length" && request.purpose === "probe")) return { ok: true, text };
    return { ok: false, error: `the reply ended with "${reason}"` };
  }

  return {
    model(): Model {
      const { model, window, price } = state.routes[state.selected] ?? state.routes[0];
      return { ...refOf(model), window, hasPrice: price !== undefined };
    },
    notify,
    audience: () => "supervised",
    preambleChars: () => state.preambleChars,
    hasTool: (name) => state.tools.includes(name),
    holdsLastRequest: () => state.last?.model === routeOf(state).model,
    windowOf: (model) => state.routes[indexOf(model)]?.window,
    abort: () => state.abort(),

    async switchModel(choice) {
      const index = indexOf(choice);
      if (index >= 0) state.selected = index;
      return index >= 0;
    },

    complete: (request, signal) =>
      complete(request, signal).catch((error: unknown) => {
        const { message, ...response } = describeError(error);
        return { ok: false, error: message || "the request failed", ...response };
      }),
  };
}

function sideRequestOf(
  { system, prompt, maxTokens, followsLastRequest }: SideRequest,
  { last, options }: HostState,
): ModelRequest {
  const asked: ModelRequest["prompt"][number] = { role: "user", content: [{ type: "text", text: prompt }] };
  const room = maxTokens + (last?.thinks ? THINKING_TOKENS : 0);
  if (!followsLastRequest || !last) {
    const { headers, providerOptions } = last?.request ?? options;
    return { headers, providerOptions, maxOutputTokens: room, prompt: [{ role: "system", content: system }, asked] };
  }
  const { request } = last;
  return {
    ...request,
    prompt: [...request.prompt, asked],
    // What would make notes in prose impossible has to go.
    responseFormat: undefined,
    toolChoice: forcesCall(request) ? { type: "auto" } : request.toolChoice,
    maxOutputTokens: request.maxOutputTokens && Math.max(request.maxOutputTokens, room),
  };
}

interface SideAnswer {
  text: string;
  hasCall: boolean;
  finish?: Finish;
}

type SentRequest = ModelRequest & { abortSignal: AbortSignal };

async function generateAnswer(model: SdkModel, request: SentRequest): Promise<SideAnswer> {
  const finish = await abortable(model.doGenerate(request), request.abortSignal);
  const text = finish.content.map((part) => (part.type === "text" ? part.text : "")).join("");
  return { text, hasCall: finish.content.some(({ type }) => type === "tool-call"), finish };
}

async function streamAnswer(model: SdkModel, request: SentRequest, onContent?: () => void): Promise<SideAnswer> {
  const { stream } = await abortable(model.doStream(request), request.abortSignal);
  const answer: SideAnswer = { text: "", hasCall: false };
  await drain(stream, request.abortSignal, (part) => {
    if (part.type === "error") throw part.error;
    if ("delta" in part) onContent?.();
    if (part.type === "text-delta") answer.text += part.delta;
    if (part.type === "tool-call") answer.hasCall = true;
    if (part.type === "finish") answer.finish = part;
  });
  return answer;
}
