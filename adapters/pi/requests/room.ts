import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { trialIn } from "../../../core/session/context.ts";
import { firstKeptIdOf } from "../../../core/keeper/room.ts";
import { onFirstUse } from "../../../core/support/on-first-use.ts";
import type { Draft } from "../../../ports/transcript.ts";
import type { Attached, Guard } from "../attached.ts";
import { toCustomMessage } from "../session/drafts.ts";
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
  const held: Draft[] = [];
  let added: Draft[] = [];

  // This comes after every `context` handler, whatever the order of the extensions, so it sees what a redactor left.
  pi.on(
    "context_with_system",
    guard(async (event, attached, ctx) => {
      const { keeper, compactor, session, host } = attached;
      if (!ctx.signal || ctx.signal.aborted) return undefined;
      host.requests.filtered(event.messages, session);
      if ((await keeper.beforeRequest(held))?.continue === false) return void ctx.abort();

      for (const draft of await keeper.fitContext({ pending: held, signal: ctx.signal })) {
        held.push(draft.kind === "summary" ? { ...draft, firstKeptId: firstKeptIdOf(draft, attached) } : draft);
      }
      added = [];

      let { messages } = event;
      const drafts = [...held, ...trialIn(session.branch())];
      if (drafts.length > 0) {
        hearTurnEnd();
        const { preview } = await previewCode();
        messages = preview(messages, { branch: session.branch(), copied: host.requests.outgoing(), drafts });
      }
      if (keeper.isEnabled() && compactor.doubtsUsage()) messages = messages.map(withoutUsage);
      host.requests.sending(messages, pi.getThinkingLevel());
      if (!ctx.signal?.aborted) keeper.observe({ type: "request-sent" });
      return { messages };
    }),
  );

  pi.on(
    "before_provider_headers",
    guard(({ headers }, { host }) => void host.requests.add({ headers })),
  );

  pi.on(
    "before_provider_request",
    guard(({ payload }, { host, compactor, keeper }, ctx) => {
      if (!host.requests.add({ payload }) || !keeper.isEnabled()) return undefined;
      const free = (): number => compactor.state().budget.window - compactor.room(held).tokens * ESTIMATE_MARGIN;
      return withRoomToAnswer(payload, () => Math.min(Math.max(free(), LEAST_OUTPUT), ctx.model?.maxTokens ?? 0));
    }),
  );

  // Pi writes the summary of a `/compact` itself. The user's words follow it as a message, which starts no turn.
  pi.on(
    "session_compact",
    guard(async ({ reason, fromExtension }, { keeper, compactor }) => {
      const note = reason === "manual" && !fromExtension && keeper.isEnabled() && (await compactor.carryPastHost());
      if (note) pi.sendMessage(toCustomMessage(note), { triggerTurn: false });
    }),
  );

  pi.on(
    "session_before_compact",
    guard(async ({ reason, signal, preparation }, attached, ctx) => {
      // After Esc at the end of a turn, Pi would still compact before it stops.
      if (reason !== "manual" && ctx.signal?.aborted) return { cancel: true };
      // To Pi, Esc during a compaction of its own only cancels that compaction.
      if (reason !== "manual") signal.addEventListener("abort", () => attached.host.abort?.(), { once: true });
      const summary = await attached.keeper.hostCompacting(reason, signal);
      if (typeof summary === "string") return summary === "cancel" ? { cancel: true } : undefined;
      const { text, details } = summary;
      return {
        compaction: {
          summary: text,
          firstKeptEntryId: firstKeptIdOf(summary, attached),
          tokensBefore: preparation.tokensBefore,
          details,
        },
      };
    }),
  );

  return {
    takeHeld: () => held.splice(0),

    grew(message, { host, compactor }) {
      if (message.role === "assistant") host.requests.answered(message);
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
