import { diagnose } from "./cause.ts";
import { isCurable, saysNothingCame } from "./curable.ts";
import { evidenceOf } from "./evidence.ts";
import type { ProviderError, ProviderFault } from "./fault.ts";
import { gistOf, NO_REASON } from "./gist.ts";
import { saysNoImages, statedMaxImages } from "./image-count.ts";
import { kindOf } from "./kind.ts";
import { statedSizes } from "./overflow.ts";
import { readReset } from "./reset.ts";
import { namesTools, wantsThinking } from "./subject.ts";

export { describeError, type ErrorDescription } from "./describe.ts";
export type { ProviderError, ProviderErrorKind, ProviderFault, RejectionCause } from "./fault.ts";
export { isErrorAsReply } from "./reply.ts";

const ONLY_FORBIDDEN = new RegExp(String.raw`^(?:403\W*)?(?:forbidden|status code \(no body\)|${NO_REASON})?\W*$`, "i");

/**
 * Says what kind of failure a provider reported, what it is about, whether waiting can cure it, and until when.
 * Never throws.
 * A time without a zone is read in the machine's zone, unless the provider is known to use another.
 *
 * @example
 * classifyProviderError({ message: "429 Daily limit reached. Resets in 2h.", now: 0 });
 * // { kind: "usage-limit", curable: true, status: 429, resetAt: 7200000, gist: "Daily limit reached. Resets in 2h." }
 */
export function classifyProviderError(error: ProviderError): ProviderFault {
  const evidence = evidenceOf(error);
  const reset = readReset(evidence);
  const { kind, cause } = diagnose(evidence, kindOf(evidence, reset));
  const curable = cause !== "content" && isCurable(kind, evidence);
  const { words, status } = evidence;
  const gist = gistOf(evidence.message);
  const isOnlyForbidden = kind === "auth" && status === 403 && (words.includes("<html") || ONLY_FORBIDDEN.test(gist));
  const maxImages = cause === "image-count" ? statedMaxImages(words) : undefined;
  return {
    kind,
    curable,
    ...(cause && { cause }),
    ...(maxImages !== undefined && { maxImages }),
    ...(cause === "image" && saysNoImages(words) && { maxImages: 0 }),
    ...(kind === "other" && (!cause || cause === "request") && namesTools(words) && { namesTools: true }),
    ...(cause === "thinking" && wantsThinking(words) && { wantsThinking: true }),
    ...(curable && kind === "other" && saysNothingCame(words) && { sentNothing: true }),
    ...(isOnlyForbidden && { isOnlyForbidden }),
    ...(status !== undefined && { status }),
    ...(curable && reset && { resetAt: reset.at }),
    ...(kind === "overflow" && cause !== "bytes" && statedSizes(words)),
    gist,
  };
}
