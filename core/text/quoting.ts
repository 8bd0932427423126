/** Control characters, line separators and the marks that reorder text: what can take over a terminal line. */
const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\u202a-\u202e\u2066-\u2069\s]+/gu;
const INSIDE_KEY = /^[\w+/=.-]{2}$/;
/** Room for a JSON Web Token. */
const LONGEST_KEY = 2000;
/** A PEM block, the usual form of a private key. A redactor knows it by its first and last lines. */
const KEY_BLOCK = /-----BEGIN (?:(?!-----BEGIN )[^])*?-----END [A-Z\d ]+-----/g;
const LONGEST_KEY_BLOCK = 10_000;

/** Outside text as one harmless line of at most `maxChars`. */
export function oneLine(text: string, maxChars = 200): string {
  const looked = text.slice(0, maxChars * 8);
  const line = looked.replace(UNPRINTABLE, " ").trim();
  return line.length <= maxChars && looked.length === text.length ? line : `${head(line, maxChars - 1)}…`;
}

/** At most `maxChars` of the text, from its head and its tail, around a marker that is not counted. */
export function keepEnds(
  text: string,
  maxChars: number,
  marker: (omitted: number) => string = (omitted) => `[… ${omitted} characters left out …]`,
): string {
  if (text.length <= maxChars) return text;
  const start = text.slice(0, cutNear(text, Math.ceil(maxChars * 0.6), -1));
  const end = text.slice(cutNear(text, text.length - Math.floor(maxChars * 0.4), 1));
  return `${start}\n${marker(text.length - start.length - end.length)}\n${end}`;
}

/** The first `maxChars`, or one less where that would split a character: providers reject half of one. */
export function head(text: string, maxChars: number): string {
  return text.slice(0, wholeCharacterAt(text, Math.max(0, maxChars), -1));
}

/**
 * Where to cut the text, at `index` or beyond it in that direction. It is outside a word and a PEM block where it can be,
 * since a redactor would not recognise part of a key.
 */
export function cutNear(text: string, index: number, step: 1 | -1): number {
  const at = wholeCharacterAt(text, betweenWordsAt(text, index, step), step);
  const from = Math.max(0, at - LONGEST_KEY_BLOCK);
  for (const block of text.slice(from, at + LONGEST_KEY_BLOCK).matchAll(KEY_BLOCK)) {
    const [start, end] = [from + block.index, from + block.index + block[0].length];
    if (start < at && at < end) return step < 0 ? start : end;
  }
  return at;
}

/** The nearest place from `index` in that direction that is not inside a word. `index` itself, if none is near. */
function betweenWordsAt(text: string, index: number, step: 1 | -1): number {
  for (let at = index; at > 0 && at < text.length && Math.abs(at - index) < LONGEST_KEY; at += step)
    if (!INSIDE_KEY.test(text.slice(at - 1, at + 1))) return at;
  return index;
}

function wholeCharacterAt(text: string, index: number, step: 1 | -1): number {
  const isSecondHalf = (text.charCodeAt(index) & 0xfc00) === 0xdc00;
  return isSecondHalf && index > 0 ? index + step : index;
}

/** Wraps text in a tag that the text cannot close. `attributes` are ours, never outside text. */
export function tagged(tag: string, text: string, attributes = ""): string {
  return `<${tag}${attributes && ` ${attributes}`}>\n${withoutTag(tag, text)}\n</${tag}>`;
}

/** Escapes each `<` that would open or close this tag. Takes linear time: no run of spaces can be matched in two ways. */
export function withoutTag(tag: string, text: string, { onlyClosing = false } = {}): string {
  return text.replace(new RegExp(`<(?=\\s*(?:/\\s*)${onlyClosing ? "" : "?"}${tag}\\b)`, "gi"), "&lt;");
}

/** One word for a POSIX shell, safe to print. An id comes from a session file, so it may hold anything. */
export function shellWord(text: string): string {
  if (/^[\w@%+=:,./-]+$/.test(text)) return text;
  const printable = text.replace(/[^ ]+/g, (part) => oneLine(part, 4096));
  return `'${printable.replaceAll("'", String.raw`'\''`)}'`;
}

/** What a command printed, without its colours and cursor moves. */
export function withoutTerminalCodes(output: string): string {
  // oxlint-disable-next-line no-control-regex -- the escape character is what opens such a code
  return output.replace(/\u001b\[[\d;?]*[A-Za-z]/g, "");
}
