import * as v from "valibot";
import type { Draft, Image, SessionRecord } from "../../ports/transcript.ts";
import { isObject } from "../support/unknown.ts";

/*
 * What one model cannot take must not be edited out of the session, for the next model may take it. So it is left out
 * of each request on its way to that model (`restrict.ts`). The restrictions in force stand in a decision's record, and
 * one that is being tried stands in a record of the trial.
 */
const ON_TRIAL = "stamina:restrictions";

/** Gemini rejects a call with no signature, and takes this in its place. No other provider is sent it, so it marks their calls too. */
export const NO_SIGNATURE = "skip_thought_signature_validator";

export const RESTRICTION_FIELDS = {
  /** The most images, and the most characters of base64, in one request. The oldest go first. */
  maxImages: v.optional(v.pipe(v.number(), v.finite(), v.minValue(0))),
  maxImageBytes: v.optional(v.pipe(v.number(), v.finite(), v.minValue(1))),
  /** The fingerprints of images that it has rejected. */
  refusedImages: v.optional(v.array(v.string())),
  /** What becomes of a message of ours that follows no reply: it joins the message before it, or is not sent. */
  ownNotes: v.optional(v.picklist(["joined", "dropped"])),
  /** It rejects a request that offers our tools. */
  noOwnTools: v.optional(v.boolean()),
  /** It wants thinking beside every earlier call, if only an empty one. */
  thinkingOnEveryCall: v.optional(v.boolean()),
};

export const Restrictions = v.object(RESTRICTION_FIELDS);
/** How requests to one model must differ from the context. Empty for most models. */
export type Restrictions = v.InferOutput<typeof Restrictions>;

/** A draft for a trial, which adds to the restrictions in force while that trial lasts. */
export function restrictionDraft(restrictions: Restrictions): SessionRecord {
  return { kind: "record", type: ON_TRIAL, data: { version: 1, restrictions } };
}

/** Undefined unless the entry is a record of ours that sets restrictions. */
export function restrictionsSetBy(entry: Draft): Restrictions | undefined {
  if (entry.kind !== "record" || !entry.type.startsWith("stamina:") || !isObject(entry.data)) return undefined;
  if (entry.data.restrictions === undefined) return undefined;
  const read = v.safeParse(Restrictions, entry.data.restrictions);
  return read.success ? read.output : undefined;
}

/** `standing`, and on top of it what `trial` adds. */
export function withRestrictionsOf(trial: readonly Draft[], standing: Restrictions): Restrictions {
  const all = { ...standing };
  for (const draft of trial) Object.assign(all, restrictionsSetBy(draft));
  return all;
}

export function restrictsAnything(restrictions: Restrictions): boolean {
  return Object.keys(restrictions).length > 0;
}

/** Tells images apart by their size and two samples, without reading megabytes before each request. */
export function fingerprintOf({ data }: Image): string {
  const middle = Math.floor(data.length / 2);
  return `${data.length}:${data.slice(middle, middle + 16)}:${data.slice(-40)}`;
}
