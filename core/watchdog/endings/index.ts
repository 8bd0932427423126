import { lastParts, type Part } from "./prose.ts";
import { readSentence, type Sentence } from "./sentence.ts";
import { findWrittenCall } from "./written-call.ts";

/**
 * - `stalled`: the model announced a step of its own and did not take it, said nothing, or wrote a tool call as text.
 * - `asks-user`: a question, or a request for consent, input or action.
 * - `waiting`: for background work or some other event.
 * - `finished`: completion, an offer, a refusal or a stated blocker.
 * - `unclear`: no sign either way.
 */
export type Ending = "stalled" | "asks-user" | "waiting" | "finished" | "unclear";

type Said = Part & Sentence;

/** How many sentences before a step can still hold it back. */
const SHORTLY_BEFORE = 3;
/** How many remarks may follow a promise, as in "Let me fix the import. It points at the old path." */
const ASIDES = 2;
const LAST_PARTS = 40;

/**
 * Reads how a reply with no tool call ends: who acts next, and when. A doubt counts against `stalled`, because a
 * missed stall costs a typed "continue" while a false one may act without consent. Never throws; linear in the text.
 */
export function readEnding(text: string): Ending {
  const reply = withoutThinking(text);
  if (reply === "") return "stalled";
  const call = findWrittenCall(reply);
  const said = readParts(call?.before ?? reply);
  const step = call ? callPosition(said, call.fenced) : stepPosition(said);
  return step === undefined ? restingEnding(said) : (heldBack(said, step) ?? "stalled");
}

/** Whether the model stopped short of its own next step, handed the turn to the user, or neither. */
export function classifyEnding(text: string): "stalled" | "asks-user" | "done" {
  const ending = readEnding(text);
  return ending === "stalled" || ending === "asks-user" ? ending : "done";
}

/** Some servers leave a model's reasoning at the start of its text. */
function withoutThinking(text: string): string {
  const visible = text
    .replace(/[\u200B\u2060\uFEFF]/g, "")
    .replaceAll("\r\n", "\n")
    .trim();
  return visible.replace(/^<(think(?:ing)?)>[^]*?(?:<\/\1>|$)/, "").trim();
}

function readParts(reply: string): Said[] {
  const parts = lastParts(reply).slice(-LAST_PARTS);
  const context = parts
    .slice(-5)
    .map(({ text }) => text)
    .join(" ");
  return parts.map((part) => ({ ...part, ...readSentence(part.text, context) }));
}

/** Where a written call stands, unless it is on show as an example. */
function callPosition(said: Said[], fenced: boolean): number | undefined {
  const lead = said.at(-1);
  if (!lead || lead.move === "promise" || lead.move === "hint") return said.length;
  const isExample = lead.grammar.illustrates.test(lead.text)
    ? !/[.。]$/.test(lead.text) || fenced
    : fenced && dangles(lead);
  return isExample ? undefined : said.length;
}

/** Where the step that the reply leaves hanging was announced. */
function stepPosition(said: Said[]): number | undefined {
  const last = said.at(-1);
  if (!last) return undefined;
  if (last.kind === "cut-off") return said.length - 1;
  if (dangles(last) && !handsOver(last)) return said.length - 1;
  return last.kind === "prose" ? stepInProse(said) : stepBeforeDisplay(said);
}

function stepInProse(said: Said[]): number | undefined {
  const position = said.findLastIndex(({ kind, move }) => kind !== "prose" || move !== "state");
  const step = said[position];
  const asides = said.slice(position + 1);
  if (step?.kind !== "prose" || asides.length > ASIDES) return undefined;
  const answers = dangles(step) && asides.length > 0;
  if (answers || asides.some((aside) => aside.paragraph !== step.paragraph || addressesUser(aside))) return undefined;
  if (step.move === "promise") return position;
  const isOwnHint = step.move === "hint" && !addressesUser(step) && !isAdvice(said[position - 1]);
  return isOwnHint && (asides.length === 0 || step.grammar.immediate.test(step.text)) ? position : undefined;
}

/** A closing list or block means what its introduction says it means: a plan, a summary, or advice. */
function stepBeforeDisplay(said: Said[]): number | undefined {
  const position = said.findLastIndex(({ kind }) => kind === "prose");
  const lead = said[position];
  const display = said.slice(position + 1);
  if (display.some(({ move }) => move === "ask" || move === "offer" || move === "wait")) return undefined;
  if (lead?.move === "promise") return position;
  if (lead?.move === "hint" && display[0]?.kind === "command" && !addressesUser(lead)) return position;
  const last = said.at(-1);
  const isOwnPlan = last?.move === "promise" && last.grammar.speaker.test(last.text);
  return isOwnPlan && !(lead && (handsOver(lead) || addressesUser(lead))) ? said.length - 1 : undefined;
}

/** What was said just before a step may make it wait for the user or for an event. */
function heldBack(said: Said[], position: number): Ending | undefined {
  const step = said[position];
  const earlier = said.slice(0, position);
  // The options of a question, or the command it is about, do not make it any less recent.
  const from = earlier.filter(({ kind }) => kind === "prose").at(-SHORTLY_BEFORE);
  const recent = earlier.slice(from ? earlier.indexOf(from) : 0);
  if (recent.some((sentence) => sentence.move === "ask" && !isOwnQuestion(sentence, step))) return "asks-user";
  if (!step || step.grammar.immediate.test(step.text)) return undefined;
  const previous = earlier.at(-1)?.move;
  if (previous === "wait") return "waiting";
  return previous === "offer" || previous === "defer" ? "finished" : undefined;
}

/** "Why does it fail? Let me check the log." asks nobody. */
function isOwnQuestion(question: Said, step: Said | undefined): boolean {
  const isImpersonal = /[?？]$/.test(question.text) && !addressesUser(question);
  return isImpersonal && step !== undefined && step.grammar.inquires.test(step.text);
}

/** The ending of a reply that leaves no step hanging. */
function restingEnding(said: Said[]): Ending {
  const from = said.filter(({ kind }) => kind === "prose").at(-SHORTLY_BEFORE);
  const recent = said.slice(from ? said.indexOf(from) : 0);
  const isAnswered = (sentence: Said) =>
    /[?？]$/.test(sentence.text) && !addressesUser(sentence) && isExplained(sentence, recent);
  if (recent.some((sentence) => sentence.move === "ask" && !isAnswered(sentence))) return "asks-user";
  if (recent.some(({ move }) => move === "wait")) return "waiting";
  return recent.some(({ move }) => move === "offer" || move === "conclude") ? "finished" : "unclear";
}

/** "Why did it fail? The token had expired." answers itself. */
function isExplained(question: Said, recent: Said[]): boolean {
  const next = recent[recent.indexOf(question) + 1];
  return next?.kind === "prose" && (next.move === "state" || next.move === "conclude");
}

function dangles({ text }: Said): boolean {
  return /[:：]$/.test(text);
}

function handsOver({ move }: Said): boolean {
  return move === "ask" || move === "offer" || move === "wait" || move === "defer";
}

function addressesUser({ text, grammar }: Said): boolean {
  return grammar.addresses.test(text);
}

/** A step with no speaker that follows instructions to the user is one more of them. */
function isAdvice(sentence: Said | undefined): boolean {
  return sentence !== undefined && sentence.grammar.advises.test(sentence.text);
}
