import type { Note } from "../../ports/transcript.ts";
import { AUTOMATIC_DISCLAIMER } from "../session/authorship.ts";
import { end, goOn, type NudgeCandidate, type Ruling } from "./decision.ts";
import { ANSWER_TOOL, NUDGE } from "../session/own-names.ts";
import { tagged } from "../text/quoting.ts";
import { count } from "../text/wording.ts";
import type { Situation, StopEvent } from "./policy.ts";

const TITLES: Record<NudgeCandidate["recoveryKind"], string> = {
  overflow: "Idle after an overflow",
  ralph: "Loop left idle",
  "assistant-stall": "Stalled turn",
};

const GO_ON_FROM_CUT =
  "To finish the text that was cut off, repeat its last few words exactly and go on from there. Do not start it again.";

/** Nudges the model, or gives up when the nudges since the last progress have reached their cap. */
export function nudgeWithinCap(situation: Situation<StopEvent>, candidate: NudgeCandidate, rule: string): Ruling {
  const { journal, event, settings, evidence } = situation;
  const { nudges } = journal.sinceProgress;
  const { maxNudges } = settings.watchdog;
  if (nudges >= maxNudges) {
    const skipReason = `${count(nudges, "nudge")} brought no progress`;
    const reason = `${candidate.reason}, and ${skipReason} (watchdog.maxNudges). Say what to do next, or try another model`;
    return end("give-up", reason, { rule, giveUpCause: "stall", candidate: { ...candidate, skipReason } });
  }
  return goOn("nudge", `${candidate.reason}; nudged it (${nudges + 1} of ${maxNudges})`, {
    rule,
    candidate,
    entries: [
      nudgeFor(candidate, event.canAnswer, [
        journal.sinceWork.cutOff && rule === "cut-off" ? GO_ON_FROM_CUT : undefined,
        evidence.iteration?.reminder,
      ]),
    ],
  });
}

export function nudgeFor(candidate: NudgeCandidate, canAnswer: boolean, additions: (string | undefined)[] = []): Note {
  const lines = [
    AUTOMATIC_DISCLAIMER,
    `The run stopped: ${candidate.reason}.`,
    canAnswer
      ? `Do not reply to this in prose. First call ${ANSWER_TOOL}, with done set to whether the user's task is finished.`
      : "Do not acknowledge this message. Check whether the user's task is finished.",
    // An answer that is given again in full would be cut at the same place.
    `If it is finished, ${additions.includes(GO_ON_FROM_CUT) ? "" : "give your final answer in full, even if you gave it before, and "}stop. If it is not, take the next concrete step now.`,
    "If that step needs the user's decision or consent, ask for it and stop.",
    ...additions.filter(Boolean),
  ];
  return {
    kind: "note",
    type: NUDGE,
    // Programs that read sessions know the nudge by the name of the extension that we replace.
    text: tagged("watchdog_nudge", lines.join("\n"), 'source="pi-compaction-continue" not_user_request="true"'),
    details: { version: 1, kind: "watchdog_nudge", title: TITLES[candidate.recoveryKind], ...candidate },
  };
}
