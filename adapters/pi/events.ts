import type { ExtensionAPI, ExtensionContext, SessionStartEvent } from "@earendil-works/pi-coding-agent";
import { AUTOMATIC_INPUT } from "../../core/authorship.ts";
import type { ReportFailure } from "../../core/failures.ts";
import type { SettingsStore } from "../../core/settings/store.ts";
import type { Stamina } from "../../core/stamina.ts";
import type { LlmHost } from "../../ports/llm-host.ts";
import type { SessionStore } from "../../ports/session-store.ts";
import { firstKeptIdOf, toBoundaryDrafts } from "./drafts.ts";
import { contentOf } from "./entries.ts";
import { trackInputSources } from "./inputs.ts";
import type { ProcessRole } from "./process-role.ts";
import { createRoomMaker, type RoomMaker } from "./room.ts";

/** Everything that belongs to the session which Pi has open. */
export interface Attached extends Stamina {
  session: SessionStore;
  host: LlmHost;
  settings: SettingsStore;
  role: ProcessRole;
  report: ReportFailure;
  detach(): Promise<void>;
}

export type Attach = (event: SessionStartEvent, ctx: ExtensionContext) => Promise<Attached>;

/**
 * Translates Pi's events for the keeper, and applies what it decides. There is one handler for each event, since Pi
 * rebuilds its preview of the context after every boundary handler. Returns a way to reach the open session.
 */
export function listen(pi: ExtensionAPI, attach: Attach): () => Attached | undefined {
  const inputs = trackInputSources();
  let open: Attached | undefined;
  const room: RoomMaker = createRoomMaker(() =>
    pi.on(
      "turn_end",
      handler((event, attached, ctx) => room.turnEnded(event, attached, ctx)),
    ),
  );

  /** A failure of ours is reported once, and Pi carries on as it would alone. */
  function handler<Event extends { type: string }, Result>(
    handle: (event: Event, attached: Attached, ctx: ExtensionContext) => Result | Promise<Result>,
  ): (event: Event, ctx: ExtensionContext) => Promise<Result | undefined> {
    return async (event, ctx) => {
      const attached = open;
      try {
        return attached && (await handle(event, attached, ctx));
      } catch (error) {
        attached?.report(`handle ${event.type}`, error);
        return undefined;
      }
    };
  }

  async function detach(): Promise<void> {
    const closing = open;
    open = undefined;
    room.reset();
    await closing?.detach();
  }

  pi.on("session_start", async (event, ctx) => {
    await detach();
    open = await attach(event, ctx);
  });
  pi.on("session_shutdown", handler(detach));

  pi.on(
    "input",
    handler((event, { keeper }) => {
      inputs.arrived(event);
      if (event.source !== "extension") keeper.observe({ type: "user-input" });
    }),
  );
  pi.on(
    "model_select",
    handler((_event, { keeper }) => keeper.observe({ type: "model-selected" })),
  );
  pi.on(
    "ui_prompt_start",
    handler((_event, { keeper }) => keeper.observe({ type: "dialog-opened" })),
  );
  pi.on(
    "ui_prompt_end",
    handler((_event, { keeper }) => keeper.observe({ type: "dialog-closed" })),
  );
  pi.on(
    "after_provider_response",
    handler(({ status, headers }, { keeper }) => keeper.observe({ type: "response", status, headers })),
  );
  pi.on("message_update", () => open?.keeper.observe({ type: "content" }));

  // A session that is disposed of aborts its run and sends no further event.
  pi.on(
    "agent_start",
    handler((_event, { keeper }, ctx) => {
      ctx.signal?.addEventListener("abort", () => keeper.observe({ type: "reply-ended" }));
    }),
  );

  // The wait is sat out here, not where it was decided on: only a turn has a signal, and so an Esc that works.
  pi.on(
    "turn_start",
    handler((_event, { keeper }, ctx) => keeper.beforeTurn(ctx.signal)),
  );

  pi.on(
    "context",
    handler(async (event, attached, ctx) => {
      if (!ctx.signal || ctx.signal.aborted) return undefined;
      const changed = await room.beforeRequest(event, attached, ctx);
      if (!ctx.signal?.aborted) attached.keeper.observe({ type: "request-sent" });
      return changed;
    }),
  );

  pi.on(
    "message_end",
    handler(({ message }, { keeper, session }) => {
      room.grew(message);
      if (message.role === "assistant") keeper.observe({ type: "reply-ended" });
      if (message.role === "user" && inputs.isAutomatic(contentOf(message.content).text))
        session.record(AUTOMATIC_INPUT, { version: 1 });
      return undefined;
    }),
  );

  pi.on(
    "tool_call",
    handler((event, { keeper }) => {
      const timeout = event.toolName === "bash" ? keeper.commandTimeoutSeconds() : undefined;
      if (timeout !== undefined) (event.input as { timeout?: number }).timeout ??= timeout;
      return undefined;
    }),
  );

  pi.on(
    "session_before_compact",
    handler(async ({ reason, signal, preparation }, { keeper, session }) => {
      const summary = await keeper.hostCompacting(reason, signal);
      if (typeof summary === "string") return summary === "cancel" ? { cancel: true } : undefined;
      const { tokensBefore } = preparation;
      return {
        compaction: {
          summary: summary.text,
          firstKeptEntryId: firstKeptIdOf(summary, session),
          tokensBefore,
          details: summary.details,
        },
      };
    }),
  );
  pi.on(
    "session_compact",
    handler(({ reason }, { keeper }) => keeper.observe({ type: "host-compacted", cause: reason })),
  );

  pi.on(
    "agent_before_settle",
    handler(async (event, { keeper, role }) => {
      // An abort is judged once the run has settled.
      if (event.outcome === "aborted") return undefined;
      const decision = await keeper.stopped({ continuing: event.continue || event.context.pendingMessages.length > 0 });
      role.concluded(decision);
      return decision.continue
        ? { entries: [...event.entries, ...toBoundaryDrafts(decision.entries)], continue: true }
        : undefined;
    }),
  );

  pi.on(
    "agent_settled",
    handler(async ({ aborted }, attached) => {
      const { keeper, role } = attached;
      inputs.clear();
      const decision = aborted ? await keeper.stopped({ aborted }) : undefined;
      if (decision) role.concluded(decision);
      // An aborted run has no boundary left to continue from, so the retry of a silent stream is a new run.
      const [retry] = toBoundaryDrafts(decision?.entries ?? []);
      if (retry?.type === "custom_message") pi.sendMessage(retry, { triggerTurn: true });
      else keeper.observe({ type: "idle" });
    }),
  );

  return () => open;
}
