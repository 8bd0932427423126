/** A model that repeats this many of its last characters is showing where it goes on. */
const LEAST_OVERLAP = 4;
/** What our nudge calls "your last few words" is no longer than this. */
const FEW_WORDS = 200;
/** What a model puts before the words that it repeats: dots, or the fence of the block that it was in. */
const LEAD_IN = /^(?:…|\.{3}|```\w*\n)\s*/;
/** A reply longer than this is work in itself. */
export const LONGEST_REMARK = 400;

/** The whole of an answer that the output limit cut after `first`. Our nudge asks the model to repeat its last few words. */
export function joinedAnswer(first: string, rest: string): string {
  const start = first.trimEnd();
  for (const going of [rest.trimStart(), rest.trimStart().replace(LEAD_IN, "")]) {
    const overlap = overlapOf(start, going);
    if (overlap > 0) return start + going.slice(overlap);
  }
  // Providers drop the space with which a reply would begin.
  const hasLostSpace = /[A-Za-z.,;:!?]$/.test(first.slice(-1)) && /^[A-Za-z]/.test(rest);
  return first + (hasLostSpace ? " " : "") + rest;
}

/** Rows that look alike overlap in several ways, so a few words are tried before a model that starts again further up. */
function overlapOf(first: string, going: string): number {
  const most = Math.min(first.length, going.length);
  const fits = (length: number): boolean => going.startsWith(first.slice(-length));
  for (let length = Math.min(most, FEW_WORDS); length >= LEAST_OVERLAP; length--) if (fits(length)) return length;
  for (let length = FEW_WORDS + 1; length <= most; length++) if (fits(length)) return length;
  return 0;
}

/**
 * After a needless nudge, a model may say no more than "see above". Only a new answer takes the place of the `earlier` one.
 * Unless the model has said that it was done already, a reply that is half as long as that one is no such remark.
 */
export function withEarlierAnswer(earlier: string | undefined, later: string, wasDone: boolean): string {
  if (!earlier || later.includes(earlier.trim())) return later;
  const isRemark =
    later.length <= Math.max(LONGEST_REMARK, earlier.length / 2) && (wasDone || later.length < earlier.length / 2);
  return isRemark ? `${earlier.trimEnd()}\n\n${later}` : later;
}
