import {
  type Api,
  type AssistantMessage,
  clampThinkingLevel,
  type Context,
  type Model,
  type ModelsSimpleStreamOptions,
  type ModelThinkingLevel,
} from "@earendil-works/pi-ai";
import { convertToLlm, type ExtensionAPI, type ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Completion, HttpHeaders, SideRequest } from "../../../ports/llm-host.ts";
import type { AgentRequests, PassedRequest } from "./agent-requests.ts";
import { contentOf } from "../session/entries.ts";
import { withRoomToAnswer, withSideRequest } from "./payload.ts";
import { withoutWithheld } from "./withheld.ts";

/** Added to a short answer's limit on a model that may think first, whatever it is told. */
const THINKING_TOKENS = 2000;

export interface SideContext {
  pi: ExtensionAPI;
  ctx: ExtensionContext;
  requests: AgentRequests;
  /** Books what a request cost. */
  spent(reply: AssistantMessage): void;
}

interface ModelCall {
  model: Model<Api>;
  context: Context;
  options: ModelsSimpleStreamOptions;
}

/** Asks the session's model something outside the conversation. Pi runs no tool call in the answer. */
export async function complete(asked: SideRequest, signal: AbortSignal, side: SideContext): Promise<Completion> {
  const { pi, ctx, requests } = side;
  const request = { ...asked, prompt: withoutWithheld(asked.prompt, requests) };
  const last = request.followsLastRequest ? requests.lastPassed() : undefined;
  const call = request.followsLastRequest ? last && following(last, request, ctx) : alone(request, side);
  if (!call) return { ok: false, error: "the model to ask is no longer selected" };

  const { thinkingBudgets, transport } = pi.getSettings();
  let response: { status?: number; headers?: HttpHeaders } = {};
  const stream = ctx.modelRegistry.streamSimple(call.model, call.context, {
    ...call.options,
    signal,
    thinkingBudgets,
    transport,
    onResponse: ({ status, headers }) => void (response = status >= 400 ? { status, headers } : {}),
  });
  for await (const { type } of stream) if (type.endsWith("_delta")) request.onContent?.();
  const reply = await stream.result();
  side.spent(reply);

  // A probe only asks whether a request gets through, and of a verdict only the first word counts.
  const { stopReason, content, errorMessage } = reply;
  const isWhole = stopReason === "stop" && !content.some(({ type }) => type === "toolCall");
  if (isWhole || (stopReason === "length" && isShort(request))) return { ok: true, text: contentOf(content).text };
  const fault = stopReason === "length" ? "the answer reached the output limit" : "the model called a tool";
  return { ok: false, error: errorMessage ?? (stopReason === "aborted" ? "cancelled" : fault), ...response };
}

/** The agent's last request with one more message, to the model that answered it. */
function following(last: PassedRequest, { prompt }: SideRequest, ctx: ExtensionContext): ModelCall | undefined {
  const { reply, selected, headers, payload } = last;
  const model = (selected?.api === "pi-virtual" ? ctx.modelRegistry.find(reply.provider, reply.model) : selected) as
    | Model<Api>
    | undefined;
  if (!model) return undefined;
  const room = (): number =>
    Math.min(model.maxTokens, model.contextWindow - reply.usage.totalTokens - prompt.length / 3);
  return {
    model,
    context: { messages: [...convertToLlm([...last.messages]), asUser(prompt)] },
    options: {
      // The same id reaches the same cache. Without `disableContinuation`, the agent's thread would start afresh.
      sessionId: ctx.sessionManager.getSessionId(),
      disableContinuation: true,
      reasoning: reasoningAt(last.thinking as ModelThinkingLevel),
      transformHeaders: (own) => headers ?? own,
      onPayload(ours) {
        const whole = withSideRequest(payload, ours);
        return withRoomToAnswer(whole, room) ?? whole;
      },
    },
  };
}

function alone(request: SideRequest, { pi, ctx, requests }: SideContext): ModelCall | undefined {
  const model = ctx.model as Model<Api> | undefined;
  if (!model) return undefined;
  // A router may send it to another provider, which must not get this one's headers.
  const headers = model.api === "pi-virtual" ? undefined : requests.headers();
  const limit = Math.min(request.maxTokens + (model.reasoning ? THINKING_TOKENS : 0), model.maxTokens || Infinity);
  return {
    model,
    context: { systemPrompt: request.system, messages: [asUser(request.prompt)] },
    options: {
      // Its own session id keeps it away from the conversation's cache and connection.
      sessionId: crypto.randomUUID(),
      cacheRetention: "none",
      // A summary gets the session's thinking level and the model's whole output limit.
      reasoning: reasoningAt(isShort(request) ? clampThinkingLevel(model, "off") : pi.getThinkingLevel()),
      maxTokens: isShort(request) ? limit : undefined,
      transformHeaders: (own) => ({ ...own, ...headers }),
      onPayload: (payload) => withRoomToAnswer(payload, () => limit),
    },
  };
}

const isShort = ({ purpose }: SideRequest): boolean => purpose !== undefined && purpose !== "summary";
const reasoningAt = (level: ModelThinkingLevel) => (level === "off" ? undefined : level);
const asUser = (content: string) => ({ role: "user" as const, content, timestamp: Date.now() });
