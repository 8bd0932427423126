import type {
  BoundaryResult,
  ContextEvent,
  ContextEventResult,
  ExtensionContext,
  TurnEndEvent,
} from "@earendil-works/pi-coding-agent";
import type { Stamina } from "../../core/stamina.ts";
import type { SessionStore } from "../../ports/session-store.ts";
import type { Draft } from "../../ports/transcript.ts";
import { firstKeptIdOf, fromBoundaryDrafts, toBoundaryDrafts } from "./drafts.ts";
import { preview } from "./preview.ts";

type Parts = Pick<Stamina, "keeper" | "compactor"> & { session: SessionStore };

/** Gets the room that the keeper makes into Pi, which takes entries only when a turn ends. */
export interface RoomMaker {
  beforeRequest(event: ContextEvent, parts: Parts, ctx: ExtensionContext): Promise<ContextEventResult | undefined>;
  /** A message is being added to the context. */
  grew(message: object): void;
  turnEnded(event: TurnEndEvent, parts: Parts, ctx: ExtensionContext): Promise<BoundaryResult>;
  reset(): void;
}

/**
 * For any `turn_end` handler, Pi rebuilds the whole branch three times a turn. So `subscribe` is called only for turns
 * that may need room, and what it returns ends the subscription.
 */
export function createRoomMaker(subscribe: () => () => void): RoomMaker {
  /** Room that was made just before a request. It goes into the session when that turn ends. */
  let held: Draft[] = [];
  let headroom = 0;
  let unsubscribe: (() => void) | undefined;

  function watchTurnEnd(isNeeded: boolean): void {
    if (!isNeeded) unsubscribe?.();
    unsubscribe = isNeeded ? (unsubscribe ?? subscribe()) : undefined;
  }

  return {
    async beforeRequest(event, { keeper, compactor, session }, ctx) {
      for (const draft of await keeper.fitContext({ pending: held, signal: ctx.signal })) {
        held.push(draft.kind === "summary" ? { ...draft, firstKeptId: firstKeptIdOf(draft, session) } : draft);
      }
      headroom = compactor.headroom();
      watchTurnEnd(held.length > 0);
      return held.length > 0 ? { messages: preview(event.messages, held, ctx) } : undefined;
    },

    // A character is seldom more than a token. Where it is, the check before the next request still makes the room.
    grew(message) {
      headroom -= JSON.stringify(message).length;
      if (headroom < 0) watchTurnEnd(true);
    },

    async turnEnded(event, { keeper }, ctx) {
      const earlier = held.splice(0);
      const pending = [...earlier, ...fromBoundaryDrafts(event.entries)];
      const goesOn = event.toolResults.length > 0 && !ctx.signal?.aborted;
      const made = goesOn ? await keeper.fitContext({ pending, hostIsNext: true, signal: ctx.signal }) : [];
      return { entries: [...toBoundaryDrafts(earlier), ...event.entries, ...toBoundaryDrafts(made)] };
    },

    reset: () => void (held = []),
  };
}
