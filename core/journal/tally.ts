import type { Usage } from "../../ports/transcript.ts";

/** What a stretch of a session has done and spent. */
export interface Tally extends Usage {
  /** Epoch ms. */
  startedAt: number;
  /** Replies that did not fail. */
  turns: number;
  nudges: number;
  waits: number;
  restarts: number;
  compactions: number;
  /** The model has been told that the budget is nearly spent. */
  wasWarned: boolean;
}

export const NO_USAGE: Readonly<Usage> = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, cost: 0 };

export function newTally(startedAt: number): Tally {
  return { startedAt, turns: 0, nudges: 0, waits: 0, restarts: 0, compactions: 0, wasWarned: false, ...NO_USAGE };
}

export function addUsage(tally: Usage, usage: Usage): void {
  tally.input += usage.input;
  tally.output += usage.output;
  tally.cacheRead += usage.cacheRead;
  tally.cacheWrite += usage.cacheWrite;
  tally.cost += usage.cost;
}

/** What `total` holds and `counted` does not. */
export function usageBeyond(total: Usage, counted: Usage): Usage {
  const rest = { ...NO_USAGE };
  for (const key of Object.keys(rest) as (keyof Usage)[]) rest[key] = Math.max(0, total[key] - counted[key]);
  return rest;
}
