/**
 * A language is a table of cues. Each cue is a comma-separated list of lower-case phrases, in this notation:
 *
 *     fix/add   either word             ^   the start of the sentence
 *     (now)     an optional word        $   its end
 *     *ing      any letters             ;   the start of any clause
 *     …         any words between       _   code or a quotation
 *     WORK      any phrase of a list    #   a number
 *     !the      any word but that one   -the   the next word is not that one
 */
export interface Language {
  /** Frequent words, or the script, by which a sentence is known to be in this language. */
  recognisedBy: RegExp;
  /** Phrases also match inside words, as scripts without spaces or with attached endings need. */
  joined?: true;
  lists?: Record<string, string>;
  cues: Partial<Record<Cue, string>>;
}

export type Cue =
  | "step" // The model says that it is about to act.
  | "intent" // It speaks of anything that it will do, work or not.
  | "hint" // A step with no speaker: "Running the tests."
  | "describes" // Shows a hint to be a statement: "Running the tests takes a minute."
  | "notWork" // Worded like a step, but only talk, restraint or a refusal.
  | "now" // The step is taken at once, whatever came before it.
  | "condition" // The step depends on something.
  | "purpose" // What follows says why or what for, and sets no condition on the step.
  | "event" // The step follows other work.
  | "later" // A habit, or some other day.
  | "agrees" // The model accepts a correction.
  | "particular" // Points at one thing: "the tests", and not tests in general.
  | "exit" // The model is leaving.
  | "pointer" // Names later work, for anybody.
  | "runs" // Introduces a command to run.
  | "plan" // Introduces a list of the model's own steps.
  | "example" // Introduces an illustration.
  | "question" // A question that may lack its mark.
  | "rhetorical" // A question that the model may go on to answer.
  | "looks" // The model goes to find something out.
  | "request" // The user must answer or act.
  | "handsOver" // An order to the user, and then a promise: "Paste the log and I'll look."
  | "thenPromises" // The second half of that, which is far quicker to look for.
  | "decision" // A question about whether or how to go on.
  | "mainWork" // An offer of what may be the task itself.
  | "extra" // Shows an offer to be on top of the task.
  | "courtesy" // A question that needs no answer, even where no work is reported: "Would you like an example?"
  | "offer" // Something optional.
  | "anythingElse" // An offer, unless it is part of a step: "I'll check that this breaks nothing else."
  | "you" // Speaks to the user.
  | "advice" // Tells the user what to do.
  | "wait" // The model says that it waits.
  | "busy" // Something else is at work.
  | "refuses" // The model will not or cannot do something.
  | "done" // Work is complete.
  | "unfinished"; // Work is partial, or what comes next is risky.

const LETTER = "[\\wß-ÿ']";
const SYMBOLS: Record<string, string> = {
  "^": "^",
  $: "(?=[.!?:…。！？： ]*$)",
  ";": "(?:^|[,;:—–，、；：] ?| - )",
  "…": ".*?",
  "...": "\\.{3}",
};

/** V8 does not optimise a pattern that is longer than this, and it then runs at half the speed or less. */
const LONGEST_PATTERN = 20_000;

/** A cue's patterns and its latest search, as one rule after another looks for the same cue in the same sentence. */
interface CueSearch {
  patterns: RegExp[];
  text?: string;
  foundAt: number;
}

/** Compiled on first use, so that importing the tables costs nothing. */
const compiled = new WeakMap<Language, Map<Cue, CueSearch>>();

/** Where a cue first occurs in a lower-case sentence, or -1. */
export function findCue(language: Language, cue: Cue, text: string): number {
  const phrases = language.cues[cue];
  if (phrases === undefined) return -1;
  let searches = compiled.get(language);
  if (!searches) compiled.set(language, (searches = new Map<Cue, CueSearch>()));
  let search = searches.get(cue);
  if (!search) searches.set(cue, (search = { patterns: patternsOf(phrases.split(","), language), foundAt: -1 }));
  if (search.text !== text) [search.text, search.foundAt] = [text, firstMatch(search.patterns, text)];
  return search.foundAt;
}

function firstMatch(patterns: readonly RegExp[], text: string): number {
  let first = -1;
  for (const pattern of patterns) {
    const at = text.search(pattern);
    if (at >= 0 && (first < 0 || at < first)) first = at;
  }
  return first;
}

function patternsOf(phrases: readonly string[], language: Language): RegExp[] {
  const source = anyOf(phrases.join(","), language);
  if (source.length <= LONGEST_PATTERN || phrases.length === 1) return [new RegExp(source)];
  const half = Math.floor(phrases.length / 2);
  return [phrases.slice(0, half), phrases.slice(half)].flatMap((some) => patternsOf(some, language));
}

/** Phrases that open alike share their first word, or a long list would be compiled once for each of them. */
function anyOf(phrases: string, language: Language): string {
  const restsByFirst = new Map<string, string[]>();
  for (const phrase of phrases.split(",")) {
    const [first = "", ...others] = phrase.trim().split(/\s+/);
    const rest = others.map((word) => wordPattern(word, language)).join("");
    restsByFirst.set(first, [...(restsByFirst.get(first) ?? []), rest]);
  }
  const patterns = Array.from(
    restsByFirst,
    ([first, rests]) => `${wordPattern(first, language)}(?:${rests.join("|")})`,
  );
  return `(?:${patterns.join("|")})`;
}

function wordPattern(word: string, language: Language): string {
  // An empty phrase would match every sentence.
  if (word === "") throw new Error("A word table has a stray comma.");
  if (word.startsWith("(")) return `(?:${wordPattern(word.slice(1, -1), language)})?`;
  if (word.startsWith("!")) return `(?<!\\S)(?!${wordPattern(word.slice(1), language)})\\S+(?!\\S) ?`;
  if (word.startsWith("-")) return `(?!${wordPattern(word.slice(1), language)})`;
  const pattern = SYMBOLS[word] ?? listPattern(word, language);
  if (pattern) return pattern;
  const choices = word
    .replace(/[.+?^${}()|[\]\\]/g, "\\$&")
    .replaceAll("/", "|")
    .replaceAll("*", "[\\wß-ÿ]*")
    .replaceAll("#", "\\d+");
  return language.joined ? `(?:${choices}) ?` : `(?<!${LETTER})(?:${choices})(?!${LETTER}) ?`;
}

function listPattern(word: string, language: Language): string | undefined {
  if (!/^[A-Z]+$/.test(word)) return undefined;
  const list = language.lists?.[word];
  if (list === undefined) throw new Error(`A word table names the list ${word}, which its language does not have.`);
  return anyOf(list, language);
}
