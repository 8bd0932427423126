import type { Part } from "./prose.ts";
import type { Sentence } from "./sentence.ts";

/** A part of a reply, read. */
export type Said = Part & Sentence;

/** How many remarks may follow a step, as in "Let me fix the import. It points at the old path." */
const ASIDES = 2;

/** The position of the announcement that a reply leaves hanging, if there is one. */
export function findStep(said: Said[]): number | undefined {
  const last = said.at(-1);
  if (!last) return undefined;
  if (last.kind === "cut-off" || (dangles(last) && !handsOver(last))) return said.length - 1;
  return last.kind === "prose" ? stepInProse(said) : stepBeforeDisplay(said);
}

/** Whether the words before a written tool call put it on show rather than make it. */
export function presentsExample(lead: Said | undefined, fenced: boolean): boolean {
  if (!lead || lead.move === "promise" || lead.move === "hint") return false;
  const illustrates = lead.grammar.illustrates.test(lead.text);
  return fenced ? illustrates || dangles(lead) : illustrates && !/[.。]$/.test(lead.text);
}

export function addressesUser({ text, grammar }: Said): boolean {
  return grammar.addresses.test(text);
}

export function isAdvice(sentence: Said | undefined): boolean {
  return sentence !== undefined && sentence.grammar.advises.test(sentence.text);
}

export function isImmediate({ text, grammar }: Said): boolean {
  return grammar.immediate.test(text);
}

function stepInProse(said: Said[]): number | undefined {
  const position = said.findLastIndex(({ kind, move }) => kind !== "prose" || (move !== "state" && move !== "defer"));
  const step = said[position];
  if (step?.kind !== "prose" || !outlasts(step, said.slice(position + 1))) return undefined;
  // A step with no speaker that follows instructions to the user is one more of them.
  const isOwnHint = step.move === "hint" && !addressesUser(step) && !isAdvice(said[position - 1]);
  return step.move === "promise" || isOwnHint ? position : undefined;
}

/** Whether a step still hangs after the remarks that follow it. After a colon, they are what it announced. */
function outlasts(step: Said, asides: Said[]): boolean {
  if (asides.length === 0) return true;
  if (asides.length > ASIDES || dangles(step)) return false;
  if (!isImmediate(step) && !step.grammar.inquires.test(step.text)) return false;
  return asides.every((aside) => aside.paragraph === step.paragraph && !addressesUser(aside) && !isAdvice(aside));
}

/** A closing list or block means what its introduction says it means: a plan, a summary, or advice. */
function stepBeforeDisplay(said: Said[]): number | undefined {
  const position = said.findLastIndex(({ kind }) => kind === "prose");
  const lead = said[position];
  const display = said.slice(position + 1);
  if (display.some(({ move }) => move === "ask" || move === "offer" || move === "wait")) return undefined;
  if (lead && announces(lead, display[0]?.kind)) return position;
  const last = display.at(-1);
  const isOwnPlan = last?.move === "promise" && last.grammar.speaker.test(last.text);
  return isOwnPlan && !(lead && (handsOver(lead) || addressesUser(lead))) ? said.length - 1 : undefined;
}

function announces(lead: Said, display: Part["kind"] | undefined): boolean {
  // "Running the tests:" announces a command, but reports any other block.
  if (lead.move === "hint") return display === "command" && !addressesUser(lead);
  return lead.move === "promise" && !(display === "block" && lead.grammar.illustrates.test(lead.text));
}

function dangles({ text }: Said): boolean {
  return /[:：]$/.test(text);
}

function handsOver({ move }: Said): boolean {
  return move === "ask" || move === "offer" || move === "defer";
}
