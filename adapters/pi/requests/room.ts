import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { firstKeptIdOf, onFirstUse, type Restrictions, restrictionsFor, trialIn } from "../../../core/index.ts";
import type { Draft } from "../../../ports/transcript.ts";
import type { Attached, Guard } from "../attached.ts";
import { addEmptyThinking, restricted, withoutOrphanedItemIds } from "../session/restrictions.ts";
import { listenForCompactions } from "./compactions.ts";
import { type PiMessage, toDraft } from "./outgoing.ts";
import { withRoomToAnswer } from "./payload.ts";

const previewCode = onFirstUse(() => import("./preview.ts"));
/** Our estimate of a request may be this much too low. */
const ESTIMATE_MARGIN = 1.05;
/** A paste may go out although our estimate leaves no room. The provider is to judge that, not a limit of one token. */
const LEAST_OUTPUT = 500;

/** Gets the room that the keeper makes into Pi, which takes entries only when a turn ends. */
export interface HeldRoom {
  /** A message is being added to the context. */
  grew(message: PiMessage, attached: Attached): void;
  /** Hands over the room that was made just before this turn's request, to be appended now. */
  takeHeld(): Draft[];
}

/** `hearTurnEnd` is called in each turn whose end may have entries to append. */
export function listenForRoom(pi: ExtensionAPI, guard: Guard, hearTurnEnd: () => void): HeldRoom {
  let held: Draft[] = [];
  let added: Draft[] = [];
  let restrictions: Restrictions = {};

  /** The messages to send, with all that the keeper has decided for this request. Undefined when none may go out. */
  async function fitted(given: PiMessage[], attached: Attached, signal: AbortSignal): Promise<PiMessage[] | undefined> {
    const { keeper, compactor, session, host } = attached;
    const decision = await keeper.beforeRequest(held, signal);
    if (decision?.continue === false) return undefined;
    held.push(...(decision?.entries ?? []));
    for (const draft of await keeper.fitContext({ pending: held, signal })) {
      held.push(draft.kind === "summary" ? { ...draft, firstKeptId: firstKeptIdOf(draft, attached) } : draft);
    }
    added = [];

    let messages = given;
    const drafts = [...held, ...trialIn(session.branch())];
    if (drafts.length > 0) {
      hearTurnEnd();
      const { preview } = await previewCode();
      messages = preview(messages, { branch: session.branch(), copied: host.requests.pairing().pairs, drafts });
    }
    restrictions = keeper.isEnabled() ? restrictionsFor(attached.journal(), host.model(), Date.now()) : {};
    messages = withoutOrphanedItemIds(restricted(messages, restrictions, () => host.requests.pairing().pairs));
    return keeper.isEnabled() && compactor.doubtsUsage() ? messages.map(withoutUsage) : messages;
  }

  // This comes after every `context` handler, whatever the order of the extensions, so it sees what a redactor left.
  pi.on(
    "context_with_system",
    guard(async (event, attached, ctx) => {
      const { keeper, session, host } = attached;
      const { signal } = ctx;
      if (!signal || signal.aborted) return undefined;
      host.requests.filtered(event.messages, session);
      // If we fail, Pi sends the messages as they were, and that is still the agent's request.
      const messages = await fitted(event.messages, attached, signal).catch((error: unknown) => {
        attached.report("make room for a request", error);
        return event.messages;
      });
      if (!messages) return void ctx.abort();
      host.requests.sending(messages, pi.getThinkingLevel());
      if (!signal.aborted) keeper.observe({ type: "request-sent" });
      return { messages };
    }),
  );

  pi.on(
    "before_provider_headers",
    guard(({ headers }, { host }) => host.requests.addHeaders(headers)),
  );

  pi.on(
    "before_provider_request",
    guard(({ payload }, { host, compactor, keeper }, ctx) => {
      if (restrictions.thinkingOnEveryCall) addEmptyThinking(payload);
      if (!host.requests.isSending()) return undefined;
      const free = (): number => compactor.state().budget.window - compactor.room(held).tokens * ESTIMATE_MARGIN;
      const room = (): number => Math.min(Math.max(free(), LEAST_OUTPUT), ctx.model?.maxTokens ?? 0);
      const raised = keeper.isEnabled()
        ? withRoomToAnswer(payload, ctx.model?.api as string | undefined, room)
        : undefined;
      host.requests.addPayload(raised ?? payload);
      return raised;
    }),
  );

  pi.on(
    "message_start",
    guard((_event, { host }) => host.requests.left()),
  );
  pi.on(
    "cache_warming_decision",
    guard((_event, { host }) => void host.requests.left()),
  );
  listenForCompactions(pi, guard);

  return {
    takeHeld: () => held.splice(0),

    grew(message, { host, compactor }) {
      if (message.role === "assistant") host.requests.answered(message);
      // `pi -p` prints the last message, so a note that this request carried is not appended after a final reply.
      if (message.role === "assistant" && message.stopReason !== "toolUse")
        held = held.filter(({ kind }) => kind !== "note");
      added.push(toDraft(message));
      if (compactor.headroom(added) < 0) hearTurnEnd();
    },
  };
}

/** Pi works out the output limit from the last count of tokens, and a false one would leave no room for a reply. */
function withoutUsage(message: PiMessage): PiMessage {
  if (message.role !== "assistant") return message;
  return { ...message, usage: { ...message.usage, input: 0, output: 0, cacheRead: 0, cacheWrite: 0, totalTokens: 0 } };
}
