/** The longest stretch of text that is recognised when it comes again and again. */
const LONGEST_PERIOD = 4000;
/** This much of a reply's end must be repetition. A model that recovers by itself does so sooner. */
const PROSE_CHARS = 8000;
/** The user may have asked for the repetition, so the try after the first cut gets this long to come to an end. */
const SECOND_TRY_CHARS = 32_000;
/** Tables, code, data and padding repeat for good reasons, so they get far longer. */
const DATA_CHARS = 64_000;
const LEAST_REPEATS = 6;

const DATA_LINE = /^\s*[|[{<]|\S[,;\t]\S|^[^\p{L}]*$/u;

/**
 * Whether a reply has degenerated into the same text, over and over. Only exact repetition counts: items that differ in
 * a name or a number are an answer. `earlierCuts` counts the replies that were cut since the run's last progress.
 */
export function isBabble(text: string, earlierCuts = 0): boolean {
  if (!endsInRepetition(text, earlierCuts === 1 ? SECOND_TRY_CHARS : PROSE_CHARS)) return false;
  const lines = text.slice(-PROSE_CHARS).split("\n").filter(Boolean);
  const isInFence = (text.match(/^ {0,8}```/gm)?.length ?? 0) % 2 === 1;
  const isData = isInFence || lines.filter((line) => DATA_LINE.test(line)).length > lines.length / 2;
  return !isData || endsInRepetition(text, DATA_CHARS);
}

/**
 * Whether at least the last `chars` characters are one stretch of up to 4,000 characters, repeated exactly and at least
 * six times. Takes time by `chars`, however long the text is.
 */
export function endsInRepetition(text: string, chars: number): boolean {
  // Two periods of the longest kind are enough to find any period, since no shorter one can then be a coincidence.
  const period = shortestPeriod(text.slice(-Math.min(chars, 2 * LONGEST_PERIOD)));
  const length = Math.max(chars, period * LEAST_REPEATS);
  if (period > LONGEST_PERIOD || text.length < length) return false;
  const tail = text.slice(-length);
  return tail.startsWith(tail.slice(period));
}

/** By the prefix function of Knuth, Morris and Pratt: the length, less that of the longest start that is also its end. */
function shortestPeriod(text: string): number {
  const borders = new Uint16Array(text.length);
  let border = 0;
  for (let index = 1; index < text.length; index++) {
    while (border > 0 && text[index] !== text[border]) border = borders[border - 1] ?? 0;
    if (text[index] === text[border]) border++;
    borders[index] = border;
  }
  return text.length - border;
}
