import { anyOf } from "./text.ts";

/** An image as the subject of an error, which "image tokens" and a model named "flash-image" are not. */
const IMAGE =
  /\b(?:images?|pictures?|screenshots?|multimodal|vision|pixels|png|jpe?g|webp|(?:media|mime) type|inline data|base64)\b(?! tokens)|图[片像]/;

const TOO_MANY = anyOf(
  /\btoo (?:many|much) (?:\w+ ){0,2}(?:images|media|pictures)|\bmany image requests/,
  /\b(?:number|count|amount) of (?:\w+ )?images\b[^.]{0,50}(?:exceed|limit|allowed|more than|greater|at most|must|\bis \d)/,
  /\bmax(?:imum)? (?:\w+ ){0,3}images\b|\bimages? (?:count|number|limit per)|\bimages per (?:\w+ )?(?:request|prompt|message|conversation)/,
  /\b(?:at most|up to|more than|maximum of|limit of|limited to|only(?: supports?| accepts?)?|exceeds?|exceeded) (?:\d+|one|a single) (?:input )?image/,
  /\b\d+ images\b[^.]{0,40}(?:exceed|limit|max|allowed|>)|图[片像](?:数量|张数|个数)|\d+ ?张图/,
);

const STATED_MAXIMUMS = [
  /\d images(?: and documents)?[ :]{1,2}(?:\d+ \+ \d+ )?> (\d+)|images[^.>]{0,40}\d > (\d+)/,
  /(?:\b(?:at most|up to|more than|max(?:imum)?|limit(?:ed)?|allowed|only|exceeds?)\b|最多|超过|上限)(?:(?!\b(?:got|found|received|has|but|code)\b)[^\d.]){0,45}(\d{1,4})(?!\d|\.\d| ?(?:[kmg]i?b|bytes|pixels|px|x)\b)/,
  /\b(\d{1,4}) images? (?:per|max|(?:are |is )?allowed)/,
];

export function speaksOfImage(words: string): boolean {
  return IMAGE.test(words);
}

export function saysTooManyImages(words: string): boolean {
  return TOO_MANY.test(words);
}

/** The most images that a request may hold, for an error that says there are too many. */
export function statedMaxImages(words: string): number | undefined {
  const inDigits = words.replace(/\b(?:one|a single)(?= image)/, "1");
  const digits = STATED_MAXIMUMS.flatMap((pattern) => pattern.exec(inDigits)?.slice(1) ?? []).find(Boolean);
  return digits === undefined ? undefined : Number(digits);
}
