import { isObject } from "../support/unknown.ts";

/** Keys are often words joined by hyphens, and a redactor may take out the whole or one part. So both are looked at. */
const JOINED_WORDS = /[\p{L}\p{N}_-]{3,}/gu;
const WORD = /[\p{L}\p{N}_]{3,}/gu;
/** A call's arguments may be written as JSON inside a string, where an escape would stick to the next word. */
const ESCAPE = /\\(?:[nrtbf]|u[\da-f]{4})/g;
/** An address or a password may have no word in it. Quotes end such a run, so that it reads the same inside JSON. */
const UNBROKEN = /[^\s"'`\\]{2,}[^\s"'`\\.,]/gu;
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
export function redactorFor(filtered: readonly Filtered[]): (text: string) => string {
  let found: Set<string> | undefined;
  return (text) => {
    const withheld = (found ??= new Set(filtered.flatMap((each) => [...withheldWords(each), ...withheldRuns(each)])));
    if (withheld.size === 0) return text;
    const masked = (word: string): string => (withheld.has(word) ? REMOVED : word);
    return text.replace(ESCAPE_OR_UNBROKEN, (run) => {
      if (withheld.has(run)) return REMOVED;
      return run.replace(JOINED_WORDS, (words) => (withheld.has(words) ? REMOVED : words.replace(WORD, masked)));
    });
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

/** Tells the texts that were given and did not go out whole. Costs little where the filters have changed nothing. */
export function alteredIn({ given, sent }: Filtered): (text: string) => boolean {
  const [before, after] = [new Set(stringsIn(given)), new Set(stringsIn(sent))];
  return (text) =>
    text !== "" && before.has(text) && !after.has(text) && ![...after].some((each) => each.includes(text));
}

function withheldRuns({ given, sent }: Filtered): string[] {
  const runsIn = (value: unknown): string[] => formsOf(value).flatMap((text) => text.match(UNBROKEN) ?? []);
  const candidates = runsIn(given);
  const passed = new Set(candidates.length > 0 ? runsIn(sent) : []);
  return candidates.filter((run) => !passed.has(run));
}

function wordsIn(value: unknown): Set<string> {
  const words = new Set<string>();
  for (const text of formsOf(value))
    for (const joined of text.match(JOINED_WORDS) ?? []) {
      words.add(joined);
      if (joined.includes("-")) for (const word of joined.match(WORD) ?? []) words.add(word);
    }
  return words;
}

/** Each text in a value, as it is and without its escapes. */
function formsOf(value: unknown): string[] {
  return [...new Set(stringsIn(value).flatMap((text) => [text, text.replace(ESCAPE, " ")]))];
}

function stringsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  const hasParts = (Array.isArray(value) || isObject(value)) && !ArrayBuffer.isView(value);
  return hasParts ? Object.values(value).flatMap(stringsIn) : [];
}
