import type { Audience } from "../../ports/llm-host.ts";
import type { Settings } from "../settings/schema.ts";
import { count, duration } from "../text/wording.ts";
import type { Journal } from "./journal.ts";
import type { Tally } from "./tally.ts";

export const HOUR_MS = 3_600_000;

/** The money, the time or the turns that a budget allows. */
export interface BudgetPart {
  setting: keyof Settings["budget"];
  /** "$5", "8h", "40 turns". */
  size: string;
  /** The same as a number: dollars, milliseconds or turns. */
  most: number;
}

/** What counts against the budget: a supervised run as a whole, and otherwise all since the user's latest message. */
export function spendingOf(journal: Journal, audience: Audience): Tally {
  return audience === "supervised" && journal.launch ? journal.tallies.launch : journal.tallies.request;
}

/** When time runs out, in epoch ms. */
export function deadlineOf({ startedAt }: Tally, { maxHours }: Settings["budget"]): number {
  return maxHours === null || startedAt === 0 ? Infinity : startedAt + maxHours * HOUR_MS;
}

/** The parts of the budget that are set. */
export function partsOfBudget({ maxCost, maxHours, maxTurns }: Settings["budget"]): BudgetPart[] {
  const parts: BudgetPart[] = [];
  if (maxCost !== null) parts.push({ setting: "maxCost", size: `$${maxCost}`, most: maxCost });
  if (maxHours !== null)
    parts.push({ setting: "maxHours", size: duration(Math.round(maxHours * HOUR_MS)), most: maxHours * HOUR_MS });
  if (maxTurns !== null) parts.push({ setting: "maxTurns", size: count(maxTurns, "turn"), most: maxTurns });
  return parts;
}

/** The part of the budget that is nearest to its end, if any is set. Its `share` is 1 or more when it is spent. */
export function tightestPart(
  { cost, turns, startedAt }: Tally,
  budget: Settings["budget"],
  now: number,
): (BudgetPart & { share: number }) | undefined {
  const used = { maxCost: cost, maxTurns: turns, maxHours: startedAt > 0 ? now - startedAt : 0 };
  return partsOfBudget(budget)
    .map((part) => ({ ...part, share: used[part.setting] / part.most }))
    .sort((a, b) => b.share - a.share)[0];
}

export function isSpent(journal: Journal, { budget }: Settings, audience: Audience, now: number): boolean {
  return (tightestPart(spendingOf(journal, audience), budget, now)?.share ?? 0) >= 1;
}
