import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { duration, timeoutSeconds } from "../../../core/index.ts";
import type { Attached } from "../attached.ts";
import { SHELL_TOOLS } from "../profile.ts";
import type { Supervision } from "./state.ts";

/** Pi sends no event while it counts down to a retry, or writes a summary of its own. */
const RETRY_MS = 5 * 60_000;
const COMPACTION_MS = 30 * 60_000;
/** However short the tools' timeout is set, Pi needs a moment between its steps. */
const LEAST_SILENCE_MS = 2000;

/** Called regularly, with the time since the last call. Says why Pi is stuck, once it is. */
export type SilenceCheck = (attached: Attached, elapsedMs: number) => string | undefined;

/**
 * Pi awaits every extension's handler with no time limit, so one that never returns holds the run for ever. This counts
 * the time in which nothing is under way that could explain the quiet. What is under way has a timeout of its own.
 */
export function watchForSilence(pi: ExtensionAPI, state: Supervision): SilenceCheck {
  const openTools = new Map<string, { isShell: boolean; ageMs: number }>();
  let request: { signal?: AbortSignal } | undefined;
  let dialogs = 0;
  let quietMs = 0;

  /** `excusedMs` of quiet are to be expected from here on. */
  function heard(excusedMs = 0): void {
    quietMs = -excusedMs;
    request = undefined;
  }

  pi.on("turn_start", () => heard());
  pi.on("before_provider_request", (_event, { signal }) => void (request = { signal }));
  pi.on("message_start", ({ message }, { signal }) =>
    message.role === "assistant" ? void (request = { signal }) : heard(),
  );
  pi.on("message_end", ({ message }) =>
    heard(message.role === "assistant" && message.stopReason === "error" ? RETRY_MS : 0),
  );
  pi.on("session_before_compact", () => heard(COMPACTION_MS));
  pi.on("session_compact", () => heard());
  pi.on("agent_settled", () => (openTools.clear(), heard()));
  pi.on("ui_prompt_start", () => void dialogs++);
  pi.on("ui_prompt_end", () => void dialogs--);
  pi.on("tool_execution_start", ({ toolCallId, toolName }) => {
    openTools.set(toolCallId, { isShell: SHELL_TOOLS.includes(toolName), ageMs: 0 });
    heard();
  });
  pi.on("tool_execution_end", ({ toolCallId }) => (openTools.delete(toolCallId), heard()));

  /** The keeper times every tool but the shell, whose own timeout does not cover the handlers before and after it. */
  function isToolAtWork({ keeper }: Attached): boolean {
    return [...openTools].some(([id, { isShell, ageMs }]) => {
      const call = state.calls.get(id);
      if (!isShell || call?.mark) return !call?.hasExited || !isShell;
      return ageMs < Number(call?.input.timeout ?? keeper.commandTimeoutSeconds() ?? Infinity) * 1000;
    });
  }

  return (attached, elapsedMs) => {
    for (const tool of openTools.values()) tool.ageMs += elapsedMs;
    // The keeper aborts a silent stream. If the request is still open after that, a handler holds it.
    const isRequesting = request !== undefined && !request.signal?.aborted;
    const waitsForOwnWork = attached.journal().ending?.outcome === "waiting" && state.isIdle?.();
    const isBusy =
      isRequesting || dialogs > 0 || attached.handlersAtWork > 0 || waitsForOwnWork || isToolAtWork(attached);
    quietMs = isBusy ? Math.min(quietMs, 0) : quietMs + elapsedMs;

    const seconds = timeoutSeconds(attached.settings.current().watchdog.toolTimeoutSeconds, "supervised") ?? Infinity;
    const limitMs = Math.max(seconds * 1000, LEAST_SILENCE_MS);
    if (quietMs < limitMs || !attached.keeper.isEnabled()) return undefined;
    return `nothing had happened for ${duration(limitMs)} (watchdog.toolTimeoutSeconds), so an extension's handler may hang`;
  };
}
