import type { Outcome } from "../../journal/records.ts";
import { oneLine } from "../../text/quoting.ts";
import type { Findings } from "./findings.ts";
import type { Turn } from "./turn.ts";

/** What is known of the process that has the session open. */
export interface Liveness {
  /** The index of the first entry that it wrote. Infinity when no process has the session open. */
  boundary: number;
  /** It is not the process that asks. */
  isAnother: boolean;
}

type SessionEnd = Pick<Findings, "outcome" | "reason" | "question" | "turnCutOff">;

/** How the last run ended: as the keeper recorded it, or failing that as the last entries show. */
export function runEndOf(turn: Turn, liveness: Liveness): SessionEnd {
  if (!turn.recorded) return unrecordedEnd(turn, liveness);
  const { outcome, reason, question, rule, index } = turn.recorded;
  if (outcome === "waiting" && index < liveness.boundary)
    return ended("crashed", "the process ended while it waited for its own agents or jobs");
  // A signal and quitting are recorded as "stopped" too, with a rule that tells them from Esc.
  const turnCutOff = outcome === "gave-up" || outcome === "over-budget" || rule === "interrupted";
  return { outcome, reason, question, turnCutOff };
}

function unrecordedEnd(turn: Turn, { boundary, isAnother }: Liveness): SessionEnd {
  const { ending, wait, keepsRecords, awaitsOutcome } = turn;
  const isLive = turn.endingAt >= boundary;
  if (ending === "aborted") {
    // The keeper records Esc. So where it keeps records, an abort with none was the host shutting down.
    return keepsRecords && !isLive
      ? cutOff("stopped", "the process was told to quit")
      : ended("stopped", "it was aborted");
  }
  if (ending === "finished" && !awaitsOutcome) return ended("finished", "the model gave its answer");

  const failure = `a request failed: ${oneLine(turn.error ?? "no cause was given", 300)}`;
  const isUnwatchedFailure = ending === "error" && !keepsRecords;
  if (isUnwatchedFailure && !(isLive && isAnother)) return cutOff("gave-up", failure);
  if (isLive) {
    // A checkpoint is read only if this process dies, so to the process itself a failed turn counts as cut off.
    const turnCutOff = ending === "error" && !isAnother;
    return wait
      ? { outcome: "waiting", reason: wait, turnCutOff }
      : { outcome: "running", reason: "a turn is under way", turnCutOff };
  }
  if (wait) return cutOff("crashed", `the process ended in a wait: ${wait}`);
  if (ending === "error") return cutOff("crashed", `the process ended after ${failure}`);
  return cutOff("crashed", "the process ended before the run did");
}

function ended(outcome: Outcome, reason: string): SessionEnd {
  return { outcome, reason, turnCutOff: false };
}

function cutOff(outcome: Outcome, reason: string): SessionEnd {
  return { outcome, reason, turnCutOff: true };
}
