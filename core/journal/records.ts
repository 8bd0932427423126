import * as v from "valibot";
import type { SessionRecord } from "../../ports/transcript.ts";
import { WORK_FIELDS } from "../work/gate-history.ts";
import { FAILURE_FIELDS } from "./failure-records.ts";
import { amount, readerOf } from "./record-reader.ts";

/*
 * What the keeper writes into a session. A session file is outside data, so each record is checked as it is read, and
 * one that does not pass is ignored. Unknown fields are allowed, so that a later release can add some.
 */
export const DECISION = "stamina:decision";
export const QUEUED = "stamina:queued";
export const RESUMED = "stamina:resumed";
export const SPENT = "stamina:spent";

/** How a run ended. "waiting" is a run that has handed over to agents or jobs of its own, which will wake it. */
const RECORDED_OUTCOMES = ["finished", "gave-up", "asking", "over-budget", "stopped", "waiting"] as const;
export type RecordedOutcome = (typeof RECORDED_OUTCOMES)[number];

/** With no outcome on record, a run is "running" or "waiting" while a process holds its session, and else "crashed". */
export type Outcome = RecordedOutcome | "running" | "crashed";

export const GIVE_UP_CAUSES = [
  "model",
  "check",
  "protected",
  "review",
  "stall",
  "loop",
  "limit",
  "provider",
  "exited",
  "crashes",
] as const;
export type GiveUpCause = (typeof GIVE_UP_CAUSES)[number];

const RecordedDecision = v.object({
  policy: v.string(),
  action: v.string(),
  reason: v.string(),
  outcome: v.optional(v.picklist(RECORDED_OUTCOMES)),
  /** A later release may know more causes, and its decisions must still be read. */
  giveUpCause: v.fallback(v.optional(v.picklist(GIVE_UP_CAUSES)), undefined),
  /** What the model asked. A finished run has one too, if its last words read as a question. */
  question: v.optional(v.string()),
  /** The name of the rule that fired, within its policy. Caps count decisions by it. */
  rule: v.optional(v.string()),
  waitUntil: v.optional(amount),
  /** What is waited out, in two or three words. */
  waitLabel: v.optional(v.string()),
  ...FAILURE_FIELDS,
  ...WORK_FIELDS,
});
export type RecordedDecision = v.InferOutput<typeof RecordedDecision>;

const Resumed = v.object({ afterCrash: v.boolean(), isWake: v.optional(v.boolean()) });
const Queued = v.object({ text: v.string() });
const Spent = v.object({ input: amount, output: amount, cacheRead: amount, cacheWrite: amount, cost: amount });

export const decisionIn = readerOf(DECISION, RecordedDecision);
/** A message that the user queued for after the task. Hosts do not save their queues. */
export const queuedIn = readerOf(QUEUED, Queued);
/**
 * The run goes on with no new message. After an approval, that counts as a new request of the user's. After a crash it
 * does not, nor when other software has woken a run that had ended (`isWake`).
 */
export const resumedIn = readerOf(RESUMED, Resumed);
/** What was spent on the session's behalf and is in no other entry, such as by a background subagent. */
export const spentIn = readerOf(SPENT, Spent);

/** The record of a decision: the fields above, and none of those that only the live run needs. */
export function recordOf(decision: RecordedDecision): SessionRecord {
  return { kind: "record", type: DECISION, data: { version: 1, ...v.parse(RecordedDecision, decision) } };
}

export type Timed<T> = T & { /** Epoch ms. */ at: number };
