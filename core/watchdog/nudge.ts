import type { Entry, Note } from "../../ports/transcript.ts";
import { AUTOMATIC_DISCLAIMER } from "../authorship.ts";
import { tagged } from "../text/quoting.ts";

export const ANSWER_TOOL = "watchdog_answer";
export const STATE_TOOL = "compaction_continue_state";
const NUDGE = "compaction-continue:watchdog-nudge";

/** A stop that deserves a nudge. */
export interface Candidate {
  recoveryKind: "overflow" | "ralph" | "assistant-stall";
  /** What happened, as a clause. */
  reason: string;
  loop?: string;
  iteration?: number;
  compactionId?: string;
}

const TITLES: Record<Candidate["recoveryKind"], string> = {
  overflow: "Idle after an overflow",
  ralph: "Ralph loop left idle",
  "assistant-stall": "Stalled turn",
};

export function nudgeFor(candidate: Candidate, canAnswer: boolean): Note {
  const lines = [
    AUTOMATIC_DISCLAIMER,
    `The run stopped: ${candidate.reason}.`,
    canAnswer
      ? `Do not reply to this in prose. First call ${ANSWER_TOOL}, with done set to whether the user's task is finished.`
      : "Do not acknowledge this message. Check whether the user's task is finished.",
    "If it is finished, give your final answer and stop. If it is not, take the next concrete step now.",
    "If that step needs the user's decision or consent, ask for it and stop.",
  ];
  if (candidate.loop !== undefined) {
    lines.push(
      "You are in a Ralph loop: end an iteration with ralph_done, and write <promise>COMPLETE</promise> only when the whole loop is truly finished.",
    );
  }
  return {
    kind: "note",
    type: NUDGE,
    text: tagged("watchdog_nudge", lines.join("\n"), 'source="pi-compaction-continue" not_user_request="true"'),
    details: { version: 1, kind: "watchdog_nudge", title: TITLES[candidate.recoveryKind], ...candidate },
  };
}

export function isNudge(entry: Entry): boolean {
  return entry.kind === "note" && entry.type === NUDGE;
}
