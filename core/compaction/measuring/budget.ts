import { defaultSettings, type Settings } from "../../settings/schema.ts";

const REPLY_ROOM = 6144;
const MOST_FOR_REQUESTS = 20_000;
const MOST_FOR_SKILLS = 10_000;
const MOST_FOR_LISTS = 3000;
/** A threshold that leaves less than this for the conversation would compact on every turn. */
const LEAST_WORKING_SPACE = 8000;

/** Above this window, economy compacts as on `ECONOMY_WINDOW`, and the user's words get a larger share. */
const LARGE_WINDOW = 300_000;
const ECONOMY_WINDOW = 200_000;
const MOST_FOR_REQUESTS_IF_LARGE = 40_000;
/** Economy leaves at least this much for the conversation, however long the system prompt is. */
const ECONOMY_WORKING_SPACE = 140_000;
/** Compacting before a lower step in price than this would leave the model too little to work with. */
const LEAST_PRICE_STEP = 100_000;
const USUAL_PERCENT = defaultSettings().compaction.thresholdPercent;
const USUAL_SHARE = USUAL_PERCENT / 100;

/** How a window is shared out, in tokens. */
export interface Budget {
  window: number;
  /** The largest request that leaves room for a reply. */
  ceiling: number;
  /** Compact here. */
  threshold: number;
  /** Kept word for word. The background summary starts this far below the threshold. */
  recent: number;
  /** The parts of a summary: the account of the work, the user's requests, skills, the lists, the opening exchange. */
  narrative: number;
  requests: number;
  skills: number;
  lists: number;
  opening: number;
  /** The threshold only saves money. Nothing is paused, clipped or left to a digest for its sake. */
  isEarly?: boolean;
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
  const replyRoom = Math.min(REPLY_ROOM, window / 4, Math.max(0, window - fixed) * 0.4);
  const ceiling = Math.min(window - replyRoom, squeezedTo);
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
    narrative: share(0.25),
    requests:
      window > LARGE_WINDOW ? share(0.3, MOST_FOR_REQUESTS_IF_LARGE) : share(0.25, window / 10, MOST_FOR_REQUESTS),
    skills: share(0.1, MOST_FOR_SKILLS),
    lists: share(0.06, MOST_FOR_LISTS),
    opening: settings.strategy === "keep-bookends" ? share(0.12, recent / 2) : 0,
  };
}

/**
 * The budget of a smaller window, where that saves money: on a large window, or before a step in the model's price.
 * Undefined where the user has set a threshold, ours or the host's.
 */
export function economyBudget(
  usual: Budget,
  { fixed, priceSteps = [] }: { fixed: number; priceSteps?: readonly number[] },
  settings: Settings["compaction"],
): Budget | undefined {
  const { window, ceiling, threshold, requests } = usual;
  if (!settings.economy || !settings.background || window === Infinity) return undefined;
  const isUsual = settings.thresholdTokens === null && settings.thresholdPercent === USUAL_PERCENT;
  if (!isUsual || threshold < Math.floor(window * USUAL_SHARE)) return undefined;

  const isUseful = (step: number): boolean =>
    step >= LEAST_PRICE_STEP && step < ECONOMY_WINDOW * USUAL_SHARE && fixed <= step / 2;
  const ifLarge = Math.max(ECONOMY_WINDOW, (fixed + ECONOMY_WORKING_SPACE) / USUAL_SHARE);
  const smaller = Math.min(window > LARGE_WINDOW ? ifLarge : window, ...priceSteps.filter(isUseful));
  if (smaller >= window) return undefined;
  const early = budgetFor({ window: smaller, squeezedTo: Infinity, hostThreshold: Infinity, fixed }, settings);
  return early.threshold < threshold ? { ...early, window, ceiling, requests, isEarly: true } : undefined;
}
