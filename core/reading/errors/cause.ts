import { refusesContent } from "./content.ts";
import { isUnknownModel } from "./curable.ts";
import type { ErrorEvidence } from "./evidence.ts";
import type { ProviderErrorKind, ProviderFault, RejectionCause } from "./fault.ts";
import { saysTooManyImages, speaksOfImage } from "./images.ts";
import { anyOf, wordsOf } from "./text.ts";

/** After one of these, an error repeats the request or the reply, whose words are not the provider's. */
const ECHO = /["'](?:input|failed_generation)["'] ?:|\binput_value=|\braw='/;
/** Pi's adapters put the provider's stop reason after one of these. */
const STOP_IN_WORDS = /(?:finish reason|stop reason|stopped with|response incomplete) ?: ([a-z ]+)/g;

const SPOILT_STOP = /^(?:malformed|unexpected tool|too many tool|repetition|(?:image )?recitation)/;
const SPOILT_SAMPLE = anyOf(
  /\bmalformed (?:function|tool) call|tool use failed|failed to call a function|tool call validation failed|error parsing tool call/,
  /\bmodel (?:produced|generated|returned|emitted) (?:an? )?(?:invalid|malformed)|\brepetition\b(?! penalty)|\brepetitive|\brepeat limit|\brecitation/,
);
const EXPIRED_TOKEN = /\b(?:token|jwt|session)\b[^.]{0,40}\bexpired|\bexpired (?:\w+ )?token|令牌.{0,6}过期/;
const LOST_LOGIN =
  /refresh token|refresh\w* (?:\w+ )?failed|(?:not|n't|failed to|unable to) (?:be )?refresh|revoked|invalid grant/;

const BYTE_UNIT = /\d ?(?:bytes|[kmg]i?b|megabytes)\b|\b(?:byte|size in bytes)\b/;
const WHOLE_BODY =
  /\b(?:payload|body|entity|(?:request|total|combined|message) (?:\w+ ){0,2}size|content length|buffer)\b|请求体/;
const TOO_LARGE = /too (?:large|big)|exceed|larger than|over the|过大|超[过出]/;
const TOKEN_UNIT =
  /\btokens?\b|\bcontext (?:window|length|size|limit)|\bmodel len|\b(?:prompt|input) (?:is )?too long|上下文/;

/** The first row that matches decides. Each names the part of a request that an error is about. */
const SUBJECTS: [RejectionCause, RegExp][] = [
  // A tool's definition, whose name and fields may hold any of the words below.
  [
    "request",
    /\btools(?:\.|\[)\d|function declarations|\b(?:invalid|input|json|tool|function) schema|\btool names must/,
  ],
  [
    "thinking",
    anyOf(
      /\b(?:thinking|reasoning|thought) (?:blocks?|signature|content|items?|details|parts?)\b|redacted thinking|\.thinking\b/,
      /\bsignature\b[^.]{0,40}\bthinking|content\.\d+[\w. ]{0,20}signature|encrypted content|\btype reasoning\b|\b(?:item|id) rs \w/,
    ),
  ],
  [
    "call",
    anyOf(
      /\b(?:input|messages|contents?)[.[]\d+[\w.[\] ]{0,70}\.(?:name|arguments|args|call id)\b|\btool use\.(?:input|id|name)/,
      /\b(?:tool|function) ?(?:calls?|use|result|response)\b[^.]{0,80}(?:name|argument|\bids?\b|\bjson|\binput|follow|preced|immediately)/,
      /\bfunction[. ](?:name|arguments)|\b(?:tool|function) (?:name|arguments)|\b(?:preceding|preceeding) message with tool calls|no tool output found/,
    ),
  ],
  [
    "empty-block",
    anyOf(
      /\b(?:content|text|blocks?|messages?|parts?)\b[^.]{0,70}\b(?:empty|blank|non whitespace)\b/,
      /\bempty (?:text|content block|(?:assistant |user )?message)|must have (?:either )?content|content or tool calls|at least one parts?\b|内容不能为空/,
    ),
  ],
];

const OTHER_REASON = anyOf(
  /\b(?:unsupported|unknown|unrecognized|unexpected|missing required) (?:\w+ ){0,2}(?:param\w*|value|field|argument|name|variant|key|role)/,
  /\b(?:not|n't) support|\bunsupported\b|extra (?:inputs|fields)|\bdeprecated|\bdecommissioned|\brequires -|\bnot a valid model/,
  /\b(?:temperature|top [pk]|reasoning[. ]effort|budget tokens|tool choice|response format|service tier|cache control|anthropic beta|\w+ penalty)\b/,
  /\bmax (?:completion |output )?tokens\b[^.]{0,60}(?:must|too large|range|at most|>|less than)|\brange of max tokens|不支持|模型不存在/,
);

/** What a rejection is about. That can correct the kind: "image too large" reads like an overflow, and is none. */
export function diagnose(evidence: ErrorEvidence, kind: ProviderErrorKind): Pick<ProviderFault, "kind" | "cause"> {
  const [own = ""] = evidence.text.split(ECHO, 1);
  const words = own === evidence.text ? evidence.words : wordsOf(own);
  const stops = [
    ...evidence.stopReason.split("."),
    ...[...words.matchAll(STOP_IN_WORDS)].map(([, reason = ""]) => reason),
  ];
  const isLimit = kind === "rate-limit" || kind === "usage-limit" || kind === "overloaded";
  if (!isLimit && stops.some((stop) => refusesContent(words, stop))) return { kind: "other", cause: "content" };
  if (kind === "auth" && EXPIRED_TOKEN.test(words) && !LOST_LOGIN.test(words)) return { kind, cause: "sample" };
  if (kind !== "other" && kind !== "overflow") return { kind };

  if (saysTooManyImages(words)) return { kind: "other", cause: "image-count" };
  const inBytes = BYTE_UNIT.test(words);
  if (kind === "overflow" && TOKEN_UNIT.test(words) && !inBytes) return { kind };
  if (isBodyTooLarge(words, evidence.status)) return { kind: "overflow", cause: "bytes" };
  if (stops.some((stop) => SPOILT_STOP.test(stop)) || SPOILT_SAMPLE.test(words)) return { kind, cause: "sample" };
  if (isUnknownModel(words) && !speaksOfImage(words)) return { kind, cause: "request" };
  const subject = SUBJECTS.find(([, pattern]) => pattern.test(words))?.[0];
  if (subject !== "request" && speaksOfImage(words)) return { kind: "other", cause: "image" };
  if (kind === "overflow") return { kind };
  const cause = subject ?? (OTHER_REASON.test(words) ? "request" : undefined);
  return { kind, ...(cause && { cause }) };
}

function isBodyTooLarge(words: string, status: number | undefined): boolean {
  if (WHOLE_BODY.test(words) && TOO_LARGE.test(words)) return true;
  if (/\bimage\b/.test(words)) return false;
  return status === 413 || (BYTE_UNIT.test(words) && TOO_LARGE.test(words));
}
