import type { AssistantMessage } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext, SessionStartEvent, TurnEndEvent } from "@earendil-works/pi-coding-agent";
import { AUTOMATIC_INPUT, looksAutomatic, USER_INPUT } from "../../../core/index.ts";
import { type Attached, guardWith } from "../attached.ts";
import { fromBoundaryDrafts, toBoundaryDrafts } from "../session/drafts.ts";
import { contentOf, toReply } from "../session/entries.ts";
import { supervisionOf } from "../supervised/state.ts";
import { reportHappenings } from "./happenings.ts";
import { type Inputs, trackInputs } from "./inputs.ts";
import { listenForRoom } from "../requests/room.ts";
import { recordNestedResults } from "./nested-results.ts";
import { listenForStops } from "./stops.ts";

export type AttachSession = (
  event: SessionStartEvent,
  ctx: ExtensionContext,
  inputs: Inputs,
) => Promise<Attached | undefined>;

/** Translates Pi's events for the keeper, and applies what it decides. Returns a way to reach the open session. */
export function listen(pi: ExtensionAPI, attach: AttachSession): () => Attached | undefined {
  let open: Attached | undefined;
  const current = (): Attached | undefined => open;
  const guard = guardWith(current);
  const inputs = trackInputs();

  // For any `turn_end` handler, Pi rebuilds the whole branch three times. So ours is subscribed one turn at a time.
  let unsubscribe: (() => void) | undefined;
  const hearTurnEnd = (): void => void (unsubscribe ??= pi.on("turn_end", guard(turnEnded)));

  async function turnEnded(event: TurnEndEvent, attached: Attached, ctx: ExtensionContext) {
    unsubscribe?.();
    unsubscribe = undefined;
    const held = room.takeHeld();
    const pending = [...held, ...fromBoundaryDrafts(event.entries)];
    let added = await stops.turnEnded(event, pending, attached, ctx);
    if (!added && event.toolResults.length > 0) {
      const decision = await attached.keeper.stepEnded(ctx.signal);
      added = decision?.entries ?? [];
      if (decision?.continue === false) ctx.abort();
      else
        added = [
          ...added,
          ...(await attached.keeper.fitContext({
            pending: [...pending, ...added],
            hostIsNext: true,
            signal: ctx.signal,
          })),
        ];
    }
    return { entries: [...toBoundaryDrafts(held, ctx), ...event.entries, ...toBoundaryDrafts(added ?? [], ctx)] };
  }

  async function detach(): Promise<void> {
    const closing = open;
    open = undefined;
    room.takeHeld();
    await closing?.detach();
  }

  pi.on("session_start", async (event, ctx) => {
    await detach();
    open = await attach(event, ctx, inputs);
  });
  pi.on(
    "session_shutdown",
    guard(async (_event, { keeper }, ctx) => {
      try {
        if (!ctx.isIdle() || stops.wasJustAborted(ctx)) keeper.observe({ type: "interrupted" });
      } finally {
        await detach();
      }
    }),
  );

  pi.on(
    "input",
    guard((event, { keeper, role }, ctx) => {
      // What the user sends with `pi-stamina say` reaches Pi through us, so Pi takes it for an extension's.
      const isSaid = role.orders && supervisionOf(role.orders).isUsersInput;
      inputs.arrived(isSaid ? { ...event, source: "interactive" } : event, ctx.hasPendingMessages());
      if (event.source === "extension") return;
      if (event.streamingBehavior === "followUp") keeper.observe({ type: "queued", text: event.text });
      // A supervisor's prompt comes from nobody who could want a wait cut short.
      else if (role.audience !== "supervised") keeper.observe({ type: "user-input" });
    }),
  );

  const stops = listenForStops(pi, guard, inputs);
  const room = listenForRoom(pi, guard, hearTurnEnd);
  reportHappenings(pi, guard, current);
  recordNestedResults(pi, guard, hearTurnEnd);

  // The wait is sat out here, not where it was decided on: only a turn has a signal, and so an Esc that works.
  pi.on(
    "turn_start",
    guard((_event, { keeper }, ctx) => keeper.beforeTurn(ctx.signal)),
  );

  pi.on(
    "message_end",
    guard(({ message }, attached, ctx) => {
      room.grew(message, attached);
      if (message.role === "user") recordSource(contentOf(message.content).text, inputs, attached);
      if (message.role !== "assistant") return undefined;

      const { keeper } = attached;
      const reply = asItShouldBeSaved(message, attached, ctx);
      keeper.observe({ type: "reply-ended" });
      if (stops.replied(reply, attached, ctx) || keeper.mayWarnAfter(toReply(reply))) hearTurnEnd();
      return reply === message ? undefined : { message: reply };
    }),
  );

  return current;
}

/** Extensions' messages are stored in the user's role too. The usual case, the user's own words, needs no record. */
function recordSource(text: string, inputs: Inputs, { session, role, journal }: Attached): void {
  const source = inputs.stored(text);
  if (source === "extension") session.record(AUTOMATIC_INPUT, { version: 1 });
  // A supervisor sends its own prompts the way it sends the user's. The record of the launch tells them apart.
  else if (source === "user" && looksAutomatic(text) && !(role.orders && journal().launch?.isAutomatic))
    session.record(USER_INPUT, { version: 1 });
}

function asItShouldBeSaved(reply: AssistantMessage, { keeper }: Attached, ctx: ExtensionContext): AssistantMessage {
  if (!ctx.signal?.aborted) return reply;
  // Pi does not send an aborted reply again, but its summariser would read it.
  if (keeper.cut() === "babble") return { ...reply, content: [], stopReason: "aborted" };
  // Some providers report an abort as an error.
  return reply.stopReason === "error" ? { ...reply, stopReason: "aborted" } : reply;
}
