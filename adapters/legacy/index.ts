// What only the users of the four extensions that pi-stamina replaces need. docs/migrating.md describes it.
import { type InheritedSettings, isObject, onFirstUse } from "../../core/index.ts";
import type { Tracker } from "../../ports/tracker.ts";
import type { TrackingPorts } from "./tracking.ts";

/** The key under which pi-compaction-continue shows its switch. Custom footers pick it out by this name. */
export const FOOTER_KEY = "compaction-continue";
/** Old names of commands, and the command that each stands for. */
export const COMMAND_ALIASES = { "ralph-compact-watchdog": "compaction-continue" };

const trackingModule = onFirstUse(() => import("./tracking.ts"));

/** Most sessions have nothing to track, so the code and the files are read at the first event. */
export function legacyTracker(ports: TrackingPorts): Tracker {
  let opening: Promise<Tracker> | undefined;
  const opened = (): Promise<Tracker> => (opening ??= trackingModule().then(({ openTracking }) => openTracking(ports)));
  return {
    track: async (kind, fields) => (await opened()).track(kind, fields),
    state: async () => (await opened()).state(),
  };
}

/** The settings of pi-auto-compact, whose token limit applies only where the percentage is 0. */
export function autoCompactSettings(agentDir: string): InheritedSettings {
  return {
    path: `${agentDir}/auto-compact-settings.json`,
    translate(old, user) {
      const hasOwnThreshold = isObject(user.compaction) && "thresholdPercent" in user.compaction;
      const compaction = {
        thresholdPercent: old.autoCompactPercent || undefined,
        thresholdTokens: (old.autoCompactPercent === 0 && !hasOwnThreshold && old.autoCompactTokenLimit) || undefined,
        keepRecentPercent: old.keepRecentPercent,
        strategy: old.strategy,
        debug: old.debug,
      };
      return { compaction: Object.fromEntries(Object.entries(compaction).filter(([, value]) => value !== undefined)) };
    },
  };
}
