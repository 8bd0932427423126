import * as v from "valibot";
import type { Entry, SessionRecord } from "../../ports/transcript.ts";

/*
 * What the keeper writes into a session. A session file is outside data, so each record is checked as it is read, and
 * one that does not pass is ignored. Unknown fields are allowed, so that a later release can add some.
 */
export const DECISION = "stamina:decision";
export const LESSON = "stamina:lesson";
export const LAUNCH = "stamina:launch";
export const FALLBACK = "stamina:fallback";
export const QUEUED = "stamina:queued";
export const RESUMED = "stamina:resumed";
export const SPENT = "stamina:spent";

/** How a run ended. "waiting" is a run that has handed over to agents or jobs of its own, which will wake it. */
const RECORDED_OUTCOMES = ["finished", "gave-up", "asking", "over-budget", "stopped", "waiting"] as const;
export type RecordedOutcome = (typeof RECORDED_OUTCOMES)[number];

/** With no outcome on record, a run is "running" or "waiting" while a process holds its session, and else "crashed". */
export type Outcome = RecordedOutcome | "running" | "crashed";

const amount = v.pipe(v.number(), v.finite(), v.minValue(0));
const positive = v.pipe(amount, v.minValue(1));

const Lesson = v.object({
  /** "provider/id" of the model that answered. */
  model: v.string(),
  windowTokens: v.optional(positive),
  maxImages: v.optional(amount),
  maxImageBytes: v.optional(positive),
  /** How long its stream must be allowed to stay silent. */
  silenceMs: v.optional(positive),
});
/** What a model has shown about itself. */
export type Lesson = v.InferOutput<typeof Lesson>;

const Block = v.object({
  model: v.string(),
  /** Epoch ms. Null when waiting will not help. */
  until: v.nullable(amount),
  /** The reset that the provider stated, without our margin. */
  resetAt: v.optional(amount),
  /** Since the model's last good reply. */
  failures: amount,
});
/** A model that is not to be asked for a while. */
export type Block = v.InferOutput<typeof Block>;

const RecordedDecision = v.object({
  policy: v.string(),
  action: v.string(),
  reason: v.string(),
  outcome: v.optional(v.picklist(RECORDED_OUTCOMES)),
  question: v.optional(v.string()),
  /** The name of the rule that fired, within its policy. Caps count decisions by it. */
  rule: v.optional(v.string()),
  waitUntil: v.optional(amount),
  /** What is waited out, in two or three words. */
  waitLabel: v.optional(v.string()),
  /** The provider's words, when the decision answers a failed request. */
  error: v.optional(v.string()),
  block: v.optional(Block),
  /** For a repair: the stated cause that it answers, and how many drafts of the trial came from earlier repairs. */
  cause: v.optional(v.string()),
  draftsKept: v.optional(amount),
  /** The size of the rejected request, as we estimate it. */
  requestTokens: v.optional(amount),
  /** Until a request passes, keep requests below this many tokens. */
  squeezeTo: v.optional(positive),
  /** Nothing but the failure itself says that the request was too large. */
  isGuess: v.optional(v.boolean()),
  /** A probe passed just before. */
  wasProbed: v.optional(v.boolean()),
  /** What is learnt if the next request passes. */
  lessonIfPassed: v.optional(Lesson),
  /** For the record only: no command is ever run from here. */
  check: v.optional(v.object({ command: v.string(), passed: v.boolean() })),
});
export type RecordedDecision = v.InferOutput<typeof RecordedDecision>;

const Launch = v.object({
  /** When the supervisor started, in epoch ms. Every launch of one supervised run has the same. */
  runStartedAt: amount,
  isRestart: v.boolean(),
  /** Counts the run's launches, and its prompts, from 0. Each prompt of a launch gets a record. */
  number: v.optional(amount),
  prompt: v.optional(amount),
  /** The message that follows is the supervisor's own. */
  isAutomatic: v.optional(v.boolean()),
});
export type Launch = v.InferOutput<typeof Launch>;

const Away = v.object({
  home: v.object({ provider: v.string(), id: v.string(), thinking: v.optional(v.string()) }),
  using: v.string(),
  thinkingThere: v.optional(v.string()),
  returnAt: v.number(),
});
/** We have left the user's own model, `home`, for the one named by `using`. */
export type Away = v.InferOutput<typeof Away>;

const Resumed = v.object({ afterCrash: v.boolean() });
const Queued = v.object({ text: v.string() });
const Spent = v.object({ input: amount, output: amount, cacheRead: amount, cacheWrite: amount, cost: amount });

function readerOf<Schema extends v.GenericSchema>(type: string, schema: Schema) {
  return (entry: Entry): v.InferOutput<Schema> | undefined => {
    if (entry.kind !== "record" || entry.type !== type) return undefined;
    const read = v.safeParse(schema, entry.data);
    return read.success ? read.output : undefined;
  };
}

export const decisionIn = readerOf(DECISION, RecordedDecision);
export const lessonIn = readerOf(LESSON, Lesson);
export const launchIn = readerOf(LAUNCH, Launch);
/** Undefined also for the record that says we are back. */
export const awayIn = readerOf(FALLBACK, Away);
/** A message that the user queued for after the task. Hosts do not save their queues. */
export const queuedIn = readerOf(QUEUED, Queued);
/** The run goes on with no new message, as after an approval. Unless it had crashed, that counts as a new request. */
export const resumedIn = readerOf(RESUMED, Resumed);
/** What was spent on the session's behalf and is in no other entry, such as by a background subagent. */
export const spentIn = readerOf(SPENT, Spent);

/** The record of a decision: the fields above, and none of those that only the live run needs. */
export function recordOf(decision: RecordedDecision): SessionRecord {
  return { kind: "record", type: DECISION, data: { version: 1, ...v.parse(RecordedDecision, decision) } };
}
