import type { EntryOf, Usage } from "../../ports/transcript.ts";
import { type GateHistory, newGateHistory } from "../work/gate-history.ts";
import { type CallHistory, newCallHistory, type Repeat } from "./calls.ts";
import { newCourse, type RunCourse } from "./course.ts";
import type { Launch } from "./launch.ts";
import type { RecordedDecision, Timed } from "./records.ts";
import { newTally, NO_USAGE, type Tally } from "./tally.ts";
import { type FailureState, newFailureState } from "./trouble.ts";

/** What a first request may hold besides its messages. */
const MOST_PREAMBLE_TOKENS = 60_000;

/** What a branch of a session says about its run, as plain data. Only `fold.ts` changes it. */
export interface Journal extends FailureState, RunCourse {
  /** The user's latest own message, and how many there have been. */
  request?: EntryOf<"user">;
  requests: number;
  step: Step;
  calls: CallHistory;
  sinceProgress: Streaks;
  sinceWork: SinceWork;
  /** Whether the model has said that it is done, if it has answered the latest nudge. Work in between does not undo it. */
  answerToNudge?: boolean;
  /** The rules of the decisions since the user's request. */
  rulesSinceRequest: string[];
  /** The provider's latest count of a request, the most tokens added since, and whether the count outgrew what came before it. */
  counts: { latest: number; added: number; isDoubted: boolean };
  /** Upper bounds for any context: all the images of the branch. */
  images: { count: number; bytes: number };
  /** A compaction after which nothing has set the model going. */
  idleCompaction?: { id: string; isAfterReply: boolean };
  /** Messages that the user queued for after the task, and that have not been delivered. */
  queued: string[];
  /** `hasBegun`: a message has followed it. `requestsBefore` is `requests` as it stood then. */
  launch?: Launch & { hasBegun: boolean; requestsBefore: number };
  /** The questions of this task that got the user's standing answer. */
  assumed: string[];
  /** What subagents have booked as they went, and no tool result has stated again. */
  booked: Usage;
  work: GateHistory;
  check?: RecordedDecision["check"];
  /** `task` runs from the first request after a finished one, across questions, restarts and resumes. */
  tallies: { task: Tally; request: Tally; launch: Tally };
  /** The latest decisions and compactions, oldest first. */
  recent: Timed<Pick<RecordedDecision, "action" | "reason">>[];
}

/** What the model has said since it last worked or was sent a message. */
export interface SinceWork {
  /** Its latest words that came to their end. */
  answer?: string;
  /** Its latest words, if the output limit cut them off. */
  cutOff?: string;
  /** Words that were cut off before that work. The model may only have looked something up, to go on with them. */
  cutBeforeWork?: string;
  /** Its answer before a nudge or a self-check, unless it has since said that it was not done. */
  earlier?: string;
  /** Its latest answer to "is it done?", and how many replies in a row have been nothing but such an answer. */
  saidDone?: boolean;
  selfChecks: number;
}

/** The latest reply, and what has come of it. */
export interface Step {
  reply?: EntryOf<"reply">;
  isHidden: boolean;
  resultIds: string[];
  /** How many of its calls have ended, those inside scripts included. */
  callsEnded: number;
  /** The ids of its calls that have no result. */
  openCalls: Set<string>;
  /** Its calls that had come before with the same result. */
  repeats: Set<Repeat>;
  /** Digests of the results of the calls that its scripts made, by call id. */
  nestedResults?: Record<string, string>;
  /** The user has sent something since. */
  followedBy?: "user" | "software";
}

export interface Streaks {
  nudges: number;
  compactions: number;
  restarts: number;
  /** The rules of the decisions. */
  rules: string[];
}

export const newStep = (reply?: Step["reply"]): Step => ({
  reply,
  isHidden: false,
  resultIds: [],
  callsEnded: 0,
  openCalls: new Set(),
  repeats: new Set(),
});
export const newStreaks = (): Streaks => ({ nudges: 0, compactions: 0, restarts: 0, rules: [] });

export function newJournal(): Journal {
  return {
    requests: 0,
    step: newStep(),
    calls: newCallHistory(),
    sinceProgress: newStreaks(),
    sinceWork: { selfChecks: 0 },
    rulesSinceRequest: [],
    ...newFailureState(),
    ...newCourse(),
    counts: { latest: MOST_PREAMBLE_TOKENS, added: 0, isDoubted: false },
    images: { count: 0, bytes: 0 },
    queued: [],
    assumed: [],
    work: newGateHistory(),
    booked: { ...NO_USAGE },
    tallies: { task: newTally(0), request: newTally(0), launch: newTally(0) },
    recent: [],
  };
}
