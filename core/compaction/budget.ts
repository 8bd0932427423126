import type { Settings } from "../settings/schema.ts";

const REPLY_ROOM = 6144;
const MOST_FOR_REQUESTS = 20_000;
const MOST_FOR_LISTS = 3000;
/** A threshold that leaves less than this for the conversation would compact on every turn. */
const LEAST_WORKING_SPACE = 8000;

/** How a window is shared out, in tokens. */
export interface Budget {
  window: number;
  /** The largest request that leaves room for a reply. */
  ceiling: number;
  /** Compact here. */
  threshold: number;
  /** Kept word for word. The background summary starts this far below the threshold. */
  recent: number;
  /** The parts of a summary: the account of the work, the user's requests, the lists, the opening exchange. */
  narrative: number;
  requests: number;
  lists: number;
  opening: number;
}

export interface Limits {
  window: number;
  /** A lower ceiling, after a rejection that the window does not explain. */
  squeezedTo: number;
  /** Where the host would compact by itself. */
  hostThreshold: number;
  /** What every request carries: the system prompt and the tools. */
  fixed: number;
}

export function budgetFor(
  { window, squeezedTo, hostThreshold, fixed }: Limits,
  settings: Settings["compaction"],
): Budget {
  const ceiling = Math.min(window - Math.min(REPLY_ROOM, window / 4), squeezedTo);
  const wanted = Math.min(
    (window * settings.thresholdPercent) / 100,
    settings.thresholdTokens ?? Infinity,
    hostThreshold,
  );
  const least = fixed + Math.min(LEAST_WORKING_SPACE, (ceiling - fixed) * 0.75);
  const threshold = Math.floor(Math.min(ceiling, Math.max(wanted, least)));

  // On a small window the shares scale down together, so that a compaction always leaves room to work in.
  const share = (part: number, ...caps: number[]): number =>
    Math.floor(Math.min(Math.max(0, threshold - fixed) * part, ...caps));
  const recent = settings.strategy === "summarize-all" ? 0 : share(0.35, (window * settings.keepRecentPercent) / 100);
  return {
    window,
    ceiling,
    threshold,
    recent,
    narrative: share(0.3, threshold / 4),
    requests: share(0.25, window / 10, MOST_FOR_REQUESTS),
    lists: share(0.06, MOST_FOR_LISTS),
    opening: settings.strategy === "keep-bookends" ? share(0.12, recent / 2) : 0,
  };
}
