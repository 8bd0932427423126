import { lastBlocks, type MarkdownBlock } from "./markdown.ts";
import { hints, isOwnStep, offers, promises } from "./meaning.ts";
import { endsInColon, isQuestion, says, type Sentence, sentencesOf } from "./sentence.ts";
import { findWrittenCall } from "./written-call.ts";

/** The end of a reply, taken apart for the rules. */
export interface Ending {
  /** The reply without its reasoning. */
  visible: string;
  /** Whether it ends on a tool call written as text. The sentences are then those before the call. */
  writtenCall: boolean;
  /** All the sentences at the end of the reply. Few rules look past the closing, so they are split only on demand. */
  sentences: () => Sentence[];
  /** The last few sentences of prose, with the lists and blocks among and after them. */
  closing: Sentence[];
  /** The questions in the closing that are put to the user. */
  questions: Sentence[];
  /** The last sentence of prose, or a step just before it that it only remarks on. */
  last: Sentence | undefined;
  beforeLast: Sentence | undefined;
  /** The lists and blocks after the last prose. */
  shown: Sentence[];
}

const CLOSING_SENTENCES = 3;
const MOST_SENTENCES = 200;

/** A reply that asks something is read for its kind, and then at once for its question. */
let latest: { text: string; ending: Ending } | undefined;

export function endingOf(text: string): Ending {
  if (latest?.text !== text) latest = { text, ending: takeApart(text) };
  return latest.ending;
}

function takeApart(text: string): Ending {
  const visible = visibleText(text);
  const call = findWrittenCall(visible);
  const beforeCall = call ? lastBlocks(call.before) : [];
  const writtenCall = call !== undefined && !isIllustration(closingOf(beforeCall).at(-1), call.fenced);
  const blocks = writtenCall ? beforeCall : lastBlocks(visible);
  const closing = closingOf(blocks);
  const prose = closing.filter(({ kind }) => kind === "prose");
  const last = isRemarkOn(prose.at(-2), prose.at(-1)) ? -2 : -1;
  return {
    visible,
    writtenCall,
    sentences: () => blocks.flatMap(sentencesOf).slice(-MOST_SENTENCES),
    closing,
    questions: closing.filter((sentence, index) => isPutToUser(sentence, closing.slice(index + 1))),
    last: prose.at(last),
    beforeLast: prose.at(last - 1),
    shown: closing
      .slice(closing.findLastIndex(({ kind }) => kind === "prose") + 1)
      .filter(({ kind }) => kind !== "heading"),
  };
}

function closingOf(blocks: readonly MarkdownBlock[]): Sentence[] {
  const closing: Sentence[] = [];
  let proseLeft = CLOSING_SENTENCES;
  for (const [index, block] of [...blocks.entries()].reverse()) {
    for (const sentence of sentencesOf(block, index).reverse()) {
      closing.push(sentence);
      if (sentence.kind === "prose") proseLeft--;
      if (proseLeft === 0 || closing.length === MOST_SENTENCES) return closing.reverse();
    }
  }
  return closing.reverse();
}

/** Some servers leave a model's reasoning at the start of its text. */
function visibleText(text: string): string {
  return text
    .replace(/[\u200B\u2060\uFEFF]/g, "")
    .replace(/\r\n?/g, "\n")
    .trim()
    .replace(/^<(think(?:ing)?)>[^]*?(?:<\/\1>|$)/, "")
    .trim();
}

/** "Why did it fail? The token had expired." and "Why? Let me check." ask nobody. */
function isPutToUser(sentence: Sentence, following: Sentence[]): boolean {
  if (!isQuestion(sentence)) return false;
  const next = following.find(({ kind }) => kind === "prose");
  if (!next || offers(sentence) || says(sentence, "you", "question")) return true;
  if (sentence.kind === "item") return promises(next) && !says(next, "looks");
  if (says(sentence, "decision")) return true;
  return promises(next) ? !says(next, "looks") : !says(sentence, "rhetorical");
}

/** "I'll fix the import." is still the last step after "It points at the old path." or "Then I'll test it." */
function isRemarkOn(step: Sentence | undefined, remark: Sentence | undefined): boolean {
  if (!step || !remark || !isOwnStep(step) || !(promises(step) || says(step, "now"))) return false;
  if (!promises(remark) && (step.block !== remark.block || endsInColon(step))) return false;
  const standsAlone = isOwnStep(remark) || endsInColon(remark);
  return !standsAlone && !says(remark, "you", "advice", "done", "wait", "busy", "exit", "event", "later");
}

/** Whether the words before a written call put it on show. */
function isIllustration(lead: Sentence | undefined, fenced: boolean): boolean {
  if (!lead || promises(lead) || hints(lead)) return false;
  return says(lead, "example") ? fenced || !/[.。]$/.test(lead.words) : fenced && endsInColon(lead);
}
