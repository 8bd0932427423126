/**
 * What one language contributes to reading an ending. Every pattern sees a single lower-case sentence of bounded
 * length, in which code and quotations have become `_`.
 */
export interface Grammar {
  /** Global: its matches are counted to tell the language. */
  commonWords: RegExp;
  /** A request for consent, input or action, or a question that may lack its mark. */
  asks: RegExp;
  /** Something else has to happen first, and it needs no one's help. */
  waits: RegExp;
  /** More work, should the user want it. */
  offers: RegExp;
  /** Global: reads like a promise but is no work, such as "I'll keep that in mind". Cut out before looking for one. */
  idioms: RegExp;
  /** The speaker's own next step. */
  promises: RegExp;
  /** A step with no speaker, such as "Running the tests". It counts only where nothing suggests another reading. */
  hints: RegExp;
  /** Turns a hint into a statement about how things behave. */
  describes: RegExp;
  /** Cancels a step that comes after it: a condition, or reported speech. */
  conditions: RegExp;
  /** Cancels a step from anywhere in its clause: it is for later, or for always. */
  defers: RegExp;
  /** The step does not depend on whatever is being waited for or offered. */
  immediate: RegExp;
  /** The speaker is about to find something out, which makes a question just before it their own. */
  inquires: RegExp;
  /** Speaks to the user, or about what they want. */
  addresses: RegExp;
  /** Gives instructions or explains usage. */
  advises: RegExp;
  /** The first person, which tells an item of the speaker's plan from an item of a how-to. */
  speaker: RegExp;
  /** Introduces an example. */
  illustrates: RegExp;
  /** Completion, a refusal or a blocker. */
  concludes: RegExp;
}

const LETTER = String.raw`[\wß-ÿ]`;

/** A line break stands for `|`. Matches anywhere: for scripts in which words have no boundary to rely on. */
export function phrases(template: TemplateStringsArray, ...parts: string[]): RegExp {
  const lines = String.raw(template, ...parts).split("\n");
  return new RegExp(
    lines
      .map((line) => line.trim())
      .filter(Boolean)
      .join("|"),
  );
}

/** As `phrases`, but never matches part of a word. Here `\w` and `\b` know accented letters. */
export function words(template: TemplateStringsArray, ...parts: string[]): RegExp {
  const boundary = `(?:(?<!${LETTER})|(?!${LETTER}))`;
  const { source } = phrases(template, ...parts);
  return new RegExp(
    String.raw`\b(?:${source})\b`.replaceAll(String.raw`\w`, LETTER).replaceAll(String.raw`\b`, boundary),
  );
}
