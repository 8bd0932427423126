import type { Model } from "../../ports/llm-host.ts";
import type { Draft, EntryOf, Usage } from "../../ports/transcript.ts";
import { nameOf } from "../session/model-names.ts";
import { type CallHistory, newCallHistory, type Repeat } from "./calls.ts";
import type { Away, Block, Launch, Lesson, RecordedDecision } from "./records.ts";
import { newTally, NO_USAGE, type Tally } from "./tally.ts";

/** A user can enlarge a local server, and a guess can be wrong, so a learnt limit is tried again after this long. */
export const LESSON_LASTS_MS = 3 * 3_600_000;

/** What a first request may hold besides its messages. */
const MOST_PREAMBLE_TOKENS = 60_000;

export type Timed<T> = T & { /** Epoch ms. */ at: number };

/** What a branch of a session says about its run, as plain data. Only `fold.ts` changes it. */
export interface Journal {
  /** The user's latest own message, and how many there have been. */
  request?: EntryOf<"user">;
  requests: number;
  step: Step;
  calls: CallHistory;
  sinceProgress: Streaks;
  /** Since the model last worked or was sent a message: its latest words, and its latest answer to "is it done?". */
  sinceWork: { answer?: string; saidDone?: boolean; selfChecks: number };
  /** The rules of the decisions since the user's request. */
  rulesSinceRequest: string[];
  trouble: Trouble;
  /** `trouble` as it was before the latest good reply, in case that reply turns out to be an error in disguise. */
  troubleBeforeReply: Trouble;
  /** What was on trial when a request passed, until it has been appended. */
  proven?: { drafts: Draft[]; lesson?: Lesson };
  /** The latest good reply answered a request that was made smaller on a guess, and that was not saved. */
  smallerHelped?: boolean;
  /** The largest request that has passed since the answering model last changed. */
  accepted: { model?: string; tokens: number };
  /** The provider's latest count of a request, the most tokens added since, and whether the count outgrew what came before it. */
  counts: { latest: number; added: number; isDoubted: boolean };
  /** Upper bounds for any context: all the images of the branch. */
  images: { count: number; bytes: number };
  lessons: Map<string, Timed<Lesson>>;
  blocks: Map<string, Block>;
  away?: Away;
  wait?: { until: number; label: string };
  /** The decision that ended the run, until something starts another. */
  ending?: Timed<RecordedDecision>;
  /** A filter ended the run, and the user has since asked to recover it. */
  refusal?: "stands" | "recovering";
  /** A compaction after which nothing has set the model going. */
  idleCompaction?: { id: string; isAfterReply: boolean };
  /** Messages that the user queued for after the task, and that have not been delivered. */
  queued: string[];
  /** `hasBegun`: a message has followed it. `requestsBefore` is `requests` as it stood then. */
  launch?: Launch & { hasBegun: boolean; requestsBefore: number };
  /** What subagents have booked as they went, and no tool result has stated again. */
  booked: Usage;
  check?: RecordedDecision["check"];
  /** `task` runs from the first request after a finished one, across questions, restarts and resumes. */
  tallies: { task: Tally; request: Tally; launch: Tally };
  /** The latest decisions and compactions, oldest first. */
  recent: Timed<Pick<RecordedDecision, "action" | "reason">>[];
}

/** The latest reply, and what has come of it. */
export interface Step {
  reply?: EntryOf<"reply">;
  /** Nothing but the user's own message came between the last good reply and this one. */
  answersUser: boolean;
  isHidden: boolean;
  resultIds: string[];
  /** The ids of its calls that have no result. */
  openCalls: Set<string>;
  /** Its calls that had come before with the same result. */
  repeats: Set<Repeat>;
  /** The user has sent something since. */
  followedBy?: "user" | "software";
}

export interface Streaks {
  nudges: number;
  compactions: number;
  restarts: number;
  /** The rules of the decisions. */
  rules: string[];
  /** Once the model has been told of a loop, how often it has repeated itself since. */
  repeatsSinceWarning?: number;
}

/** The failed requests since the last good reply or message from the user. */
export interface Trouble {
  failures: number;
  /** Epoch ms of the first decision about them. */
  since?: number;
  decisions: RecordedDecision[];
  trial: Draft[];
}

export const newStep = (reply?: Step["reply"], answersUser = false): Step => ({
  reply,
  answersUser,
  isHidden: false,
  resultIds: [],
  openCalls: new Set(),
  repeats: new Set(),
});
export const newStreaks = (): Streaks => ({ nudges: 0, compactions: 0, restarts: 0, rules: [] });
export const newTrouble = (): Trouble => ({ failures: 0, decisions: [], trial: [] });

export function newJournal(): Journal {
  return {
    requests: 0,
    step: newStep(),
    calls: newCallHistory(),
    sinceProgress: newStreaks(),
    sinceWork: { selfChecks: 0 },
    rulesSinceRequest: [],
    trouble: newTrouble(),
    troubleBeforeReply: newTrouble(),
    accepted: { tokens: 0 },
    counts: { latest: MOST_PREAMBLE_TOKENS, added: 0, isDoubted: false },
    images: { count: 0, bytes: 0 },
    lessons: new Map(),
    blocks: new Map(),
    queued: [],
    booked: { ...NO_USAGE },
    tallies: { task: newTally(0), request: newTally(0), launch: newTally(0) },
    recent: [],
  };
}

/** The name of the model that is really asked. Behind a router, that is the one which it chose last. */
export function answeringModel(journal: Journal, selected: Model): string {
  return nameOf((selected.isRouter && journal.step.reply?.model) || selected);
}

/** What is known of the answering model's limits, and has not lapsed. */
export function lessonFor(journal: Journal, selected: Model, now: number): Lesson | undefined {
  if (journal.lessons.size === 0) return undefined;
  const lesson = journal.lessons.get(answeringModel(journal, selected));
  if (!lesson || now < lesson.at + LESSON_LASTS_MS) return lesson;
  // Trying a shorter allowance again would only cost another long think.
  return { model: lesson.model, silenceMs: lesson.silenceMs };
}

/** Until a request passes, the size in tokens that a rejection has set for the next ones. */
export function squeezedTo({ trouble }: Journal): number {
  return latestChange(trouble)?.squeezeTo ?? Infinity;
}

/** The decision that last changed the rejected request, or sent it whole to another model. */
export function latestChange({ decisions }: Trouble): RecordedDecision | undefined {
  return decisions.findLast(({ action }) => ["make-room", "repair", "fall-back"].includes(action));
}

/** The trouble as it stands if the latest good reply was one more error in disguise. */
export function troubleIfReplyFailed({ troubleBeforeReply: before }: Journal): Trouble {
  return { ...before, failures: before.failures + 1, trial: [] };
}
