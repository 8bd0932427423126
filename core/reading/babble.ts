/** This much of a text's end must be repetition. A model that recovers by itself does so sooner. */
const PROSE_CHARS = 8000;
/** Tables, code and data repeat for good reasons, so they get far longer. */
const DATA_CHARS = 64_000;
const LEAST_REPEATS = 8;

const DATA_LINE = /^\s*[|[{<]|\S[,;\t]\S|^[^\p{L}]*$/u;
const SENTENCE_END = /\n|(?<=\p{L}[.!?]) |(?<=[。！？])/u;

/** Whether a reply has degenerated into the same few words, over and over. Looks only at the end of a long text. */
export function isBabble(text: string): boolean {
  if (!repeatsItself(text, PROSE_CHARS)) return false;
  const lines = text.slice(-PROSE_CHARS).split("\n").filter(Boolean);
  const isInFence = (text.match(/^\s{0,8}```/gm)?.length ?? 0) % 2 === 1;
  const isData = isInFence || lines.filter((line) => DATA_LINE.test(line)).length > lines.length / 2;
  return !isData || repeatsItself(text, DATA_CHARS);
}

function repeatsItself(text: string, chars: number): boolean {
  if (text.length < chars) return false;
  const tail = text.slice(-chars);
  const longest = chars / LEAST_REPEATS;
  const period = tail.indexOf(tail.slice(0, longest), 1);
  if (period > 0 && period <= longest && tail.startsWith(tail.slice(period))) return true;
  // The same few sentences may also come in changing order.
  let distinct = 0;
  for (const sentence of new Set(tail.split(SENTENCE_END))) distinct += sentence.length;
  return distinct <= longest;
}
