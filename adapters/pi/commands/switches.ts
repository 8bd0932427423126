import type { Keeper } from "../../../core/index.ts";
import { processWide } from "../process/role.ts";

/** What the user has set with `/until` and `/stamina off`. */
interface Switches {
  check: string | undefined;
  isEnabled: boolean;
}

/**
 * Gives a keeper the switches that its session had when it was last closed in this process, as by `/reload`. Returns
 * what to call as it closes. They are never saved in the session, since no command may be taken from a file.
 */
export function keepSwitches(sessionId: string, keeper: Keeper): () => void {
  // A reload may load our modules anew, so only a global outlasts it.
  const bySession = processWide("pi-stamina.switches.v1", () => new Map<string, Switches>());
  const kept = bySession.get(sessionId);
  bySession.delete(sessionId);
  if (kept) keeper.setEnabled(kept.isEnabled);
  if (kept?.check) {
    // What the user says next may be an order to stop the task, rather than its start.
    const { turns, outcome } = keeper.report();
    keeper.setCheck(kept.check, { hasBegun: turns > 0 && outcome !== "finished" });
  }

  return () => {
    const switches = { check: keeper.check(), isEnabled: keeper.isEnabled() };
    if (switches.check || !switches.isEnabled) bySession.set(sessionId, switches);
  };
}
