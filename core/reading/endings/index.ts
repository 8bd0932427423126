import { lastParts } from "./prose.ts";
import { readSentence } from "./sentence.ts";
import { addressesUser, findStep, isAdvice, isImmediate, presentsExample, type Said } from "./step.ts";
import { findWrittenCall } from "./written-call.ts";

/**
 * - `stalled`: the model announced a step of its own and did not take it, said nothing, or wrote a tool call as text.
 * - `asks-user`: a question, or a request for consent, input or action.
 * - `waiting`: for background work or some other event.
 * - `finished`: completion, an offer, a refusal or a stated blocker.
 * - `unclear`: no sign either way.
 */
type Ending = "stalled" | "asks-user" | "waiting" | "finished" | "unclear";

/** How many sentences before a step can still hold it back. */
const SHORTLY_BEFORE = 3;
const LAST_PARTS = 40;

/**
 * Reads how a reply with no tool call ends: who acts next, and when. A doubt counts against `stalled`, because a
 * missed stall costs a typed "continue" while a false one may act without consent. Never throws; linear in the text.
 */
function kindOf(text: string): Ending {
  const reply = withoutThinking(text);
  if (reply === "") return "stalled";
  const call = findWrittenCall(reply);
  const said = readParts(call?.before ?? reply);
  if (call && presentsExample(said.at(-1), call.fenced)) return restingEnding(said);
  const step = call ? said.length : findStep(said);
  return step === undefined ? restingEnding(said) : (heldBack(said, step) ?? "stalled");
}

/** Whether the model stopped short of its own next step, handed the turn to the user, or neither. */
export function classifyEnding(text: string): "stalled" | "asks-user" | "done" {
  const ending = kindOf(text);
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

/** What was said just before a step may make it wait for the user or for an event. */
function heldBack(said: Said[], position: number): Ending | undefined {
  const step = said[position];
  const earlier = recent(said.slice(0, position));
  // "Why does it fail? Let me check the log." asks nobody.
  const inquires = step?.grammar.inquires.test(step.text) ?? false;
  if (earlier.some((sentence) => sentence.move === "ask" && !(inquires && isImpersonal(sentence)))) return "asks-user";
  if (step?.kind !== "prose" || isImmediate(step)) return undefined;
  const previous = earlier.at(-1);
  if (previous?.move === "wait") return "waiting";
  if (previous?.move === "offer" || previous?.move === "defer") return "finished";
  return isAdvice(previous) ? "asks-user" : undefined;
}

/** The ending of a reply that leaves no step hanging. */
function restingEnding(said: Said[]): Ending {
  const last = recent(said);
  if (last.some((sentence, index) => sentence.move === "ask" && !answers(last[index + 1], sentence)))
    return "asks-user";
  if (last.some(({ move }) => move === "wait")) return "waiting";
  return last.some(({ move }) => move === "offer" || move === "conclude") ? "finished" : "unclear";
}

/** The last few sentences. The options of a question, or the command it is about, do not make it less recent. */
function recent(said: Said[]): Said[] {
  const first = said.filter(({ kind }) => kind === "prose").at(-SHORTLY_BEFORE);
  return first ? said.slice(said.indexOf(first)) : said;
}

/** "Why did it fail? The token had expired." answers itself. */
function answers(next: Said | undefined, question: Said): boolean {
  return isImpersonal(question) && next?.kind === "prose" && (next.move === "state" || next.move === "conclude");
}

function isImpersonal(question: Said): boolean {
  return /[?？]$/.test(question.text) && !addressesUser(question);
}

/** How a reply ends, and the name of the rule that says so. "offers-more" is finished work with a question after it. */
export interface EndingReading {
  kind: Ending | "offers-more";
  rule: string;
}

export function readEnding(text: string): EndingReading {
  const reply = withoutThinking(text);
  return { kind: kindOf(text), rule: reply === "" ? "empty" : findWrittenCall(reply) ? "written-call" : "wording" };
}

/** The question to show the user. */
export function questionIn(text: string): string {
  return withoutThinking(text).slice(-600);
}
