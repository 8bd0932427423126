import { chinese } from "./chinese.ts";
import { english } from "./english.ts";
import { german } from "./german.ts";
import type { Grammar } from "./grammar.ts";
import { japanese } from "./japanese.ts";
import { korean } from "./korean.ts";
import { spanish } from "./spanish.ts";

/** What a sentence does about the next turn. */
export type Move = "ask" | "wait" | "offer" | "defer" | "promise" | "hint" | "conclude" | "state";

export interface Sentence {
  text: string;
  grammar: Grammar;
  move: Move;
}

/** The earlier one wins a tie, so Han characters with no kana are Chinese. */
const GRAMMARS = [english, german, spanish, chinese, japanese, korean];
const QUESTION = /[?？][\s!！)）\p{Extended_Pictographic}\uFE0F]*$|[?？] ?[(（[]/u;
/** What follows one of these is a further step, whose conditions do not hold back the first. */
const NEXT_CLAUSE = /[;；，]|, (?:and|then|und|dann|danach|y|luego) | and (?:then )?(?:if|once|when) /;

/** Reads one sentence in its own language; `context` is the text around it, which settles a tie. */
export function readSentence(text: string, context: string): Sentence {
  const [grammar = english] = likeliest(likeliest(GRAMMARS, text), context);
  return { text, grammar, move: moveOf(text, grammar) };
}

function likeliest(grammars: Grammar[], text: string): Grammar[] {
  if (grammars.length === 1) return grammars;
  const counts = grammars.map(({ commonWords }) => text.match(commonWords)?.length ?? 0);
  const most = Math.max(...counts);
  return grammars.filter((_, index) => counts[index] === most);
}

function moveOf(text: string, grammar: Grammar): Move {
  if (QUESTION.test(text)) return "ask";
  const offers = grammar.offers.test(text);
  const step = stepIn(text.replace(grammar.idioms, "~"), grammar);
  // "Tell me if you need more" is a courtesy, although it has the form of a request.
  if (grammar.asks.test(text)) return offers && step === undefined ? "offer" : "ask";
  if (offers) return "offer";
  const actsAnyway = step === "promise" && grammar.immediate.test(text) && !onlyWaits(text, grammar);
  if (grammar.waits.test(text) && !actsAnyway) return "wait";
  return step ?? (grammar.concludes.test(text) ? "conclude" : "state");
}

/** "Now I'll wait for CI" promises nothing once its waiting is taken out; "While it runs, I'll lint" still does. */
function onlyWaits(text: string, grammar: Grammar): boolean {
  const start = text.search(grammar.waits);
  return start >= 0 && stepIn(text.replace(grammar.waits, "~"), grammar) !== "promise";
}

function stepIn(text: string, grammar: Grammar): "promise" | "hint" | "defer" | undefined {
  const promise = grammar.promises.exec(text);
  const step = promise ?? grammar.hints.exec(text);
  if (!step) return undefined;
  const end = step.index + step[0].length;
  const rest = text.slice(end).split(NEXT_CLAUSE, 1)[0] ?? "";
  // In a language that ends on its verb, the match takes in the words before the verb, and any condition among them.
  const before = text.slice(0, rest === "" ? end : step.index);
  if (grammar.conditions.test(before) || grammar.defers.test(text.slice(0, end) + rest)) return "defer";
  if (promise) return "promise";
  return grammar.describes.test(rest === "" ? text : step[0] + rest) ? undefined : "hint";
}
