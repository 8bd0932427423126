import type { Draft } from "../../../ports/transcript.ts";
import { keepEnds } from "../../text/quoting.ts";

/*
 * A weight is a first guess at a count of tokens, from the text alone. The gauge scales it by what providers report.
 */
export const CHARS_PER_TOKEN = 4;
export const IMAGE_WEIGHT = 1500;
const ENVELOPE_WEIGHT = 5;
const NOT_ASCII = /[\u0080-\uffff]/;

export function weighText(text: string): number {
  let chars = text.length;
  if (NOT_ASCII.test(text)) {
    // Accented, Greek and Cyrillic letters cost about twice as much as ASCII, and CJK a token each.
    for (let index = 0; index < text.length; index++) {
      const code = text.charCodeAt(index);
      if (code > 0x7f) chars += code < 0x2e80 ? 1 : 3;
    }
  }
  return Math.ceil(chars / CHARS_PER_TOKEN);
}

export function weigh(message: Draft): number {
  if (!("text" in message)) return 0;
  const text = ENVELOPE_WEIGHT + weighText(message.text ?? "");
  switch (message.kind) {
    case "reply":
      return text + weighText(message.thinking ?? "") + weighText(JSON.stringify(message.calls));
    case "shell":
      return text + weighText(message.command);
    case "summary":
      return text;
    default:
      return text + (message.images?.length ?? 0) * IMAGE_WEIGHT;
  }
}

/** The head and tail of `text` that weigh at most `weight`, marker included, or the marker alone if nothing does. */
export function shrink(text: string, weight: number, marker?: Parameters<typeof keepEnds>[2]): string {
  let shrunk = text;
  let chars: number | undefined;
  for (let excess = weighText(shrunk) - weight; excess > 0; excess = weighText(shrunk) - weight) {
    // Every round keeps fewer characters. A cut that falls on the marker of an earlier one gives the same text back.
    if (chars === undefined) chars = Math.min(text.length - 1, Math.floor(weight * CHARS_PER_TOKEN));
    else chars = Math.floor(chars * Math.min(0.97, weight / (weight + excess)));
    shrunk = keepEnds(text, Math.max(0, chars), marker);
    if (chars <= 0) break;
  }
  return shrunk;
}

/** The largest cap under which the amounts add up to at most `total`. Infinity when they do already. */
export function evenCap(amounts: readonly number[], total: number): number {
  let left = total;
  for (const [index, amount] of amounts.toSorted((a, b) => a - b).entries()) {
    const share = left / (amounts.length - index);
    if (amount > share) return Math.floor(share);
    left -= amount;
  }
  return total < 0 ? 0 : Infinity;
}

/** The last of `lines` that weigh at most `weight` together. */
export function newestThatFit(lines: readonly string[], weight: number): string[] {
  let left = weight;
  const firstTooMany = lines.findLastIndex((line) => (left -= weighText(line) + 1) < 0);
  return lines.slice(firstTooMany + 1);
}

export function sum<T>(items: readonly T[], amountOf: (item: T) => number): number {
  return items.reduce((total, item) => total + amountOf(item), 0);
}
