import { isObject } from "../support/unknown.ts";

/** Keys are often words joined by hyphens, and a redactor may take out the whole or one part. So both are looked at. */
const JOINED_WORDS = /[\p{L}\p{N}_-]{3,}/gu;
const WORD = /[\p{L}\p{N}_]{3,}/gu;
/** A call's arguments may be written as JSON inside a string, where an escape would stick to the next word. */
const ESCAPE = /\\(?:[nrtbf]|u[\da-f]{4})/g;
const ESCAPE_OR_WORDS = new RegExp(`${ESCAPE.source}|${JOINED_WORDS.source}`, "gu");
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
export function redactorFor(filtered: readonly Filtered[]): (text: string) => string {
  let found: Set<string> | undefined;
  return (text) => {
    const withheld = (found ??= new Set(filtered.flatMap(withheldWords)));
    if (withheld.size === 0) return text;
    const masked = (word: string): string => (withheld.has(word) ? REMOVED : word);
    return text.replace(ESCAPE_OR_WORDS, (words) => (withheld.has(words) ? REMOVED : words.replace(WORD, masked)));
  };
}

/** The words that were given and not sent. */
export function withheldWords({ given, sent }: Filtered): string[] {
  const candidates = wordsIn(given);
  const passed = candidates.size > 0 ? wordsIn(sent) : candidates;
  return [...candidates].filter((word) => !passed.has(word));
}

/** The share of the given words that were not sent, from 0 to 1. */
export function shareWithheld(filtered: Filtered): number {
  return withheldWords(filtered).length / Math.max(1, wordsIn(filtered.given).size);
}

function wordsIn(value: unknown, words = new Set<string>()): Set<string> {
  if (typeof value === "string") {
    for (const text of new Set([value, value.replace(ESCAPE, " ")]))
      for (const joined of text.match(JOINED_WORDS) ?? []) {
        words.add(joined);
        if (joined.includes("-")) for (const word of joined.match(WORD) ?? []) words.add(word);
      }
  } else if ((Array.isArray(value) || isObject(value)) && !ArrayBuffer.isView(value)) {
    for (const part of Object.values(value)) wordsIn(part, words);
  }
  return words;
}
