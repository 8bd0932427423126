import type { Entry, ToolCall } from "../../../ports/transcript.ts";
import { foldCourse, foldWake, newCourse, type RunCourse } from "../../journal/course.ts";
import { decisionIn } from "../../journal/records.ts";
import { isUsersWords } from "../../session/authorship.ts";
import { succeeded } from "../../session/context.ts";
import type { Vocabulary } from "../ports.ts";

/** The run's course, and what a recovery quotes of its last turn. */
export interface LastTurn {
  course: RunCourse;
  lastRequest: string;
  /** The latest text of a good reply. */
  lastReply: string;
  /** The calls of the last good reply that are known to have been cut short. */
  aborted: ToolCall[];
  /** A filter or the model refused what the conversation holds, and no request has passed since. */
  wasRefused: boolean;
  /**
   * Where the latest entry of each sort stands among the session's entries, in the order written, or -1. `moved` changed
   * the course, `record` is one of ours that did, `reply` is a good one, `text` a good one with text.
   */
  indexes: Record<"moved" | "record" | "task" | "request" | "reply" | "text", number>;
  previous?: Entry;
}

export function newTurn(): LastTurn {
  const indexes = { moved: -1, record: -1, task: -1, request: -1, reply: -1, text: -1 };
  return { course: newCourse(), lastRequest: "", lastReply: "", aborted: [], wasRefused: false, indexes };
}

export function followTurn(turn: LastTurn, entry: Entry, index: number, { profile, companions }: Vocabulary): void {
  const { course, indexes, previous } = turn;
  const { movedBy, prompts } = course;
  const task = prompts[0];
  if (entry.kind === "result" && entry.isError && profile.wasAborted?.(entry))
    turn.aborted.push(...course.runningCalls.filter(({ id }) => id === entry.callId).slice(0, 1));
  foldCourse(course, entry, previous, profile);
  foldWake(course, entry, companions);
  turn.previous = entry;

  if (course.prompts[0] !== task) indexes.task = index;
  if (course.movedBy !== movedBy) indexes.moved = index;
  if (course.movedBy !== movedBy && entry.kind === "record") indexes.record = index;
  if (entry.kind === "user" && isUsersWords(entry, previous)) [turn.lastRequest, indexes.request] = [entry.text, index];
  if (entry.kind === "reply" && succeeded(entry)) {
    [turn.aborted, turn.wasRefused, indexes.reply] = [[], false, index];
    if (entry.text) [turn.lastReply, indexes.text] = [entry.text, index];
  }
  turn.wasRefused ||= entry.kind === "reply" ? entry.stop === "refusal" : decisionIn(entry)?.rule === "content";
}

/**
 * Whether a turn that was followed in the order written rests on the active branch alone. It does unless the user has
 * left the branch of the task's start, of our last record, or of anything since the last request or the last text.
 */
export function restsOn(active: Uint8Array, { indexes: { request, text, task, record } }: LastTurn): boolean {
  return active[task] !== 0 && active[record] !== 0 && !active.includes(0, Math.max(0, Math.min(request, text)));
}
