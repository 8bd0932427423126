import * as v from "valibot";
import type { HostProfile } from "../../ports/host-profile.ts";
import type { Entry, EntryOf, SessionRecord, ToolCall } from "../../ports/transcript.ts";
import { isUsersWords } from "../session/authorship.ts";
import { succeeded } from "../session/context.ts";
import { ANSWER_TOOL, CONTINUING_NOTES } from "../session/own-names.ts";
import { launchIn } from "./launch.ts";
import { readerOf } from "./record-reader.ts";
import { decisionIn, type RecordedDecision, type RecordedOutcome, resumedIn, type Timed } from "./records.ts";

const ACTIVITY = "stamina:activity";

/**
 * How far a branch's run has come: all that its outcome is read from. It is the part of the journal that needs no
 * ordinary step but the last, so recovery folds it alone, over an outline of a long session. Times are epoch ms.
 */
export interface RunCourse {
  /** What became of the latest request. "calling": its reply's calls are running. "answered": the reply made none. */
  turn: "none" | "unanswered" | "calling" | "answered" | "failed" | "aborted";
  lastReply?: EntryOf<"reply">;
  /** The calls of the last good reply that have no result. */
  runningCalls: ToolCall[];
  /** The decision that ended the run, until the conversation goes on. */
  ending?: Timed<RecordedDecision>;
  /** The keeper or a supervisor has begun something since the last ending, so a run that ends well will say so. */
  awaitsOutcome: boolean;
  /** The keeper has written to this branch. Without that, the outcome can only be inferred. */
  keepsRecords: boolean;
  /** A wait outlasts the run, since the limit does: a run that is resumed sits out the rest, unless the user says not to. */
  wait?: { until: number; label: string; reason: string; since: number };
  /** What the keeper said that it is doing, such as running the check, until anything else happens. */
  activity?: string;
  /** The latest entry that changed any of this. */
  movedBy?: { id: string; at: number };
  /** The user's prompts in the latest task, each with its last outcome. An answer or a steering message is no prompt. */
  prompts: { text: string; outcome?: RecordedOutcome }[];
  /** When the latest supervisor started. */
  runStartedAt?: number;
  /** A supervisor has started on a prompt of the latest task. */
  wasSupervised?: boolean;
  /** A supervisor has started on a prompt, and no message has followed yet. */
  isLaunching: boolean;
}

export function newCourse(): RunCourse {
  return { turn: "none", runningCalls: [], awaitsOutcome: false, keepsRecords: false, prompts: [], isLaunching: false };
}

/** Takes the next entry of a branch into the course. `parent` is the entry before it. */
export function foldCourse(course: RunCourse, entry: Entry, parent: Entry | undefined, profile: HostProfile): void {
  if (entry.kind === "user") foldMessage(course, entry, isUsersWords(entry, parent));
  else if (entry.kind === "reply") foldReply(course, entry, profile);
  else if (entry.kind === "result") foldResult(course, entry);
  else if (entry.kind === "note" && CONTINUING_NOTES.includes(entry.type)) reopen(course, "unanswered");
  else if (entry.kind !== "record" || !foldRecord(course, entry)) return;
  course.activity = activityIn(entry)?.doing;
  course.movedBy = { id: entry.id, at: entry.at };
}

/** For a session in which no keeper recorded that a companion's notice woke the model: the notice itself shows it. */
export function foldWake(course: RunCourse, entry: Entry, companions: readonly { wakes: readonly string[] }[]): void {
  if (entry.kind !== "note" || !companions.some(({ wakes }) => wakes.includes(entry.type))) return;
  reopen(course, "unanswered");
  course.movedBy = { id: entry.id, at: entry.at };
}

/** Says what the run does next, where no other entry would show it. `doing` is a noun phrase, as in "the review". */
export function activityRecord(doing: string): SessionRecord {
  return { kind: "record", type: ACTIVITY, data: { version: 1, doing } };
}

export const activityIn = readerOf(ACTIVITY, v.object({ doing: v.string() }));

