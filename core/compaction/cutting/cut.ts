import type { Message } from "../../session/context.ts";
import type { Budget } from "../measuring/budget.ts";
import { isClippable, LEAST_CLIPPED_WEIGHT } from "./clip.ts";
import type { MeasuredContext } from "../measuring/gauge.ts";
import { sum } from "../measuring/weight.ts";

/** The sentences and tags around the parts of a summary. */
const SUMMARY_FRAME = 250;

/**
 * Where to cut the context: what lies before is summarised, the rest is kept. The cut keeps the recent budget, and
 * whatever the model has yet to answer unless that cannot fit even when clipped. It never parts a call from its result.
 */
export function chooseCut(context: MeasuredContext, budget: Budget): number {
  const { messages, likely } = context;
  const places = safePlaces(messages);
  const unanswered = unansweredFrom(messages);

  let cut = unanswered;
  let kept = sum(messages.slice(cut), likely);
  for (const [index, message] of [...messages.slice(0, cut).entries()].reverse()) {
    kept += likely(message);
    if (kept > budget.recent) break;
    if (places.has(index)) cut = index;
  }

  // A final reply is what a headless run prints, so it stays whatever its size.
  if (messages.at(-1)?.kind === "reply") return cut;
  const later = [...places].filter((place) => place > cut).sort((a, b) => a - b);
  return [cut, ...later].find((place) => canFit(context, budget, place)) ?? messages.length;
}

/** Where the messages start that the model has not acted on: its last tool batch, or what came after its last reply. */
export function unansweredFrom(messages: readonly Message[]): number {
  const replyAt = messages.findLastIndex(({ kind }) => kind === "reply");
  const reply = messages[replyAt];
  if (reply?.kind !== "reply") return messages[0]?.kind === "summary" ? 1 : 0;
  return reply.calls.length > 0 || replyAt === messages.length - 1 ? replyAt : replyAt + 1;
}

/** The most that a summary can take. */
export function longestSummary(budget: Budget): number {
  return budget.narrative + budget.requests + budget.skills + budget.lists + budget.opening + SUMMARY_FRAME;
}

function safePlaces(messages: readonly Message[]): Set<number> {
  const places = new Set<number>();
  let insideBatch = false;
  for (const [index, { kind }] of [...messages.entries()].reverse()) {
    if (kind === "result" || kind === "reply") insideBatch = kind === "result";
    if (!insideBatch) places.add(index);
  }
  return places;
}

function canFit({ messages, fixed, worst, worstDensity }: MeasuredContext, budget: Budget, cut: number): boolean {
  const smallest = (message: Message): number =>
    isClippable(message) ? Math.min(worst(message), LEAST_CLIPPED_WEIGHT * worstDensity) : worst(message);
  const summary = Math.min(longestSummary(budget), sum(messages.slice(0, cut), worst));
  return fixed + summary + sum(messages.slice(cut), smallest) <= budget.ceiling;
}
