import type { AssistantMessage } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { SessionStore } from "../../../ports/session-store.ts";
import { type Copied, hasFailed, pairWithCopies, type PiMessage } from "./outgoing.ts";
import { conversationIn, textLength } from "./payload.ts";

export type PiHeaders = Record<string, string | null>;

/** A request of the agent's, as every extension left it. */
export interface AgentRequest {
  messages: readonly PiMessage[];
  /** The selected model, which may be a router. */
  selected: ExtensionContext["model"];
  thinking: string;
  headers?: PiHeaders;
  /** The body, in the provider's own form. */
  payload?: unknown;
}

export type PassedRequest = AgentRequest & { reply: AssistantMessage };

/** Remembers the agent's requests, so that side requests can be like them. It copies nothing, and pairs only when asked. */
export interface AgentRequests {
  /** The `context` handlers have run, and these are the messages that they left. */
  filtered(messages: readonly PiMessage[], session: SessionStore): void;
  sending(messages: readonly PiMessage[], thinking: string): void;
  /** Adds to the request that is going out. Returns false if there is none: Pi's cache warmer sends requests too. */
  add(part: Pick<AgentRequest, "headers"> | Pick<AgentRequest, "payload">): boolean;
  answered(reply: AssistantMessage): void;

  outgoing(): readonly Copied[];
  /** The request that the branch's latest good reply answered, if it can be sent again. */
  lastPassed(): PassedRequest | undefined;
  /** The latest request whose body we saw, whether or not it passed. */
  lastSent(): AgentRequest | undefined;
  /** By how many characters the body of the last request that passed was longer than the one before. */
  growth(): number | undefined;
  /** The headers of the latest request, if that went to the provider which is selected now. */
  headers(): PiHeaders | undefined;
}

export function followAgentRequests(ctx: ExtensionContext): AgentRequests {
  let pair = (): readonly Copied[] => [];
  let paired: readonly Copied[] | undefined;
  let inFlight: AgentRequest | undefined;
  let withHeaders: AgentRequest | undefined;
  let withPayload: AgentRequest | undefined;
  let passed: PassedRequest | undefined;
  let payloadBefore: unknown;

  function latestGoodReply(): PiMessage | undefined {
    const manager = ctx.sessionManager;
    for (let entry = manager.getLeafEntry(); entry; entry = manager.getEntry(entry.parentId ?? ""))
      if (entry.type === "message" && entry.message.role === "assistant" && !hasFailed(entry.message))
        return entry.message;
    return undefined;
  }

  return {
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
    sending: (messages, thinking) => void (inFlight = { messages, thinking, selected: ctx.model }),

    add(part) {
      if (!inFlight) return false;
      Object.assign(inFlight, part);
      if ("headers" in part) withHeaders = inFlight;
      else withPayload = inFlight;
      return true;
    },

    answered(reply) {
      if (!hasFailed(reply)) {
        payloadBefore = passed?.payload;
        passed = inFlight && { ...inFlight, reply };
      }
      inFlight = undefined;
    },

    outgoing: () => (paired ??= pair()),
    lastSent: () => withPayload,
    growth: () =>
      passed?.payload && payloadBefore ? textLength(passed.payload) - textLength(payloadBefore) : undefined,
    headers: () => (withHeaders?.selected?.provider === ctx.model?.provider ? withHeaders?.headers : undefined),

    lastPassed() {
      const isSameModel = passed?.selected?.provider === ctx.model?.provider && passed?.selected?.id === ctx.model?.id;
      const isLatest = passed && latestGoodReply()?.timestamp === passed.reply.timestamp;
      return isSameModel && isLatest && conversationIn(passed?.payload) ? passed : undefined;
    },
  };
}
