import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { trialIn } from "../../core/context.ts";
import { firstKeptIdOf } from "../../core/keeper/room.ts";
import type { Draft } from "../../ports/transcript.ts";
import type { Guard } from "./attached.ts";

/** Gets the room that the keeper makes into Pi, which takes entries only when a turn ends. */
export interface Room {
  /** A message is being added to the context. */
  grew(message: object): void;
  /** Hands over the room that was made just before this turn's request, to be appended now. */
  takeHeld(): Draft[];
}

/** `hearTurnEnd` is called in each turn whose end may have entries to append. */
export function listenForRoom(pi: ExtensionAPI, guard: Guard, hearTurnEnd: () => void): Room {
  const held: Draft[] = [];
  let headroom = 0;

  pi.on(
    "context",
    guard(async (event, attached, ctx) => {
      const { keeper, compactor, session } = attached;
      if (!ctx.signal || ctx.signal.aborted) return undefined;
      if ((await keeper.beforeRequest(held))?.continue === false) return void ctx.abort();

      for (const draft of await keeper.fitContext({ pending: held, signal: ctx.signal })) {
        held.push(draft.kind === "summary" ? { ...draft, firstKeptId: firstKeptIdOf(draft, attached) } : draft);
      }
      headroom = compactor.headroom();
      if (!ctx.signal?.aborted) keeper.observe({ type: "request-sent" });

      const changes = [...held, ...trialIn(session.branch())];
      if (changes.length === 0) return undefined;
      hearTurnEnd();
      const { preview } = await import("./preview.ts");
      return { messages: preview(event.messages, changes, ctx) };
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

    // A character is seldom more than a token. Where it is, the check before the next request still makes the room.
    grew(message) {
      headroom -= JSON.stringify(message).length;
      if (headroom < 0) hearTurnEnd();
    },
  };
}
