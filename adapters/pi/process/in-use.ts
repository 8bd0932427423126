import type { ExtensionAPI, ExtensionContext, SessionStartEvent } from "@earendil-works/pi-coding-agent";
import { shellWord } from "../../../core/index.ts";
import { show, showAboveEditor } from "../telling/notices.ts";
import { type ProcessRole, processWide } from "./role.ts";

/**
 * Why this Pi must stay out of the session that it has opened, if it must: `run` is a `pi-stamina run` that holds it.
 * The answer outlasts the run and a `/reload`, since Pi has read the file only once and would go on from a stale entry.
 */
export function whyInUse(
  ctx: ExtensionContext,
  { reason }: SessionStartEvent,
  run?: { pid: number },
): string | undefined {
  const sessionId = ctx.sessionManager.getSessionId();
  const runs = processWide("pi-stamina.in-use.v1", () => new Map<string, number>());
  if (reason !== "reload") runs.delete(sessionId);
  if (run) runs.set(sessionId, run.pid);
  const pid = runs.get(sessionId);
  if (pid === undefined) return undefined;
  const session = `--session ${shellWord(sessionId)}`;
  return [
    `A pi-stamina run (process ${pid}) was at work on this session when you opened it, so nothing is sent to the model from here.`,
    `Follow it with "pi-stamina watch ${session}", and speak to it with "pi-stamina say ${session} MESSAGE".`,
    "To work here, open the session again once the run has ended (/resume), or take a copy (/fork or /clone).",
  ].join(" ");
}

/** Says `why`, and keeps this Pi from making any request in the session. A headless Pi that is given a prompt fails. */
export function stayOut(pi: ExtensionAPI, opened: ExtensionContext, role: ProcessRole, why: string): undefined {
  const tell = (ctx: ExtensionContext, text: string): void => show(ctx, [`pi-stamina: ${text}`], "warning");
  const refuse = (ctx: ExtensionContext): { cancel: true } => {
    tell(ctx, "Not sent: a run was at work on this session when you opened it.");
    return { cancel: true };
  };
  if (opened.mode === "tui") showAboveEditor(opened, "stamina-in-use", [{ level: "warning", text: why }]);
  else tell(opened, why);

  pi.on("input", ({ text, source }, ctx) => {
    refuse(ctx);
    role.concluded({ outcome: "gave-up" });
    if (source === "interactive" && ctx.mode === "tui") ctx.ui.setEditorText(text);
    return { action: "handled" };
  });
  // Pi would save the command after the entry that it read last, which takes the run's later work off the active branch.
  // Only an error keeps it from saving one.
  pi.on("user_bash", () => {
    throw new Error("Not run: a pi-stamina run was at work on this session when you opened it.");
  });
  pi.on("session_shutdown", () => role.release());
  // Another extension can start a turn with no input.
  pi.on("turn_start", (_event, ctx) => ctx.abort());
  pi.on("session_before_compact", (_event, ctx) => refuse(ctx));
  pi.on("session_before_tree", ({ preparation }, ctx) => (preparation.userWantsSummary ? refuse(ctx) : undefined));
}
