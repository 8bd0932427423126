import type { Draft, Summary } from "../../ports/transcript.ts";
import type { Message } from "../context.ts";
import { clipToFit } from "./clip.ts";
import { chooseCut, summaryAllowance, unansweredFrom } from "./cut.ts";
import type { Reading } from "./gauge.ts";
import type { Situation } from "./summariser.ts";
import { sum, weighText } from "./weight.ts";

/** A summary is not worth its request for less than this, nor for less than a tenth of the threshold while all fits. */
const LEAST_GAIN = 1000;
/** What a summary usually takes, for choosing a cut before the summary exists. */
const USUAL_SUMMARY = 2000;

export function fits({ reading, budget }: Situation): boolean {
  return reading.fixed + load(reading, reading.messages.length) <= budget.ceiling;
}

export function isFull(situation: Situation): boolean {
  return situation.reading.tokens >= situation.budget.threshold || !fits(situation);
}

/**
 * Where to cut, or undefined when a summary would gain too little. A summary that was started ahead is taken as it is
 * wherever that gets below the threshold, since any other cut means waiting for a second one.
 */
export function planCut(situation: Situation, coveredAhead: number | undefined): number | undefined {
  const { reading, budget } = situation;
  const { messages, likely, fixed } = reading;
  const usual = chooseCut(reading, budget);
  const summary = Math.min(USUAL_SUMMARY, summaryAllowance(budget));
  const isEnough = (cut: number): boolean =>
    cut >= usual || fixed + summary + sum(messages.slice(cut), likely) < budget.threshold;
  const cut =
    coveredAhead !== undefined && coveredAhead <= unansweredFrom(messages) && isEnough(coveredAhead)
      ? coveredAhead
      : usual;
  return isWorthSummarising(situation, cut) ? cut : undefined;
}

export function isWorthSummarising(situation: Situation, cut: number): boolean {
  const { reading, budget } = situation;
  const gainOf = (message: Message): number =>
    message.kind === "summary"
      ? Math.max(0, reading.worst(message) - summaryAllowance(budget))
      : reading.likely(message);
  const least = fits(situation) ? budget.threshold / 10 : Math.min(LEAST_GAIN, budget.threshold / 20);
  return sum(reading.messages.slice(0, cut), gainOf) >= least;
}

export interface ClipScope {
  /** Messages before this index are not clipped. */
  from: number;
  /** What those will cost, in tokens. */
  before: number;
  /** Leave room to work in, rather than fill the window: true where a compaction can follow. */
  roomy: boolean;
  canRecall: boolean;
}

/** The clips that make the request fit. None while it does. */
export function planClips({ reading, budget }: Situation, { from, before, roomy, canRecall }: ClipScope): Draft[] {
  const messages = reading.messages.slice(from);
  const taken = reading.fixed + before;
  if (taken + sum(messages, reading.worst) <= budget.ceiling) return [];
  const targets = roomy ? [budget.threshold, budget.ceiling] : [budget.ceiling];
  return clipToFit(
    messages,
    reading,
    targets.map((target) => target - taken),
    canRecall,
  );
}

/** The most that the first `count` messages may cost. */
export function load({ messages, counted, likely, worst }: Reading, count: number): number {
  const known = Math.min(counted, count);
  return sum(messages.slice(0, known), likely) + sum(messages.slice(known, count), worst);
}

export function worstOf(summary: Summary, reading: Reading): number {
  return (weighText(summary.text) + 30) * reading.worstDensity;
}
