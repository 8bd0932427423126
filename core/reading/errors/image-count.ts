import { anyOf } from "./text.ts";

const TOO_MANY = anyOf(
  /\btoo (?:many|much) (?:\w+ ){0,2}(?:images|media|pictures)|\bmany image requests/,
  /\b(?:number|count|amount) of (?:\w+ )?images\b[^.]{0,50}(?:exceed|limit|allowed|more than|greater|at most|must|\bis \d)/,
  /\bmax(?:imum)? (?:\w+ ){0,3}images\b|\bimages? (?:count|number|limit per)|\bimages per (?:\w+ )?(?:request|prompt|message|conversation)/,
  /\b(?:at most|up to|more than|maximum of|limit of|limited to|only(?: supports?| accepts?)?|exceeds?|exceeded) (?:[1-9]\d*|one|a single) (?:input )?(?:image|picture)/,
  /\bimages? limit\b[^.,\d]{0,20}\b\d{1,3}\b(?! ?[kmg]i?b|\.\d)|\bmax data uri|\b\d+ images\b[^.]{0,40}(?:exceed|limit|max|allowed|only|up to|>)|图[片像](?:数量|张数|个数|过多)|\d+ ?张图/,
);

const STATED_MAXIMUMS = [
  /\bimages?[^.>]{0,40}> (\d{1,4})\b/,
  /(?:\b(?:at most|up to|more than|max(?:imum)?|limit(?:ed)?|allowed|only|exceeds?)\b|最多|超过|上限)(?:(?!\b(?:got|found|received|has|but|code|status|id)\b)[^\d.]){0,55}(\d{1,4})(?!\d|\.\d| ?(?:[kmg]i?b|bytes|pixels|px|x)\b)/,
  /\b(\d{1,4}) images? (?:per|max|(?:are |is )?allowed)/,
];

/** About images as such, and not about one format or size. */
const TAKES_NO_IMAGES = anyOf(
  /(?:not|n't|no endpoints found that) (?:support|accept) (?:image (?:input|content)s?|images|vision|multi ?modal)(?: inputs?)?(?:$|[.,;:}]| (?:for|on|with) (?:this|the) model)/,
  /\b(?:images|image (?:input|content)s?|vision) (?:is|are) not supported(?! in| for format)|\btext only model|\bnot an? (?:multi ?modal|vision) model/,
);

export function saysNoImages(words: string): boolean {
  return TAKES_NO_IMAGES.test(words.replace(/ ([,}])/g, "$1"));
}

export function saysTooManyImages(words: string): boolean {
  return TOO_MANY.test(words) && !/\bper (?:min|hour|day|month)/.test(words);
}

/** The most images that a request may hold, for an error that says there are too many. */
export function statedMaxImages(words: string): number | undefined {
  const inDigits = words.replace(/\b(?:one|a single)(?= image)/, "1");
  const digits = STATED_MAXIMUMS.map((pattern) => pattern.exec(inDigits)?.[1]).find(Boolean);
  return digits === undefined ? undefined : Number(digits);
}
