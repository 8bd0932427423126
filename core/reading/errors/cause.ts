import { isRefusingStop, refusesContent } from "./content.ts";
import { isCutOff } from "./curable.ts";
import type { ErrorEvidence } from "./evidence.ts";
import type { ProviderErrorKind, ProviderFault } from "./fault.ts";
import { saysTooManyImages } from "./image-count.ts";
import { subjectOf } from "./subject.ts";
import { anyOf, wordsOf } from "./text.ts";

type Diagnosis = Pick<ProviderFault, "kind" | "cause">;

/** After one of these, an error repeats the request or the reply, whose words are not the provider's. */
const ECHO = /["'](?:input|failed_generation)["'] ?:|\binput_value=|\braw='/;
/** Pi's adapters put the provider's stop reason after one of these. */
const STOP_IN_WORDS = /(?:finish reason|stop reason|stopped with|response incomplete) ?: ([a-z ]+)/g;

const SPOILT_STOP = /^(?:malformed|unexpected tool|too many tool|repetition|(?:image )?recitation)/;
const SPOILT_SAMPLE = anyOf(
  /\bmalformed (?:function|tool) call\b(?! in (?:the )?(?:history|messages))|tool use failed|failed to call a function/,
  /tool call validation failed|error parsing tool call|\bmodel (?:produced|generated|returned|emitted) (?:an? )?(?:invalid|malformed)/,
  /\brepetition\b(?! penalty)|\brepetitive|\brepeat limit|\brepeating (?:itself|the same)|\brecitation/,
);
const EXPIRED_TOKEN = /\b(?:token|jwt|session)\b[^.]{0,40}\bexpired|\bexpired (?:\w+ )?token|令牌.{0,6}过期/;
const LOST_LOGIN =
  /refresh token|refresh\w* (?:\w+ )?failed|(?:not|n't|failed to|unable to) (?:be )?refresh|revoked|invalid grant/;

const IN_BYTES = /\d ?(?:[kmg]i?b|megabytes)\b|\bbytes?\b/;
const IN_TOKENS =
  /\btokens?\b|\bcontext (?:window|length|size|limit)|\bmodel len|\b(?:prompt|input) (?:is )?too long|上下文/;
const BODY = String.raw`\b(?:payload|body|entity|(?:request|total|combined) (?:\w+ ){0,2}size|total size)\b`;
const BODY_TOO_LARGE = anyOf(
  new RegExp(String.raw`${BODY}(?:[^.:]|\.\d){0,50}(?:too (?:large|big)|exceed|larger than|over the)`),
  /\bmax(?:imum)? (?:allowed )?(?:bytes to )?(?:request|payload|body) (?:size|body)|\b1009 message too big|请求体.{0,10}(?:过大|超[过出])/,
);

/** What a rejection is about. That can correct the kind: "the image is too large" reads like an overflow, and is none. */
export function diagnose(evidence: ErrorEvidence, kind: ProviderErrorKind): Diagnosis {
  const { status = 0 } = evidence;
  const words = withoutEcho(evidence);
  const stops = stopReasons(evidence.stopReason, words);
  const isLimit = kind === "rate-limit" || kind === "usage-limit" || kind === "overloaded";

  if (stops.some(isRefusingStop) || (!isLimit && refusesContent(words))) return { kind: "other", cause: "content" };
  if (kind === "auth" && EXPIRED_TOKEN.test(words) && !LOST_LOGIN.test(words)) return { kind, cause: "sample" };
  const isRejection = kind === "other" || kind === "overflow";
  // A cap on images may be worded like a quota. Its status gives it away.
  const mayCountImages = isRejection || status === 400 || status === 413;
  if (mayCountImages && saysTooManyImages(words)) return { kind: "other", cause: "image-count" };
  if (!isRejection) return { kind };
  if (kind === "overflow") return diagnoseOverflow(words, status);
  if (stops.some((stop) => SPOILT_STOP.test(stop)) || SPOILT_SAMPLE.test(words)) return { kind, cause: "sample" };
  // A cut stream may name the call or the block that it was in, and is no rejection of it.
  if (status < 400 && isCutOff(words)) return { kind };
  // An error page from a proxy names its own pictures and styles.
  const cause = words.includes("<html") ? undefined : subjectOf(words);
  const statesByteLimit = cause === undefined && IN_BYTES.test(words) && /exceed|\blimit|\bmax|too many/.test(words);
  if (status < 500 && (statesByteLimit || BODY_TOO_LARGE.test(words))) return { kind: "overflow", cause: "bytes" };
  return cause ? { kind, cause } : { kind };
}

/** Too many tokens, too many bytes, or one image that is too large. */
function diagnoseOverflow(words: string, status: number): Diagnosis {
  const isAboutTokens = IN_TOKENS.test(words) && !IN_BYTES.test(words);
  if (isAboutTokens && !/\bimage (?:is |was )?(?:too|exceeds)/.test(words)) return { kind: "overflow" };
  if (BODY_TOO_LARGE.test(words)) return { kind: "overflow", cause: "bytes" };
  const isAboutImages = subjectOf(words) === "image";
  if (isAboutImages && !/\b(?:images|screenshots)\b/.test(words)) return { kind: "other", cause: "image" };
  const isAboutBytes = status === 413 || isAboutImages || IN_BYTES.test(words);
  return isAboutBytes ? { kind: "overflow", cause: "bytes" } : { kind: "overflow" };
}

function withoutEcho({ text, words }: ErrorEvidence): string {
  const echoAt = text.search(ECHO);
  return echoAt < 0 ? words : wordsOf(text.slice(0, echoAt));
}

/** A gateway's reason and the model's own may come joined, as in "stop.MALFORMED_RESPONSE". */
function stopReasons(given: string, words: string): string[] {
  return [...given.split("."), ...[...words.matchAll(STOP_IN_WORDS)].map(([, reason = ""]) => reason)];
}
