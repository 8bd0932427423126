import {
  type Api,
  type AssistantMessage,
  calculateCost,
  clampThinkingLevel,
  type Context,
  type Model,
  type ModelsSimpleStreamOptions,
  type ModelThinkingLevel,
} from "@earendil-works/pi-ai";
import { convertToLlm, type ExtensionAPI, type ExtensionContext } from "@earendil-works/pi-coding-agent";
import { completionOf, outputLimitFor, tokensOfCancelled, wantsOneWord } from "../../../core/side-requests.ts";
import type { Completion, HttpHeaders, SideRequest } from "../../../ports/llm-host.ts";
import { toReply, usageOf } from "../session/entries.ts";
import { type AgentRequests, type PassedRequest, type PiHeaders, sentBody } from "./agent-requests.ts";
import { withRoomToAnswer, withSideRequest } from "./payload.ts";
import { formatOf, PROVIDER_HEADERS, VIRTUAL_API } from "./wire-formats.ts";

/** Pi renews these for each request, so the agent's last ones may have lapsed. */
const CREDENTIAL = /authorization|api-?key|token/i;

export interface SideContext {
  pi: ExtensionAPI;
  ctx: ExtensionContext;
  requests: AgentRequests;
  /** Books what a request cost. */
  spent(reply: Pick<AssistantMessage, "provider" | "model" | "usage">): void;
}

interface ModelCall {
  model: Model<Api>;
  context: Context;
  options: ModelsSimpleStreamOptions;
  /** The body to send, given the one that Pi has built. */
  body(built: unknown, api: string): unknown;
}

/** Asks the session's model something outside the conversation. Pi runs no tool call in the answer. */
export async function complete(request: SideRequest, signal: AbortSignal, side: SideContext): Promise<Completion> {
  const { pi, ctx, requests } = side;
  const last = request.followsLastRequest ? requests.lastPassed() : undefined;
  const call = request.followsLastRequest ? last && following(last, request, ctx) : alone(request, side);
  if (!call) return { ok: false, error: "the model to ask is no longer selected" };

  const { thinkingBudgets, transport } = pi.getSettings();
  let response: { status?: number; headers?: HttpHeaders } = {};
  let askedModel: Model<Api> | undefined;
  let received = "";
  // Booked at once, as the session may be gone by the time that the stream has ended.
  const bookCancelled = (): void => {
    if (askedModel) side.spent(priced(tokensOfCancelled(request, usageOf(last?.reply.usage), received), askedModel));
  };
  signal.addEventListener("abort", bookCancelled);

  const stream = ctx.modelRegistry.streamSimple(call.model, call.context, {
    signal,
    thinkingBudgets,
    transport,
    ...call.options,
    onPayload: (built, model) => ((askedModel = model), call.body(built, model.api)),
    onResponse: ({ status, headers }) => void (response = status >= 400 ? { status, headers } : {}),
  });
  for await (const event of stream) {
    if (!("delta" in event)) continue;
    received += event.delta;
    request.onContent?.();
  }
  const answer = await stream.result();
  signal.removeEventListener("abort", bookCancelled);
  if (!signal.aborted) side.spent(answer);

  const reply = toReply(answer);
  const completion = completionOf(request, { ...reply, hasCall: reply.calls.length > 0 });
  return completion.ok ? completion : { ...completion, ...response };
}

/** The agent's last request and our messages, to the model that answered it. */
function following(last: PassedRequest, request: SideRequest, ctx: ExtensionContext): ModelCall | undefined {
  const { reply, selected, headers } = last;
  const model = (selected?.api === VIRTUAL_API ? ctx.modelRegistry.find(reply.provider, reply.model) : selected) as
    | Model<Api>
    | undefined;
  const sent = sentBody(last).repeatable;
  const format = formatOf(reply.api, sent);
  if (!model || !format) return undefined;

  const text = request.reply?.trim();
  const replied = text ? [{ ...reply, content: [{ type: "text" as const, text }], stopReason: "stop" as const }] : [];
  const room = (): number =>
    Math.min(model.maxTokens, model.contextWindow - reply.usage.totalTokens - request.prompt.length / 3);
  return {
    model,
    context: { messages: [...convertToLlm([...last.messages]), ...replied, asUser(request.prompt)] },
    options: {
      // The same id reaches the same cache. Without `disableContinuation`, the agent's thread would start afresh.
      sessionId: ctx.sessionManager.getSessionId(),
      disableContinuation: true,
      reasoning: reasoningAt(last.thinking as ModelThinkingLevel),
      transformHeaders: (own) => sideHeaders(own, headers, model),
      ...format.options,
    },
    body(ours, api) {
      const whole = withSideRequest({ sent, ours, hasReply: Boolean(text) }, format);
      return withRoomToAnswer(whole, api, room) ?? whole;
    },
  };
}

function alone(request: SideRequest, { pi, ctx, requests }: SideContext): ModelCall | undefined {
  const model = ctx.model as Model<Api> | undefined;
  if (!model) return undefined;
  // A router may send it to another provider, which must not get this one's headers.
  const headers = model.api === VIRTUAL_API ? undefined : requests.headers();
  const limit = outputLimitFor(request, { thinks: model.reasoning, maxOutput: model.maxTokens });
  return {
    model,
    context: { systemPrompt: request.system, messages: [asUser(request.prompt)] },
    options: {
      // Its own session id keeps it away from the conversation's cache and connection.
      sessionId: crypto.randomUUID(),
      cacheRetention: "none",
      // A summary gets the session's thinking level and the model's whole output limit.
      reasoning: reasoningAt(wantsOneWord(request) ? clampThinkingLevel(model, "off") : pi.getThinkingLevel()),
      maxTokens: wantsOneWord(request) ? limit : undefined,
      transformHeaders: (own) => sideHeaders(own, headers, model),
    },
    body: (built, api) => withRoomToAnswer(built, api, () => limit),
  };
}

/** The agent's headers as extensions left them, with Pi's fresh credentials. One that an extension deleted stays so. */
function sideHeaders(own: PiHeaders, agents: PiHeaders | undefined, { provider }: { provider: string }): PiHeaders {
  const fresh = Object.entries(own).filter(([name]) => CREDENTIAL.test(name) && agents?.[name] !== null);
  return { ...own, ...agents, ...Object.fromEntries(fresh), ...PROVIDER_HEADERS[provider] };
}

function priced(tokens: ReturnType<typeof tokensOfCancelled>, model: Model<Api>): Parameters<SideContext["spent"]>[0] {
  const totalTokens = tokens.input + tokens.output + tokens.cacheRead + tokens.cacheWrite;
  const usage = { ...tokens, totalTokens, cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: 0 } };
  calculateCost(model, usage);
  return { provider: model.provider, model: model.id, usage };
}

const reasoningAt = (level: ModelThinkingLevel) => (level === "off" ? undefined : level);
const asUser = (content: string) => ({ role: "user" as const, content, timestamp: Date.now() });
