import type { LlmHost } from "../../../ports/llm-host.ts";
import type { EntryOf, Summary } from "../../../ports/transcript.ts";
import type { Message } from "../../session/context.ts";
import { type ClipPlan, clipToFit, isClippable } from "./clip.ts";
import { chooseCut, longestSummary, unansweredFrom } from "./cut.ts";
import type { MeasuredContext } from "../measuring/gauge.ts";
import type { Compaction, Occupancy } from "../measuring/occupancy.ts";
import { IMAGE_WEIGHT, sum, weighText } from "../measuring/weight.ts";

/** A summary is not worth its request for less than this, nor for less than a tenth of the threshold while all fits. */
const LEAST_GAIN = 1000;
/** What a summary usually takes, for choosing a cut before the summary exists. */
const USUAL_SUMMARY = 2000;
/** With less than this for the conversation, a summary could hold neither the task nor the work. */
const LEAST_CONVERSATION = 1200;
/** What a reply is left at the least, so that the user's message need not be clipped. */
const LEAST_REPLY = 1000;
/** The most characters that a token of pasted text is likely to hold, in any script. */
const MOST_CHARS_PER_TOKEN = 5;
/** Two thresholds, or two estimates of one context, that differ by no more than this share count as the same. */
const CLOSE_SHARE = 0.05;
const NO_CLIPS: ClipPlan = { messages: [], weight: Infinity };

export function fits({ context, budget }: Occupancy): boolean {
  // Most turns are settled by the first test, which reads no message.
  const atMost = (context.tokens * context.worstDensity) / context.density;
  return atMost < budget.ceiling || context.fixed + load(context, context.messages.length) <= budget.ceiling;
}

export function isFull(occupancy: Occupancy): boolean {
  return occupancy.context.tokens >= occupancy.budget.threshold || !fits(occupancy);
}

/**
 * Whether a full context is left for the host to compact, with our summary. Only then do its extensions hear of the
 * compaction. If the host has not begun by a little past its threshold, its estimate is too low, and we go ahead.
 */
export function isLeftToHost(
  occupancy: Occupancy,
  own: ReturnType<NonNullable<LlmHost["ownCompaction"]>> | undefined,
  hostIsNext: boolean,
): boolean {
  const { context, budget, wasRejected } = occupancy;
  if (own?.leastHistory === undefined || wasRejected || context.doubtsUsage) return false;
  const isClose = Math.abs(own.threshold - budget.threshold) <= budget.threshold * CLOSE_SHARE;
  if (!isClose || context.tokens - context.fixed <= own.leastHistory) return false;
  return hostIsNext || (fits(occupancy) && context.tokens < own.threshold * (1 + CLOSE_SHARE));
}

/** The system prompt and the tools leave no room. The context is then left whole, for a model that can hold it. */
export function isHopeless({ context, budget }: Occupancy): boolean {
  return budget.ceiling - context.fixed < LEAST_CONVERSATION;
}

/**
 * Where to cut, or undefined when a summary would gain too little. A summary that was started ahead and covers less
 * than usual is taken as it is wherever that gets below the threshold, since any other cut means waiting for another.
 */
export function planCut(occupancy: Occupancy, coveredAhead: number | undefined): number | undefined {
  const { context, budget } = occupancy;
  const { messages, likely, fixed } = context;
  const usual = chooseCut(context, budget);
  const summary = Math.min(USUAL_SUMMARY, longestSummary(budget));
  const isEnough = (cut: number): boolean => fixed + summary + sum(messages.slice(cut), likely) < budget.threshold;
  const cut = coveredAhead !== undefined && coveredAhead < usual && isEnough(coveredAhead) ? coveredAhead : usual;
  return isWorthSummarising(occupancy, cut) ? cut : undefined;
}

/** Whether a summary of only the first `count` messages, begun now, would free clearly less than one begun a step later. */
export function leavesLongTail(occupancy: Occupancy, count: number): boolean {
  const { context, budget } = occupancy;
  const tailWhenDue = budget.threshold - context.fixed - load(context, count);
  return !isFull(occupancy) && tailWhenDue > budget.recent + (budget.threshold - context.fixed) / 10;
}

