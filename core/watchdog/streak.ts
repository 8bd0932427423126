import type { Entry } from "../../ports/transcript.ts";
import { isSubstantive, userWordsIn } from "../authorship.ts";
import { readEnding } from "../reading/endings/index.ts";
import { ANSWER_TOOL, isNudge, STATE_TOOL } from "./nudge.ts";

/**
 * The nudges since the last progress. Counted from the branch, so it holds across reloads, restarts and forks.
 * `stalled` is a reply already known to be a stall.
 */
export function nudgeStreak(branch: readonly Entry[], stalled?: Entry): number {
  const isUsers = userWordsIn(branch);
  let streak = 0;
  let wasNudged = false;
  for (const entry of branch.toReversed()) {
    if (isRealWork(entry) || (isUsers(entry) && isSubstantive(entry))) break;
    if (isNudge(entry)) {
      streak++;
      wasNudged = true;
    } else if (entry.kind === "reply") {
      const isAnswer = entry.stop === "stop" && entry.calls.length === 0 && entry !== stalled && !wasNudged;
      if (isAnswer && readEnding(entry.text).kind !== "stalled") break;
      wasNudged = false;
    }
  }
  return streak;
}

/** Talking to the watchdog is not work. */
export function isRealWork(entry: Entry): boolean {
  if (entry.kind === "reply") return Boolean(entry.ownToolRuns);
  return entry.kind === "result" && entry.tool !== ANSWER_TOOL && entry.tool !== STATE_TOOL;
}
