import type { Entry, EntryOf } from "../../ports/transcript.ts";
import type { Journal } from "./journal.ts";

const MOST_IMAGE_TOKENS = 5000;
/** For what a host adds to a request by itself, such as a newly offered tool. */
const SLACK_TOKENS = 3000;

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

/** A token for each character. Reads no text, as it runs for every entry of a session that is opened. */
export function mostTokensIn(entry: Entry): number {
  if (!("text" in entry)) return 0;
  const chars = (entry.kind === "result" ? entry.mostChars : undefined) ?? entry.text?.length ?? 0;
  const text = chars + ("images" in entry ? (entry.images?.length ?? 0) * MOST_IMAGE_TOKENS : 0);
  if (entry.kind !== "reply") return text;
  const { usage, thinking = "", calls } = entry;
  return text + thinking.length + (usage?.output ? usage.output * 2 : JSON.stringify(calls).length);
}
