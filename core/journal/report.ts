import type { Journal } from "./journal.ts";
import type { Outcome } from "./records.ts";

/** How a session's latest task went. */
export interface Report {
  sessionId: string;
  outcome: Outcome;
  reason: string;
  question?: string;
  /** ISO 8601, like `endedAt` and `waitingUntil`. */
  startedAt: string;
  endedAt?: string;
  waitingUntil?: string;
  turns: number;
  /** US dollars, side requests and subagents included. */
  cost: number;
  tokens: { input: number; output: number; cacheRead: number; cacheWrite: number };
  nudges: number;
  waits: number;
  restarts: number;
  compactions: number;
  check?: { command: string; passed: boolean };
}

export interface ReportViewpoint {
  sessionId: string;
  /** A process has the session open. */
  isLive: boolean;
  now: number;
}

export function reportOf(journal: Journal, { sessionId, isLive, now }: ReportViewpoint): Report {
  const { ending, check } = journal;
  const { startedAt, turns, cost, input, output, cacheRead, cacheWrite, nudges, waits, restarts, compactions } =
    journal.tallies.task;
  const wait = journal.wait && journal.wait.until > now ? journal.wait : undefined;
  const iso = (time: number): string => new Date(Math.min(time, 8.64e15)).toISOString();
  return {
    sessionId,
    ...standing(journal, isLive, wait),
    ...(ending?.question !== undefined && { question: ending.question }),
    startedAt: iso(startedAt || now),
    ...(ending && { endedAt: iso(ending.at) }),
    ...(wait && { waitingUntil: iso(wait.until) }),
    turns,
    cost,
    tokens: { input, output, cacheRead, cacheWrite },
    nudges,
    waits,
    restarts,
    compactions,
    ...(check && { check }),
  };
}

function standing({ ending }: Journal, isLive: boolean, wait: Journal["wait"]): Pick<Report, "outcome" | "reason"> {
  if (ending?.outcome && (isLive || ending.outcome !== "waiting"))
    return { outcome: ending.outcome, reason: ending.reason };
  if (!isLive) return { outcome: "crashed", reason: "the process ended with no outcome on record" };
  return wait
    ? { outcome: "waiting", reason: `waiting out a ${wait.label}` }
    : { outcome: "running", reason: "the model is at work" };
}
