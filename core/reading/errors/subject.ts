import { isUnknownModel } from "./curable.ts";
import type { RejectionCause } from "./fault.ts";
import { anyOf } from "./text.ts";

const TOOL_DEFINITION =
  /\btools(?:\.|\[|, )\d|function declarations|\b(?:invalid|input|json|tool|function) schema|\btool names must|\btoo many tools|\binvalid tools\b/;

/** An image as the subject of an error. A count of "image tokens" is about the window. */
const IMAGE =
  /\b(?:images?|pictures?|photos?|screenshots?|multi ?modal|vision|pixels|png|jpe?g|webp|(?:media|mime) type|inline data|base64)\b(?! tokens)|图[片像]/;

const THINKING = anyOf(
  /\b(?:thinking|reasoning|thought) (?:blocks?|signatures?|content|items?|details|parts?)\b|redacted thinking|[\d\]]\.thinking\b|\bblock\b[^.]{0,50}\bthinking/,
  /\bsignature\b[^.]{0,40}\b(?:thinking|reasoning)|\b(?:thinking|reasoning)\b[^.]{0,40}\bsignature|content\.\d+[\w. ]{0,20}signature/,
  /encrypted (?:content|reasoning)|\btype reasoning\b|\b(?:item|id) rs \w/,
);

const CALL = anyOf(
  /\b(?:input|messages|contents?)[.[]\d+[\w.[\] ]{0,70}\.(?:name|arguments|args|call id)\b|\btool use\.(?:input|id|name)/,
  /\b(?:tool|function) ?(?:calls?|use|result|response)\b[^.}]{0,80}(?:name|argument|\bids?\b|\bjson|\binput|follow|preced|immediately)/,
  /\bfunction[. ](?:name|arguments)|\b(?:tool|function) (?:name|arguments)|message with tool calls|no tool output found|number of function/,
  // Servers written in Python parse the arguments of earlier calls, and pass on the parser's complaint alone.
  /^(?!.*\bbody\b).*\b(?:unterminated string starting at|expecting [^:]{1,50}|extra data): line 1 column (?!1\b)/,
);

const EMPTY_BLOCK = anyOf(
  /\b(?:content|text|blocks?|messages?(?! :)|parts?)\b(?:[^.}]|\.\w){0,70}\b(?:empty|blank|non whitespace)\b/,
  /\bempty (?:text|content|block|(?:assistant |user )?message)|must have (?:either )?content|content or tool calls|at least one parts?\b/,
  /\.(?:content|text)\W{1,4}(?:string should have at least 1|string too short|field required)|must have a text|\.data: required oneof|内容不能为空/,
);

/** The first row that matches decides. A tool's definition comes first, since its fields may be named anything. */
const SUBJECTS: [RejectionCause, RegExp][] = [
  ["request", TOOL_DEFINITION],
  ["image", IMAGE],
  ["thinking", THINKING],
  ["call", CALL],
  ["empty-block", EMPTY_BLOCK],
];

const NAMED_PARAMETER = anyOf(
  /\b(?:unsupported|unknown|unrecognized|unexpected|missing required) (?:\w+ ){0,2}(?:param\w*|value|field|argument|name|variant|key|role)/,
  /\b(?:temperature|top [pk]|reasoning[. ]effort|budget tokens|tool choice|response format|service tier|cache control|anthropic beta|\w+ penalty)\b/,
  /\bmax (?:completion |output )?tokens\b[^.]{0,60}(?:must|too large|range|at most|>|less than)|\brange of max tokens/,
  /extra (?:inputs|fields)|\brequires -|\bnot a valid model|\bmodel (?:identifier|id|name) is invalid|\bdeployment\b[^.]{0,30}not exist|模型不存在/,
);
/** "Does not support inputs this long" is about size, so these count only where no size is mentioned. */
const NOT_OFFERED =
  /\bnot support|n't support|\bunsupported\b|\bdeprecated|\bdecommissioned|\binvalid (?:value|type)(?: for|:)|\b(?:parameter|field) [^.]{1,40}\bnot (?:allowed|permitted)|不支持/;
const SIZE = /\b(?:long|large|big|much)(?:er|r)?\b|\b(?:length|size|tokens|context)\b/;

/** The part of a request that an error names, or `request` for any other reason that it states. */
export function subjectOf(words: string): RejectionCause | undefined {
  // A model's name may hold a subject word, as "gpt-4-vision" does.
  if (isUnknownModel(words) && !words.includes("support")) return "request";
  const subject = SUBJECTS.find(([, pattern]) => pattern.test(words))?.[0];
  if (subject) return subject;
  return NAMED_PARAMETER.test(words) || (NOT_OFFERED.test(words) && !SIZE.test(words)) ? "request" : undefined;
}

export function namesTools(words: string): boolean {
  return (
    TOOL_DEFINITION.test(words) || /\btools\b|\b(?:tool|function) (?:use|calling)\b[^.]{0,20}\b(?:not|un)/.test(words)
  );
}

export function wantsThinking(words: string): boolean {
  return /reasoning content\b[^.]{0,40}\b(?:passed back|missing|required)|\bmissing\b[^.]{0,20}\b(?:reasoning content|thought signature)/.test(
    words,
  );
}
