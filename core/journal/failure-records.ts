import * as v from "valibot";
import { RESTRICTION_FIELDS, Restrictions } from "../session/restrictions.ts";
import { amount, positive, readerOf } from "./record-reader.ts";

export const LESSON = "stamina:lesson";
export const FALLBACK = "stamina:fallback";

const Lesson = v.object({
  /** "provider/id" of the model that answered. */
  model: v.string(),
  windowTokens: v.optional(positive),
  ...RESTRICTION_FIELDS,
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

const Away = v.object({
  home: v.object({ provider: v.string(), id: v.string(), thinking: v.optional(v.string()) }),
  using: v.string(),
  thinkingThere: v.optional(v.string()),
  returnAt: v.number(),
  /** It costs nothing, so that a budget in money holds although it has no price. */
  isFree: v.optional(v.boolean()),
});
/** We have left the user's own model, `home`, for the one named by `using`. */
export type Away = v.InferOutput<typeof Away>;

/** What a recorded decision holds when it answers a failed request. */
export const FAILURE_FIELDS = {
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
  /** The error did not name what this change is about, so the change is saved only if it helps twice. */
  isGuess: v.optional(v.boolean()),
  /** A probe passed just before. */
  wasProbed: v.optional(v.boolean()),
  /** What is learnt if the next request passes. */
  lessonIfPassed: v.optional(Lesson),
  /** What requests keep to from here on, in place of any earlier restrictions. */
  restrictions: v.optional(Restrictions),
};

export const lessonIn = readerOf(LESSON, Lesson);
/** Undefined also for the record that says we are back. */
export const awayIn = readerOf(FALLBACK, Away);
