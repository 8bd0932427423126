/** A model that repeats this many of its last characters is showing where it goes on. */
const LEAST_OVERLAP = 4;
/** What our nudge calls "your last few words" is no longer than this. */
const FEW_WORDS = 200;
/** What a model puts before the words that it repeats: a line of introduction, dots, or the fence of the block that it was in. */
const LEAD_IN = /^(?:.{1,120}[:：]\n\n)?(?:…|\.{3}|```\S*\n)?\s*/;
/** JSON, a block of code, or a bare figure. Not a self-check that the model wrote out as text. */
const DATA = /^(?![^]*"done"\s*:)(?:\{|\[(?!\p{L})|```|\P{L}{0,3}\d\P{L}*$)/u;
/** Texts are compared in pieces of this many characters, as not every language has spaces. */
const PIECE = 4;
/** A reply longer than this is work in itself. */
export const LONGEST_REMARK = 400;

/** The whole of an answer that the output limit cut after `first`. Our nudge asks the model to repeat its last few words. */
export function joinedAnswer(first: string, rest: string): string {
  const joined = joinedAtOverlap(first, rest);
  if (joined !== undefined) return joined;
  if (startsAgain(first, rest)) return rest;
  // Providers drop the space with which a reply would begin.
  const hasLostSpace = /[A-Za-z.,;:!?]$/.test(first.slice(-1)) && /^[A-Za-z]/.test(rest);
  return first + (hasLostSpace ? " " : "") + rest;
}

/** The whole answer, if `rest` shows that it goes on with `first` by repeating its end. */
export function joinedAtOverlap(first: string, rest: string): string | undefined {
  const start = first.trimEnd();
  for (const going of [rest.trimStart(), rest.trimStart().replace(LEAD_IN, "")]) {
    const overlap = overlapOf(start, going);
    if (overlap > 0) return start + going.slice(overlap);
  }
  return undefined;
}

function startsAgain(first: string, rest: string): boolean {
  const opening = first.replace(/\s/g, "").slice(0, FEW_WORDS);
  return opening.length >= LEAST_OVERLAP && rest.replace(/\s/g, "").startsWith(opening);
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
 * Nor is data, which a program may be about to read, or the same answer in other words.
 */
export function withEarlierAnswer(earlier: string | undefined, later: string, wasDone: boolean): string {
  if (!earlier || later.includes(earlier.trim()) || DATA.test(later.trim())) return later;
  const isRemark =
    later.length <= Math.max(LONGEST_REMARK, earlier.length / 2) && (wasDone || later.length < earlier.length / 2);
  return isRemark && !holdsMostOf(earlier, later) ? `${earlier.trimEnd()}\n\n${later}` : later;
}

function holdsMostOf(earlier: string, later: string): boolean {
  // Rows that look alike have few pieces between them, so one quoted row would hold most of those.
  if (later.length < earlier.length / 2) return false;
  const wanted = piecesOf(earlier);
  return [...piecesOf(later)].filter((piece) => wanted.has(piece)).length > wanted.size * (2 / 3);
}

function piecesOf(text: string): Set<string> {
  return new Set(Array.from({ length: text.length - PIECE + 1 }, (_, at) => text.slice(at, at + PIECE)));
}
