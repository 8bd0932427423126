import {
  type AssistantMessage,
  isContextOverflow,
  isRetryableAssistantError,
  retryDelayMs,
} from "@earendil-works/pi-ai";
import { type ExtensionAPI, SettingsManager } from "@earendil-works/pi-coding-agent";
import type { Attached } from "../attached.ts";

/** A timer may fire this much early. */
const TIMER_SLACK_MS = 20;

/** What Pi does by itself about a failed reply. */
export type OwnRecovery = { kind: "retry"; afterMs: number } | { kind: "compact" };

/** Follows Pi's count of its own retries, which it tells no extension. Call the result for every reply, in order. */
export function followOwnRetries(
  pi: ExtensionAPI,
): (reply: AssistantMessage, attached: Attached) => OwnRecovery | undefined {
  let retries = 0;
  let hasCompacted = false;
  let latest: OwnRecovery | undefined;
  pi.on("agent_settled", () => void ([retries, hasCompacted, latest] = [0, false, undefined]));
  abortEarlyRetry(pi, () => (latest?.kind === "retry" ? latest.afterMs : 0));

  function recoveryFrom(reply: AssistantMessage, { host, compactor }: Attached): OwnRecovery | undefined {
    if (reply.stopReason !== "error") {
      [retries, hasCompacted] = [0, false];
      return undefined;
    }
    const model = host.model();
    if (isContextOverflow(reply, model.window)) {
      retries = 0;
      // A router learns of a failure only from Pi's own recovery, and another compactor gets its turn only there.
      const isPisToTry =
        !hasCompacted && host.ownCompaction?.().enabled && (model.isRouter || compactor.state().standingDown);
      hasCompacted = true;
      return isPisToTry ? { kind: "compact" } : undefined;
    }
    // The manager fills in Pi's defaults.
    const policy = SettingsManager.inMemory({ retry: pi.getSettings().retry }).getRetrySettings();
    retries = policy.enabled && retries < policy.maxRetries && isRetryableAssistantError(reply) ? retries + 1 : 0;
    return retries > 0 ? { kind: "retry", afterMs: retryDelayMs(policy, retries) } : undefined;
  }

  return (reply, attached) => (latest = recoveryFrom(reply, attached));
}

/**
 * With a message queued, Esc in Pi's countdown does not end the run: it makes Pi retry at once. The only sign is a turn
 * that starts before the delay is over. The delay is measured on the monotonic clock, as the wall clock may be set back.
 */
function abortEarlyRetry(pi: ExtensionAPI, delayMs: () => number): void {
  let dueAt = 0;
  pi.on("agent_end", (_event, ctx) => void (dueAt = ctx.hasUI ? performance.now() + delayMs() : 0));
  pi.on("agent_before_settle", () => void (dueAt = 0));
  pi.on("agent_settled", () => void (dueAt = 0));
  pi.on("turn_start", (_event, ctx) => {
    if (performance.now() < dueAt - TIMER_SLACK_MS) ctx.abort();
    dueAt = 0;
  });
}
