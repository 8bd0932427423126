import type { ModelChoice } from "../../ports/llm-host.ts";
import type { Draft } from "../../ports/transcript.ts";
import type { RecordedDecision, RecordedOutcome } from "../journal/records.ts";
import type { Lesson } from "../journal/failure-records.ts";

/** "leave" is for a stop that is not ours to judge: the user ended the run, or something else continues it. */
export type EndingAction = "leave" | "done" | "ask" | "give-up";
export type ContinuingAction =
  | "nudge"
  | "answer"
  | "warn"
  | "allow"
  | "repair"
  | "make-room"
  | "wait"
  | "fall-back"
  | "retry";

/** What to do about a run. The host appends `entries`, then makes another request if `continue`. */
export interface Decision extends RecordedDecision {
  action: EndingAction | ContinuingAction;
  /** Why, in words for the user. */
  reason: string;
  entries: Draft[];
  continue: boolean;
  /** Epoch ms. The keeper's `beforeTurn` sits this out. */
  waitUntil?: number;
}

/** A stop that deserves a nudge, as pi-compaction-continue's tracking describes one. */
export interface NudgeCandidate {
  recoveryKind: "overflow" | "ralph" | "assistant-stall";
  /** What happened, as a clause. */
  reason: string;
  loop?: string;
  iteration?: number;
  compactionId?: string;
}

/** A policy's answer: the decision, and the effects that the keeper is to carry out with it. */
export interface Ruling extends Omit<Decision, "policy"> {
  /** Changes to history that the next request tries out, in place of any that were on trial. */
  trial?: Draft[];
  /** What is learnt at once. */
  lesson?: Lesson;
  /** `returnAt` is when the user's own model is expected back. */
  switchTo?: { model: ModelChoice; returnAt: number };
  /** Saves a recovery report, in case the process does not outlast the wait. */
  checkpoint?: boolean;
  /** For tracking. With `skipReason`, no nudge was sent. */
  candidate?: NudgeCandidate & { skipReason?: string };
}

const OUTCOMES: Record<EndingAction, RecordedOutcome | undefined> = {
  leave: undefined,
  done: "finished",
  ask: "asking",
  "give-up": "gave-up",
};

export function end(action: EndingAction, reason: string, more: Partial<Ruling> = {}): Ruling {
  return { action, reason, entries: [], continue: false, outcome: OUTCOMES[action], ...more };
}

export function goOn(action: ContinuingAction, reason: string, more: Partial<Ruling> = {}): Ruling {
  return { action, reason, entries: [], continue: true, ...more };
}
