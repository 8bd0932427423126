import type { Api, Model } from "@earendil-works/pi-ai";
import type { AssistantMessage } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { SessionStore } from "../../../ports/session-store.ts";
import { type HttpBody, tapHttpBodies } from "./http-tap.ts";
import { hasFailed, type Pairing, pairWithCopies, type PiMessage } from "./outgoing.ts";
import { textLength } from "./payload.ts";
import { continuesAnother, type SentBody, sentBodyOf } from "./sent-body.ts";
import { formatOf } from "./wire-formats.ts";

export type PiHeaders = Record<string, string | null>;

/** A request of the agent's, as every extension left it. */
export interface AgentRequest {
  messages: readonly PiMessage[];
  /** The selected model, which may be a router. */
  selected: Model<Api> | undefined;
  thinking: string;
  headers?: PiHeaders;
  /** The body, in the provider's own form, as our handler left it. */
  payload?: unknown;
  /** What `tapHttpBodies` saw of this request, after what it saw of each that this one continues. */
  tapped: HttpBody[][];
  /** For an outside agent, whose prompt has only what is new: all that a body with the whole conversation would hold. */
  wholeBody?: () => unknown;
  /** Set once the request has ended, well or not. */
  reply?: AssistantMessage;
}

export type PassedRequest = AgentRequest & { reply: AssistantMessage };

/** Remembers the agent's requests, so that side requests can be like them. It copies nothing, and reads only when asked. */
export interface AgentRequests {
  /** The `context` handlers have run, and these are the messages that they left. */
  filtered(messages: readonly PiMessage[], session: SessionStore): void;
  sending(messages: readonly PiMessage[], thinking: string): void;
  /** Whether the headers and bodies that Pi shows now are those of the agent's request, and not of its cache warmer. */
  isSending(): boolean;
  /** Whether Pi has yet to hand the agent's request to the provider, and does so next. */
  awaitsProvider(): boolean;
  addHeaders(headers: PiHeaders): void;
  addPayload(payload: unknown): void;
  addWholeBody(read: () => unknown): void;
  /** The body has gone out: the reply has begun, or Pi's cache warmer is about to send a request of its own. */
  left(): void;
  answered(reply: AssistantMessage): void;

  pairing(): Pairing;
  /** The request that the branch's latest good reply answered, if the same model is still selected. */
  lastPassed(): PassedRequest | undefined;
  /** The latest request whose body has gone out, whether or not it passed. */
  lastSent(): AgentRequest | undefined;
  /** By how many characters the body of the last request that passed was longer than the one before. */
  growth(): number | undefined;
  /** The headers of the latest request, if that went to the provider which is selected now. */
  headers(): PiHeaders | undefined;
}

export function followAgentRequests(ctx: ExtensionContext): AgentRequests {
  let pair = (): Pairing => ({ pairs: [], added: [] });
  let paired: Pairing | undefined;
  let inFlight: AgentRequest | undefined;
  let stopTap: (() => HttpBody[]) | undefined;
  let withHeaders: AgentRequest | undefined;
  let sent: AgentRequest | undefined;
  let passed: PassedRequest | undefined;
  let passedBefore: PassedRequest | undefined;
  const isSending = (): boolean => inFlight !== undefined && inFlight !== sent;

  function latestGoodReply(): PiMessage | undefined {
    const manager = ctx.sessionManager;
    for (let entry = manager.getLeafEntry(); entry; entry = manager.getEntry(entry.parentId ?? ""))
      if (entry.type === "message" && entry.message.role === "assistant" && !hasFailed(entry.message))
        return entry.message;
    return undefined;
  }

  function left(): void {
    const bodies = stopTap?.();
    stopTap = undefined;
    if (!bodies || !inFlight) return;
    inFlight.tapped = [...(bodies.some(continuesAnother) ? (passed?.tapped ?? [[]]) : []), bodies];
    sent = inFlight;
  }

  return {
    left,
    isSending,
    awaitsProvider: () => inFlight !== undefined && inFlight === withHeaders && inFlight.payload === undefined,

    filtered(messages, session) {
      const leafId = ctx.sessionManager.getLeafId();
      paired = undefined;
      pair = () => {
        const branch = session.branch();
        const length = branch.findLastIndex(({ id }) => id === leafId) + 1;
        return pairWithCopies(
          length === branch.length ? branch : branch.slice(0, length),
          messages,
          ctx.sessionManager,
        );
      };
    },

    sending: (messages, thinking) => void (inFlight = { messages, thinking, selected: ctx.model, tapped: [] }),

    addHeaders(headers) {
      if (inFlight && isSending()) withHeaders = Object.assign(inFlight, { headers });
    },

    addPayload(payload) {
      if (!inFlight || !isSending()) return;
      inFlight.payload = payload;
      stopTap ??= tapHttpBodies(ctx.signal);
    },

    addWholeBody(read) {
      if (inFlight) inFlight.wholeBody = read;
    },

    answered(reply) {
      left();
      const ended = inFlight && Object.assign(inFlight, { reply });
      if (!hasFailed(reply)) [passedBefore, passed] = [passed, ended];
      inFlight = undefined;
    },

    pairing: () => (paired ??= pair()),
    lastSent: () => sent,
    headers: () => (withHeaders?.selected?.provider === ctx.model?.provider ? withHeaders?.headers : undefined),

    growth() {
      if (!passed?.payload || !passedBefore?.payload) return undefined;
      const lengthOf = (request: AgentRequest): number => textLength(bodiesOf(request));
      return lengthOf(passed) - lengthOf(passedBefore);
    },

    lastPassed() {
      const isSameModel = passed?.selected?.provider === ctx.model?.provider && passed?.selected?.id === ctx.model?.id;
      return isSameModel && passed && latestGoodReply()?.timestamp === passed.reply.timestamp ? passed : undefined;
    },
  };
}

const sentBodies = new WeakMap<AgentRequest, SentBody>();

/** What really went out for a request. This parses its body, once. */
export function sentBody(request: AgentRequest): SentBody {
  const { payload, tapped, reply, selected } = request;
  const body = sentBodies.get(request) ?? sentBodyOf(payload, tapped, formatOf(reply?.api ?? selected?.api, payload));
  if (reply) sentBodies.set(request, body);
  return body;
}

/** The bodies that went out for a request, or the one that we saw last where those are not known. */
export function bodiesOf(request: AgentRequest): unknown[] {
  const { seen } = sentBody(request);
  return seen.length > 0 ? seen : [request.wholeBody?.() ?? request.payload];
}
