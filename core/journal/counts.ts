import type { Entry, EntryOf } from "../../ports/transcript.ts";
import type { RequestSize } from "../policies/policy.ts";
import type { Journal } from "./journal.ts";

/*
 * Every rule on whether a provider's count of a request's tokens can be true. One can be too large, as a running total
 * is. It can be too small, as on a server that counts only what it had not cached, or that drops part of the request.
 * And it can be of another request than the context would make, when a change to history was on trial.
 */

const MOST_IMAGE_TOKENS = 5000;
/** For what a host adds to a request by itself, such as a newly offered tool. */
const SLACK_TOKENS = 3000;
/** Tokens for each token that we estimate from the text. A count outside these bounds is not about our text. */
const LEAST_DENSITY = 0.4;
export const MOST_DENSITY = 3;
/** The most that a provider or a host may add to a request unseen: in tokens, and as a share of the window. */
const MOST_HIDDEN = 50_000;
const MOST_HIDDEN_SHARE = 0.6;
/** Twice the usual four. */
const MOST_CHARS_PER_TOKEN = 8;
/** No server has a smaller window. */
const LEAST_WINDOW = 2000;
const LEAST_STEP = 50;
/** Requests that must have been cut short: where the counts had followed ours before, and where they never did. */
const CUTS_AFTER_GOOD_COUNTS = 2;
const CUTS_OTHERWISE = 4;
/** A server that counts only what it had not cached may count up to a block more than was new. */
const CACHE_BLOCK = 1100;

/**
 * Takes in the provider's count of a request. Returns zero for one that has grown by more than was added since the last,
 * as a running total or a stray figure has. A real jump is believed one request later, when the next count agrees.
 */
export function believedCount({ counts }: Journal, reply: EntryOf<"reply">, isNewModel: boolean): number {
  const tokens = reply.inputTokens ?? 0;
  // Another model may split the same text into more tokens.
  const isBelieved = tokens <= counts.latest * (isNewModel ? 1.5 : 1) + counts.added + SLACK_TOKENS;
  if (tokens > 0) Object.assign(counts, { latest: tokens, added: 0, isDoubted: !isBelieved });
  counts.added += mostTokensIn(reply);
  return isBelieved ? tokens : 0;
}

/** What the latest good reply's count says of a context that we estimate at `weight`. Only "true" may correct that. */
export function judgeCount(
  { counts, troubleBeforeReply }: Journal,
  { tokens, weight, window }: { tokens: number; weight: number; window: number },
): "true" | "too-large" | "too-small" | "of-a-trial" {
  const mostHidden = Math.min(MOST_HIDDEN, (window || Infinity) * MOST_HIDDEN_SHARE);
  if (counts.isDoubted || tokens > weight * MOST_DENSITY + mostHidden) return "too-large";
  if (troubleBeforeReply.trial.length > 0) return "of-a-trial";
  return tokens < weight * LEAST_DENSITY ? "too-small" : "true";
}

/** Whether the count has grown by too little for the text that a step added. */
export function fellShort({ addedChars, addedTokens }: { addedChars: number; addedTokens: number }): boolean {
  return addedTokens < addedChars / MOST_CHARS_PER_TOKEN;
}

/**
 * The window of a server that drops part of each request. It is the largest count, if the latest request and enough
 * others stayed below that when they should have passed it.
 */
export function windowShownBy(sizes: readonly RequestSize[]): number | undefined {
  const [first] = sizes;
  if (!first) return undefined;
  let peak = first.reported;
  let density = first.reported / first.stored;
  const seen = { goodCounts: 0, cuts: 0, isLatestCut: false };

  for (const [index, size] of sizes.slice(1).entries()) {
    const before = sizes[index] ?? first;
    const least = Math.min(1, Math.max(0.5, density));
    const added = (size.sent - before.sent) * least;
    seen.isLatestCut =
      added >= LEAST_STEP &&
      before.reported + added > peak &&
      size.reported <= peak + added * 0.03 &&
      size.reported >= peak * 0.4 &&
      size.reported < size.sent * least * 0.93 &&
      size.reported > added * Math.max(1, density) * 1.25 + CACHE_BLOCK;
    if (seen.isLatestCut) seen.cuts++;
    else if (seen.cuts === 0 && size.reported - before.reported >= (size.stored - before.stored) * least * 0.8) {
      seen.goodCounts++;
      density = size.reported / size.stored;
    }
    peak = Math.max(peak, size.reported);
  }
  const needed = seen.goodCounts >= 2 ? CUTS_AFTER_GOOD_COUNTS : CUTS_OTHERWISE;
  return seen.isLatestCut && seen.cuts >= needed && peak >= LEAST_WINDOW ? peak : undefined;
}

/** A token for each character. Reads no text, as it runs for every entry of a session that is opened. */
export function mostTokensIn(entry: Entry): number {
  if (!("text" in entry)) return 0;
  const chars = (entry.kind === "result" ? entry.mostChars : undefined) ?? entry.text?.length ?? 0;
  const text = chars + ("images" in entry ? (entry.images?.length ?? 0) * MOST_IMAGE_TOKENS : 0);
  if (entry.kind !== "reply") return text;
  const { usage, thinking = "", calls } = entry;
  return text + thinking.length + (usage?.output ? usage.output * 2 : JSON.stringify(calls).length);
}