/** A signal is recorded as it arrives, by its name. The abort that it causes may then be recorded as well. */
export function repeatsEnding({ rule }: RecordedDecision, { ending, awaitsOutcome }: RunCourse): boolean {
  return rule === "interrupted" && ending?.rule === rule && !awaitsOutcome;
}

function foldMessage(course: RunCourse, { text }: EntryOf<"user">, isUsers: boolean): void {
  if (isUsers) {
    if (course.ending?.outcome === "finished") [course.prompts, course.wasSupervised] = [[], course.isLaunching];
    const last = course.prompts.at(-1);
    const isAnswer = last?.outcome === "asking";
    const isSteering = last !== undefined && (last.outcome ?? "waiting") === "waiting" && !course.isLaunching;
    if (!isAnswer && !isSteering) course.prompts.push({ text });
    course.wait = undefined;
  }
  reopen(course, "unanswered");
}

function foldReply(course: RunCourse, reply: EntryOf<"reply">, profile: HostProfile): void {
  course.lastReply = reply;
  // We end a run by aborting it, so its outcome may be on record just before this reply.
  if (reply.stop === "aborted" || (reply.stop === "error" && profile.wasAborted?.(reply))) {
    [course.turn, course.isLaunching] = ["aborted", false];
    return;
  }
  course.wait = undefined;
  // The calls of a failed reply never ran. Until a good one follows, the model has not seen what became of earlier ones.
  if (!succeeded(reply)) return reopen(course, "failed");
  course.runningCalls = reply.calls.filter(({ tool, args }) => tool !== ANSWER_TOOL || args.done !== true);
  reopen(course, course.runningCalls.length > 0 ? "calling" : reply.stop === "paused" ? "unanswered" : "answered");
}

function foldResult(course: RunCourse, { callId }: EntryOf<"result">): void {
  // Some providers give every call of a reply the same id.
  const index = course.runningCalls.findIndex(({ id }) => id === callId);
  if (index >= 0) course.runningCalls.splice(index, 1);
  if (course.turn === "calling" && course.runningCalls.length === 0) course.turn = "unanswered";
}

/** False for a record that says nothing of the run's course. */
function foldRecord(course: RunCourse, record: EntryOf<"record">): boolean {
  const decision = decisionIn(record);
  const launch = launchIn(record);
  if (decision) {
    foldDecision(course, { ...decision, at: record.at });
  } else if (launch) {
    // The prompts of one supervised run are one task, which the end of one prompt does not close.
    if (launch.runStartedAt === course.runStartedAt) course.ending = undefined;
    course.runStartedAt = launch.runStartedAt;
    course.awaitsOutcome = course.isLaunching = course.wasSupervised = true;
  } else if (resumedIn(record)) {
    reopen(course, "unanswered");
    course.awaitsOutcome = true;
  } else {
    return activityIn(record) !== undefined;
  }
  course.keepsRecords = true;
  return true;
}

function foldDecision(course: RunCourse, decision: Timed<RecordedDecision>): void {
  const { outcome, rule, waitUntil, waitLabel = "wait", reason, at } = decision;
  const isRepeat = repeatsEnding(decision, course);
  if (waitUntil !== undefined) course.wait = { until: waitUntil, label: waitLabel, reason, since: at };
  if (rule === "wait-ended" || rule === "model-chosen") course.wait = undefined;
  // What is decided after an ending, such as on the user's choice of another model, starts no run.
  course.awaitsOutcome = !outcome && (course.awaitsOutcome || !course.ending);
  if (!outcome || isRepeat) return;
  course.ending = decision;
  setPromptsOutcome(course, outcome);
}

function reopen(course: RunCourse, turn: RunCourse["turn"]): void {
  course.turn = turn;
  course.ending = undefined;
  course.isLaunching = false;
  setPromptsOutcome(course, undefined);
}

function setPromptsOutcome({ prompts }: RunCourse, outcome: RecordedOutcome | undefined): void {
  const inHand = prompts.at(-1);
  if (inHand) inHand.outcome = outcome;
}
