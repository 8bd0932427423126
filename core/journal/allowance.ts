import type { Audience } from "../../ports/llm-host.ts";
import type { Settings } from "../settings/schema.ts";
import { count, duration } from "../text/wording.ts";
import type { Journal } from "./journal.ts";
import type { Tally } from "./tally.ts";

const HOUR_MS = 3_600_000;

/** One of the user's bounds, and how much of it is gone. */
export interface Allowance {
  setting: keyof Settings["budget"];
  /** "$5", "8h", "40 turns". */
  size: string;
  /** 1 or more when it is spent. */
  share: number;
}

/** What counts against the budget: a supervised run as a whole, and otherwise all since the user's latest message. */
export function spendingOf(journal: Journal, audience: Audience): Tally {
  return audience === "supervised" && journal.launch ? journal.tallies.launch : journal.tallies.request;
}

/** When time runs out, in epoch ms. */
export function deadlineOf({ startedAt }: Tally, { maxHours }: Settings["budget"]): number {
  return maxHours === null || startedAt === 0 ? Infinity : startedAt + maxHours * HOUR_MS;
}

/** The bound that is nearest to its end, if there is any. */
export function tightestAllowance(spent: Tally, budget: Settings["budget"], now: number): Allowance | undefined {
  const { maxCost, maxHours, maxTurns } = budget;
  const allowances: Allowance[] = [];
  if (maxCost !== null) allowances.push({ setting: "maxCost", size: `$${maxCost}`, share: spent.cost / maxCost });
  if (maxTurns !== null)
    allowances.push({ setting: "maxTurns", size: count(maxTurns, "turn"), share: spent.turns / maxTurns });
  if (maxHours !== null && spent.startedAt > 0) {
    const ms = maxHours * HOUR_MS;
    allowances.push({ setting: "maxHours", size: duration(Math.round(ms)), share: (now - spent.startedAt) / ms });
  }
  return allowances.sort((a, b) => b.share - a.share)[0];
}

export function isSpent(journal: Journal, { budget }: Settings, audience: Audience, now: number): boolean {
  return (tightestAllowance(spendingOf(journal, audience), budget, now)?.share ?? 0) >= 1;
}
