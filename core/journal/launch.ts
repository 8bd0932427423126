import * as v from "valibot";
import { amount, readerOf } from "./record-reader.ts";

export const LAUNCH = "stamina:launch";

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

export const launchIn = readerOf(LAUNCH, Launch);
