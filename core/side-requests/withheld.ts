import { isObject } from "../support/unknown.ts";

/** Keys are often words joined by hyphens, and a redactor may take out the whole or one part. So both are looked at. */
const JOINED_WORDS = /[\p{L}\p{N}_-]{3,}/gu;
const WORD = /[\p{L}\p{N}_]{3,}/gu;
/** A call's arguments may be written as JSON inside a string, where an escape would stick to the next word. */
const ESCAPE = /\\(?:[nrtbf]|u[\da-f]{4})/g;
/**
 * An address or a password may have no word in it. Quotes end such a run, so that it reads the same inside JSON. None
 * starts at a dot or a comma, as a long row of those would take quadratic time.
 */
const UNBROKEN = /[^\s"'`\\.,][^\s"'`\\]+[^\s"'`\\.,]/gu;
const ESCAPE_OR_UNBROKEN = new RegExp(`${ESCAPE.source}|${UNBROKEN.source}`, "gu");
const REMOVED = "[removed]";

/** What was given to a host's filters, and what came out of them. Each is text, or any JSON that holds text. */
export interface Filtered {
  given: unknown;
  sent: unknown;
}

/**
 * For text that the filters have not seen: returns a function that puts "[removed]" for each word which they are known
 * to keep from the provider. The words are collected on its first call, as that reads all of `filtered`.
 */
export function redactorFor(filtered: readonly Filtered[], known: Iterable<string> = []): (text: string) => string {
  let found: Set<string> | undefined;
  return (text) => {
    const withheld = (found ??= new Set([...known, ...filtered.flatMap(withheldIn)]));
    if (withheld.size === 0) return text;
    const masked = (word: string): string => (withheld.has(word) ? REMOVED : word);
    return text.replace(ESCAPE_OR_UNBROKEN, (run) => {
      if (withheld.has(run)) return REMOVED;
      return run.replace(JOINED_WORDS, (words) => (withheld.has(words) ? REMOVED : words.replace(WORD, masked)));
    });
  };
}

/** The words, addresses and passwords that were given and not sent. */
export function withheldIn(filtered: Filtered): string[] {
  return [...withheldWords(filtered), ...notSent(filtered, (text) => text.match(UNBROKEN) ?? [])];
}

/** The words that were given and not sent. */
export function withheldWords(filtered: Filtered): string[] {
  return notSent(filtered, wordsIn);
}

/** The share of the given words that were not sent, from 0 to 1. */
export function shareWithheld(filtered: Filtered): number {
  const all = withheldWords({ given: filtered.given, sent: [] });
  return withheldWords(filtered).length / Math.max(1, all.length);
}

/** Tells the texts that were given and did not go out whole. Costs little where the filters have changed nothing. */
export function alteredIn({ given, sent }: Filtered): (text: string) => boolean {
  const [before, after] = [new Set(stringsIn(given)), new Set(stringsIn(sent))];
  return (text) =>
    text !== "" && before.has(text) && !after.has(text) && ![...after].some((each) => each.includes(text));
}

/** Reads the texts that went out unchanged, and long ones such as images, only if something is still missing. */
function notSent({ given, sent }: Filtered, partsOf: (text: string) => string[]): string[] {
  const [before, after] = [new Set(stringsIn(given)), new Set(stringsIn(sent))];
  const changed = [...before].filter((text) => !after.has(text));
  const missing = new Set(changed.flatMap(formsOf).flatMap(partsOf));
  for (const text of [...after].sort((a, b) => Number(before.has(a)) - Number(before.has(b)) || a.length - b.length)) {
    if (missing.size === 0) break;
    for (const part of formsOf(text).flatMap(partsOf)) missing.delete(part);
  }
  return [...missing];
}

function wordsIn(text: string): string[] {
  return (text.match(JOINED_WORDS) ?? []).flatMap((joined) =>
    joined.includes("-") ? [joined, ...(joined.match(WORD) ?? [])] : joined,
  );
}

/** A text as it is, and without its escapes. */
function formsOf(text: string): string[] {
  return [...new Set([text, text.replace(ESCAPE, " ")])];
}

function stringsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  const hasParts = (Array.isArray(value) || isObject(value)) && !ArrayBuffer.isView(value);
  return hasParts ? Object.values(value).flatMap(stringsIn) : [];
}