export function isWorthSummarising(occupancy: Occupancy, cut: number): boolean {
  const { context, budget } = occupancy;
  const gainOf = (message: Message): number =>
    message.kind === "summary" ? Math.max(0, context.worst(message) - longestSummary(budget)) : context.likely(message);
  const least = fits(occupancy) ? budget.threshold / 10 : Math.min(LEAST_GAIN, budget.threshold / 20);
  return sum(context.messages.slice(0, cut), gainOf) >= least;
}

export interface ClipScope {
  /** The summary that has just been made. */
  made?: Compaction;
  /** History that is not ours to summarise is not ours to clip either. */
  isOursToSummarise: boolean;
  /** Someone else is about to compact that history, so it is no load. */
  othersAreNext?: boolean;
}

/** The clips that make the request fit: none while it does, nor where none would. */
export function planClips(occupancy: Occupancy, scope: ClipScope): ClipPlan {
  return clipsThatFit(occupancy, scope) ?? NO_CLIPS;
}

/** Whether the request can go out with no summary, if need be after clips. */
export function canMakeRoom(occupancy: Occupancy, isOursToSummarise: boolean): boolean {
  return !isHopeless(occupancy) && clipsThatFit(occupancy, { isOursToSummarise }) !== undefined;
}

function clipsThatFit(occupancy: Occupancy, scope: ClipScope): ClipPlan | undefined {
  const { context, budget, wasRejected } = occupancy;
  const { made, isOursToSummarise, othersAreNext } = scope;
  if (!made && fits(occupancy)) return NO_CLIPS;
  const from = made?.cut ?? (isOursToSummarise ? 0 : unansweredFrom(context.messages));
  const messages = context.messages.slice(from);
  const before = made ? worstOf(made.summary, context) : othersAreNext && !isOursToSummarise ? 0 : load(context, from);
  if (context.fixed + before + sum(messages, context.worst) <= budget.ceiling) return NO_CLIPS;

  const rigid = context.fixed + before + sum(messages, (each) => (isClippable(each) ? 0 : context.worst(each)));
  const clippable = messages.filter(isClippable);
  // Where a compaction can follow, room is left to work in.
  const targets = isOursToSummarise || othersAreNext ? [budget.threshold, budget.ceiling] : [budget.ceiling];
  const within = (some: readonly Message[], taken: number, limits: number[]): ClipPlan | undefined =>
    clipToFit(
      some,
      context,
      limits.map((limit) => limit - taken),
    );

  // The user's messages get the benefit of the doubt until the provider has spoken.
  const users = clippable.filter((message) => message.kind === "user");
  const counted = new Set(context.messages.slice(0, context.counted));
  const atBest = sum(users, (user) => (counted.has(user) ? context.likely(user) : leastTokensOf(user, context)));
  const others = clippable.filter(({ kind }) => kind !== "user");
  const last = wasRejected ? [] : [budget.window - LEAST_REPLY];
  const sparing = within(others, rigid + (wasRejected ? sum(users, context.worst) : atBest), [...targets, ...last]);
  return sparing ?? within(clippable, rigid, targets);
}

/** The most favourable estimate of a message that the provider has yet to count. Many images count for less than usual. */
function leastTokensOf(user: EntryOf<"user">, { likely, density }: MeasuredContext): number {
  const halfOfImages = (user.images?.length ?? 0) * IMAGE_WEIGHT * density * 0.5;
  return Math.min(likely(user) - halfOfImages, user.text.length / MOST_CHARS_PER_TOKEN + halfOfImages);
}

/** The most that the first `count` messages may cost. */
export function load({ messages, counted, likely, worst }: MeasuredContext, count: number): number {
  const known = Math.min(counted, count);
  return sum(messages.slice(0, known), likely) + sum(messages.slice(known, count), worst);
}

export function worstOf(summary: Summary, context: MeasuredContext): number {
  return (weighText(summary.text) + 30) * context.worstDensity;
}
