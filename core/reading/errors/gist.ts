import { unescaped } from "./text.ts";

export const NO_REASON = "The provider gave no reason";
const MAX_CHARS = 200;
const MAX_DEPTH = 4;

/** Where bodies keep their sentence, best first. `raw` is the upstream error that a gateway passes on. */
const SENTENCE_FIELDS = [
  "raw",
  "(?:error_?)?message",
  "(?:status_)?msg|detail|error_description",
  "error|reason|title",
].map((names) => new RegExp(String.raw`["'](?:${names})["']\s*:\s*(?:"((?:[^"\\]|\\.)+)|'((?:[^'\\]|\\.)+))`, "i"));
const PAGE_TITLE = /<title>([^<]+)/i;
/** A line of JSON under the sentence, as when a host adds the event that ended a stream. */
const TRAILING_EVENT = /(?<=\S)\r?\n\{".*$/;
const STATUS_PREFIX = /^(?:[\w -]{1,40} API error \(\d{3}\): )?(?:[45]\d\d:? (?!status code))?/;

/** The sentence that a person would pick out of an error, safe to print on one terminal line. */
export function gistOf(message: string): string {
  const line = unescaped(sentenceIn(message, MAX_DEPTH))
    .replace(/\p{Cc}\[[\d;]*m|\p{Bidi_Control}/gu, "")
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim()
    .replace(STATUS_PREFIX, "")
    .replace(/^"([^"]+)"$/, "$1");
  if (line === "") return NO_REASON;
  const fitted = line.length <= MAX_CHARS ? line : `${line.slice(0, MAX_CHARS - 1).trimEnd()}…`;
  return fitted.toWellFormed();
}

function sentenceIn(text: string, depth: number): string {
  const field = SENTENCE_FIELDS.map((pattern) => pattern.exec(text)).find(Boolean);
  const sentence = field?.[1] ?? field?.[2];
  if (sentence === undefined || depth === 0) return PAGE_TITLE.exec(text)?.[1] ?? text.replace(TRAILING_EVENT, "");
  // The sentence is often another JSON body, so take off one layer of escapes and look again.
  const inner = sentence.replace(/\\(["'\\nrt])/g, (_, escaped: string) => (/[nrt]/.test(escaped) ? " " : escaped));
  return sentenceIn(inner, depth - 1);
}
