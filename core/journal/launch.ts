import * as v from "valibot";
import { amount, readerOf } from "./record-reader.ts";

export const LAUNCH = "stamina:launch";

/** What counts against a supervised run's budget and its cap on restarts. */
export const Spending = v.object({ cost: amount, turns: amount, restarts: amount });
export type Spending = v.InferOutput<typeof Spending>;

const Launch = v.object({
  /** When the supervisor started, in epoch ms. Every launch of one supervised run has the same. */
  runStartedAt: amount,
  isRestart: v.boolean(),
  /** Counts the run's launches, and its prompts, from 0. Each prompt of a launch gets a record. */
  number: v.optional(amount),
  prompt: v.optional(amount),
  /** The message that follows is the supervisor's own. */
  isAutomatic: v.optional(v.boolean()),
  /** The flags that the user gave, by the setting that each replaces, such as "budget.maxCost": "--max-cost". */
  flags: v.optional(v.record(v.string(), v.string())),
  /** What counts against the run's budget from before this record: in an earlier session, or before a crash. */
  spentBefore: v.optional(Spending),
});
export type Launch = v.InferOutput<typeof Launch>;

export const launchIn = readerOf(LAUNCH, Launch);

/** The tally's part that a launch hands on. */
export function spendingIn({ cost, turns, restarts }: Spending): Spending {
  return { cost, turns, restarts };
}

/** Raises a tally to what was spent before. It may hold that already, so the two are never added. */
export function countEarlierSpending(tally: Spending, before: Spending | undefined): void {
  for (const key of ["cost", "turns", "restarts"] as const) tally[key] = Math.max(tally[key], before?.[key] ?? 0);
}
