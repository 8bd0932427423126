import { type AssistantMessage, isContextOverflow, isRetryableAssistantError } from "@earendil-works/pi-ai";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Attached } from "../attached.ts";

/** Pi's defaults for `retry`. */
const DEFAULTS = { enabled: true, maxRetries: 3, baseDelayMs: 2000, maxAgentDelayMs: 60_000 };

/** What Pi does by itself about a failed reply. */
export type OwnRecovery = { kind: "retry"; afterMs: number } | { kind: "compact" };

/** Follows Pi's count of its own retries, which it tells no extension. Call it for every reply, in order. */
export function followOwnRetries(
  pi: ExtensionAPI,
): (reply: AssistantMessage, attached: Attached) => OwnRecovery | undefined {
  let retries = 0;
  let hasCompacted = false;
  pi.on("agent_settled", () => void ([retries, hasCompacted] = [0, false]));

  return (reply, { host, compactor }) => {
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
    const { enabled, maxRetries, baseDelayMs, maxAgentDelayMs } = { ...DEFAULTS, ...pi.getSettings().retry };
    retries = enabled && retries < maxRetries && isRetryableAssistantError(reply) ? retries + 1 : 0;
    return retries > 0
      ? { kind: "retry", afterMs: Math.min(baseDelayMs * 2 ** (retries - 1), maxAgentDelayMs) }
      : undefined;
  };
}
