import type { Entry, EntryOf, ToolCall } from "../../../ports/transcript.ts";
import { userWordsIn } from "../../session/authorship.ts";
import { succeeded } from "../../session/context.ts";
import { decisionIn, type RecordedOutcome } from "../../journal/records.ts";
import { LAUNCH } from "../../journal/launch.ts";
import { ANSWER_TOOL, CHECK_NOTE, NUDGE, RETRY_NOTE } from "../../session/own-names.ts";
import type { Vocabulary } from "../ports.ts";
import type { TurnEnd } from "./findings.ts";

/** Where a conversation stands. Indexes count the session's entries in the order written. */
export interface Turn {
  ending: Exclude<TurnEnd, "running">;
  /** The index of the entry that made it so, and its time in epoch ms. */
  endingAt: number;
  endingTime: number;
  error?: string;
  lastRequest: string;
  lastReply: string;
  /** The indexes of the last request, the last good reply, and the last one with text. */
  requestAt: number;
  replyAt: number;
  textAt: number;
  /** The calls of the last good reply that have not finished. */
  unfinished: ToolCall[];
  /** Those of them that are known to have been cut short. */
  aborted: ToolCall[];
  /** The outcome on record, until the conversation goes on. */
  recorded?: { outcome: RecordedOutcome; reason: string; question?: string; rule?: string; index: number };
  /** Why the keeper is waiting, if its last decision was to wait. */
  wait?: string;
  /** The keeper has written to this session, so it has recorded every Esc since. */
  keepsRecords: boolean;
  /** The keeper has acted in the last run, or a supervisor started it, so a run that ends well has an outcome. */
  awaitsOutcome: boolean;
  /** A filter or the model refused what the conversation holds, and no request has passed since. */
  wasRefused: boolean;
  previous?: Entry;
  vocabulary?: Vocabulary;
}

export function newTurn(vocabulary?: Vocabulary): Turn {
  const indexes = { endingAt: -1, requestAt: -1, replyAt: -1, textAt: -1 };
  const flags = { keepsRecords: false, awaitsOutcome: false, wasRefused: false };
  const empty = { endingTime: 0, lastRequest: "", lastReply: "", unfinished: [], aborted: [] };
  return { ending: "finished", ...indexes, ...flags, ...empty, vocabulary };
}

export function followTurn(turn: Turn, entry: Entry, index: number): void {
  const ending = endingAfter(entry, turn.vocabulary);
  if (ending) {
    turn.ending = ending;
    turn.endingAt = index;
    turn.endingTime = entry.at;
    turn.error = ending === "error" && entry.kind === "reply" ? entry.error : undefined;
    // An outcome may be recorded just before the failed or aborted reply that ends its run.
    if (entry.kind !== "reply" || succeeded(entry)) turn.recorded = undefined;
    if (entry.kind === "reply" && ending !== "aborted") turn.wait = undefined;
  }
  if (entry.kind === "user" && isRequest(turn, entry)) {
    turn.lastRequest = entry.text;
    turn.requestAt = index;
  }
  // The calls of a failed reply never ran. Until a good one follows, the model has not seen what became of earlier ones.
  if (entry.kind === "reply" && succeeded(entry)) noteReply(turn, entry, index);
  if (entry.kind === "reply" && entry.stop === "refusal") turn.wasRefused = true;
  if (entry.kind === "result") noteResult(turn, entry);
  if (entry.kind === "record") noteRecord(turn, entry, index);
  turn.previous = entry;
}

/** Whether the entry that comes next is the user's own words. */
export function isRequest({ previous }: Turn, entry: Entry): boolean {
  return userWordsIn(previous ? [previous] : [])(entry);
}

function endingAfter(entry: Entry, vocabulary?: Vocabulary): Turn["ending"] | undefined {
  if (entry.kind === "user") return "unanswered";
  if (entry.kind === "note") return startsTurn(entry.type, vocabulary) ? "unanswered" : undefined;
  if (entry.kind !== "reply") return undefined;
  if (entry.stop === "error") return vocabulary?.profile.wasAborted?.(entry) ? "aborted" : "error";
  if (entry.stop === "aborted") return "aborted";
  if (entry.stop === "refusal") return "error";
  if (entry.stop === "paused") return "unanswered";
  return entry.calls.every(endsRun) ? "finished" : "unanswered";
}

function startsTurn(noteType: string, vocabulary?: Vocabulary): boolean {
  if (noteType === NUDGE || noteType === RETRY_NOTE || noteType === CHECK_NOTE) return true;
  return vocabulary?.companions.some(({ wakes }) => wakes.includes(noteType)) === true;
}

function endsRun({ tool, args }: ToolCall): boolean {
  return tool === ANSWER_TOOL && args.done === true;
}

function noteReply(turn: Turn, reply: EntryOf<"reply">, index: number): void {
  turn.unfinished = reply.calls.filter((call) => !endsRun(call));
  turn.aborted = [];
  turn.wasRefused = false;
  turn.replyAt = index;
  if (!reply.text) return;
  turn.lastReply = reply.text;
  turn.textAt = index;
}

function noteResult(turn: Turn, result: EntryOf<"result">): void {
  const at = turn.unfinished.findIndex(({ id }) => id === result.callId);
  if (at < 0) return;
  const ended = turn.unfinished.splice(at, 1);
  if (result.isError && turn.vocabulary?.profile.wasAborted?.(result)) turn.aborted.push(...ended);
}

function noteRecord(turn: Turn, record: EntryOf<"record">, index: number): void {
  const decision = decisionIn(record);
  if (!decision && record.type !== LAUNCH) return;
  turn.keepsRecords = true;
  turn.awaitsOutcome = decision?.outcome === undefined;
  if (!decision) return;
  const { outcome, reason, question, waitUntil, rule } = decision;
  if (outcome) turn.recorded = { outcome, reason, question, rule, index };
  turn.wait = waitUntil === undefined ? undefined : reason;
  turn.wasRefused ||= rule === "content";
}
