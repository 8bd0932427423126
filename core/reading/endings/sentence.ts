import type { MarkdownBlock } from "./markdown.ts";
import { chinese, japanese, korean } from "./words/asian.ts";
import { english } from "./words/english.ts";
import { german, spanish } from "./words/european.ts";
import { type Cue, findCue, type Language } from "./words/table.ts";

/** One sentence of a reply, or one block that is not words. */
export interface Sentence extends Omit<MarkdownBlock, "text"> {
  /** Which block it is in. */
  block: number;
  /** As the model wrote it. */
  source: string;
  /** In lower case, with `_` for code and quotations. Empty for a block that is not words. */
  words: string;
  language: Language;
}

/** The earlier one wins a tie, so Han characters with no kana are Chinese. */
export const LANGUAGES = [english, german, spanish, chinese, japanese, korean];

const LONGEST_SENTENCE = 400;
const QUOTED =
  /`[^`\n]*`|"[^"\n]*"|[„“][^“”\n]*[“”]|«[^»\n]*»|「[^」\n]*」|(?<!\w)'[^'\n]*'(?!\w)|https?:\/\/\S*[\w/]/g;
const SENTENCE_END = /(?<=[.!?…]\*{0,2} )(?<!\b(?:e\.g|i\.e|vs)\. )(?![—–]|[(（][^)）]{1,12}[)）]$)|(?<=[。！？\n])/;
const QUESTION_MARK = /[?？](?:[^\p{L}\p{N}]*$| ?[(（[])/u;

export function sentencesOf({ kind, marker, text }: MarkdownBlock, block: number): Sentence[] {
  if (kind !== "prose" && kind !== "item") return [{ kind, marker, block, source: text, words: "", language: english }];
  // Masking keeps the length, so that each sentence can be cut from the text as written.
  const masked = text.replace(QUOTED, (quoted) => "_".repeat(quoted.length));
  let end = 0;
  return masked.split(SENTENCE_END).flatMap((piece) => {
    const source = text.slice(end, (end += piece.length));
    const words = plainWords(piece);
    return words === "" ? [] : [{ kind, marker, block, source, words, language: languageOf(words) }];
  });
}

export function says(sentence: Sentence | undefined, ...cues: Cue[]): boolean {
  return sentence !== undefined && cues.some((cue) => findCue(sentence.language, cue, sentence.words) >= 0);
}

export function isQuestion(sentence: Sentence): boolean {
  return QUESTION_MARK.test(sentence.words) || says(sentence, "question");
}

export function endsInColon(sentence: Sentence | undefined): boolean {
  return /[:：]$/.test(sentence?.words ?? "");
}

function plainWords(masked: string): string {
  const words = masked
    .toLowerCase()
    .replaceAll("’", "'")
    .replaceAll("…", "...")
    .replaceAll("*", "")
    .replace(/__+/g, "_")
    .replace(/\s\s+|[^\S ]/g, " ")
    .replace(/^[^\p{L}\p{N}_¿]+/u, "")
    .trim();
  // Both ends are kept: conditions and requests open a sentence, and its mood closes it.
  const half = LONGEST_SENTENCE / 2;
  return words.length <= LONGEST_SENTENCE ? words : `${words.slice(0, half)} ${words.slice(-half)}`;
}

function languageOf(words: string): Language {
  const counts = LANGUAGES.map(({ recognisedBy }) => words.match(recognisedBy)?.length ?? 0);
  return LANGUAGES[counts.indexOf(Math.max(...counts))] ?? english;
}
