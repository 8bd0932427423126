import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { oneLine, QUEUED, type ReadJournal } from "../../../core/index.ts";
import type { LlmHost } from "../../../ports/llm-host.ts";
import type { SessionStore } from "../../../ports/session-store.ts";
import { processWide } from "../process/role.ts";
import { showAboveEditor } from "./notices.ts";

const WIDGET = "stamina-held";
const SHOWN_CHARS = 300;

/** What the user queued for after a task that has stopped unfinished, as on a question. */
export interface HeldMessages {
  /** Ends the run so that Pi does not send them, and tells the user where they are. */
  abortAndHold(ctx: ExtensionContext): void;
}

/**
 * On an abort the TUI moves queued messages to the editor, where the answer that the user types next would be sent as
 * one message with them. So they are taken out again and shown above it. They go back once a later run has finished or
 * the user has ended one with Esc, and are never sent without the user's Enter.
 */
export function holdMessages(
  pi: ExtensionAPI,
  opened: ExtensionContext,
  { host, session, journal }: { host: LlmHost; session: SessionStore; journal: ReadJournal },
): HeldMessages {
  // A reload may load our modules anew, so only a global outlasts it.
  const heldBySession = processWide("pi-stamina.held.v1", () => new Map<string, string>());
  const warn = (text: string): void => host.notify({ level: "warning", text });

  function showHeld(ctx: ExtensionContext): void {
    const held = heldBySession.get(session.id);
    if (held === undefined) return;
    const text = `This goes back to the editor once the task is finished: ${oneLine(held, SHOWN_CHARS)}`;
    showAboveEditor(ctx, WIDGET, [{ level: "info", text }]);
  }

  function giveBack(ctx: ExtensionContext): void {
    const held = heldBySession.get(session.id);
    const outcome = journal().ending?.outcome;
    const isDue = outcome === "finished" || outcome === "stopped";
    if (held === undefined || !isDue || ctx.ui.getEditorText().trim()) return;
    heldBySession.delete(session.id);
    ctx.ui.setWidget(WIDGET, undefined);
    ctx.ui.setEditorText(held);
    host.notify({ level: "info", text: "The message that you had queued is back in the editor. Enter sends it." });
  }

  /** The user's answer took it off the session's list of unsent messages, from which the next opening offers it. */
  function keepPastClosing(): void {
    const text = heldBySession.get(session.id);
    heldBySession.delete(session.id);
    if (text !== undefined && journal().queued.length === 0) session.record(QUEUED, { version: 1, text });
  }

  if (opened.mode === "tui") {
    pi.on("session_shutdown", ({ reason }) => (reason === "reload" ? undefined : keepPastClosing()));
    showHeld(opened);
    pi.on("agent_settled", (_event, ctx) => giveBack(ctx));
  }

  return {
    abortAndHold(ctx) {
      const notSent = "Your queued message was not sent, as the task is not finished.";
      if (ctx.mode !== "tui") {
        warn(`${notSent} It stays queued.`);
        return ctx.abort();
      }
      warn(notSent);
      const draft = ctx.ui.getEditorText();
      ctx.ui.setEditorText("");
      ctx.abort();
      const queued = ctx.ui.getEditorText();
      ctx.ui.setEditorText(draft);
      if (queued) heldBySession.set(session.id, [heldBySession.get(session.id), queued].filter(Boolean).join("\n\n"));
      showHeld(ctx);
    },
  };
}
