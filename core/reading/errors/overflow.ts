import type { ErrorEvidence } from "./evidence.ts";
import { anyOf } from "./text.ts";

/** Wording that can only mean that this request is too big. */
const TOO_BIG = anyOf(
  /\b(?:prompt|input|request|messages?|conversation|context|payload|body|entity|history|text)(?: (?:size|length|tokens?|you \w+))?(?: (?:is|was|are|has (?:grown|become)))? too (?:long|large|big)/,
  /\b(?:exceed\w*|(?:longer|larger|greater|more) than|too (?:long|large|big) for|(?:not|n't) fit|beyond|overflows?|out of room in)\b[^.]{0,60}\bcontext\b(?! deadline)/,
  /\bcontext (?:window|length|size|limit)\b[^.]{0,30}\b(?:exceed|overflow|full|reached|only)|\bcontext (?:overflow|is full|shift is disabled)/,
  /\btokens\b[^.]{0,30}\bmore than\b[^.]{0,20}\b(?:max|allowed)|\.(?:content|output|text) : string too long/,
  /\bmax(?:imum)? (?:context|prompt|input|sequence) (?:length|size|window|tokens) (?:is|of|exceeded)/,
  /\b(?:prompt|inputs?|conversation|body|payload|message size|request size|total tokens)\b[^.]{0,60}\b(?:exceed\w*|(?:longer|larger|greater) than)\b[^.]{0,30}\b(?:max|length|size|bytes|model)/,
  /\b(?:prompt|input) tokens?\b[^.]{0,40}\bexceed|\bexceed\w* [^.]{0,20}\b(?:model token limit|max(?:imum)? (?:\w+ )?(?:input|prompt|message|model|sequence) (?:len|tokens))/,
  /\b(?:prompt|input)\b[^.]{0,30}\d tokens\b[^.]{0,40}\bcontext (?:size|window|length)/,
  /\b(?:requires|needs)\b[^.]{0,30}\d tokens\b[^.]{0,40}\bcontext (?:limit|window|length|size)|\b(?:reduce|compact) (?:the |your )?(?:\w+ )?context\b/,
  // A server that takes the prompt from the window reports the overflow as a negative output budget.
  /max tokens must be at least 1, got -\d/,
  /\b(?:reduce|shorten) (?:the |your )?(?:length of (?:the |your )?)?(?:messages|conversation|input|prompt)/,
  /\b(?:input|prompt) length (?:should|must) be|\binputs\b[^.]{0,40}must (?:be <=|have less than)/,
  /(?:上下文|输入|提示词|请求体|prompt)[^。,]{0,20}(?:过长|太长|超长|过大|超[过出限])|超[过出][^。,]{0,20}(?:上下文|长度)/,
);

/** Wording that limits use too, so it counts only when nothing else points to a limit. */
const PERHAPS_TOO_BIG =
  /too many (?:\w+ )?tokens|tokens? limit (?:exceeded|reached)|exceeds the (?:token )?limit of \d|(?:over|exceeds) the \w+ token limit|max tokens of \d+ exceeded/;

const BUCKET = /\blimit:? (\d+),(?: used:? \d+,)? requested:? ~?(\d+)/;

const WINDOW_SIZES = [
  /\d(?: tokens)? > (\d{3,})/,
  /\b(?:context|window|max(?:imum)?|limit|configured|allowed|n ctx)\b(?! (?:new |output |completion )?tokens ?[:=])(?:(?!request|\b(?:by|code|id)\b)[^\d.]){0,45}(\d{3,}|\d+k)\b/,
  /\b(\d{3,9}|\d{1,4}k)(?: tokens?)? (?:max|context|limit)/,
  /(?:\[1, ?|<= ?|less than |not exceed |up to )(\d{3,})/,
];

const REQUEST_SIZES = [
  /\b(\d{3,}) (?:in (?:the|your) (?:messages|prompt)|of text input|input tokens|tokens from the input)/,
  /\b(\d{3,})(?: tokens| \+ \d+)? > \d/,
  /\b(?:resulted in|requested|contains|has|have|got|given|sent|received|current length is|prompt tokens)(?: about| at least| a total of)?[ :=~]{1,3}(\d{3,})/,
  /\b(?:input|prompt|request|messages?|conversation|keep the first)\b(?:(?!max|limit|exceed|context|than|should|must|code|\bid\b)[^\d.]){0,25}(\d{3,})\b/,
];

/** Whether only a smaller request can succeed, for an error that speaks of no rate or usage limit. */
export function isOverflow({ words, status, provider }: ErrorEvidence): boolean {
  if (status === 413 || saysTooBig(words)) return true;
  // Cerebras refuses a long prompt with a bare 400.
  if (provider === "cerebras" && status === 400 && words.includes("(no body)")) return true;
  return PERHAPS_TOO_BIG.test(words) && status !== 429 && status !== 503;
}

export function saysTooBig(words: string): boolean {
  return TOO_BIG.test(words);
}

/** The token counts that an overflow states. Sizes in bytes or characters are no token counts. */
export function statedSizes(words: string): { windowTokens?: number; requestTokens?: number } {
  const bucket = BUCKET.exec(words);
  if (bucket) return { windowTokens: Number(bucket[1]), requestTokens: Number(bucket[2]) };
  if (/\b(?:bytes|[km]i?b|characters|chars|string)\b/.test(words) && !/\d tokens/.test(words)) return {};
  const windowTokens = firstSize(WINDOW_SIZES, words);
  const requestTokens = firstSize(REQUEST_SIZES, words);
  return {
    ...(windowTokens !== undefined && { windowTokens }),
    ...(requestTokens !== undefined && requestTokens !== windowTokens && { requestTokens }),
  };
}

/** A request larger than the whole allowance for a minute fails however long one waits. */
export function outgrowsBucket(words: string): boolean {
  const bucket = BUCKET.exec(words);
  if (!bucket) return /request too large for/.test(words);
  return Number(bucket[1]) > 0 && Number(bucket[2]) > Number(bucket[1]);
}

/** Numbers outside this range are statuses, error codes and ids. */
function firstSize(patterns: RegExp[], words: string): number | undefined {
  return patterns
    .map((pattern) => Number(pattern.exec(words)?.[1]?.replace("k", "000")))
    .find((size) => size >= 2048 && size < 1e9);
}
