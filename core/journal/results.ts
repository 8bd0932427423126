import * as v from "valibot";
import type { HostProfile } from "../../ports/host-profile.ts";
import type { SessionRecord, ToolResult } from "../../ports/transcript.ts";
import { readerOf } from "./record-reader.ts";

/* When two results of a call count as the same. */

const NESTED_RESULTS = "stamina:nested-results";

/** Durations and times of day. A bare date is data. The look-ahead lets a search skip quickly to the next digit. */
const TIMES =
  /(?=\d)(?:\b\d[\d.,:hm]{0,20} ?(?:[nµum]?s|secs?|(?:milli)?seconds?|mins?|minutes?)\b|\b\d{4}-\d\d-\d\d[T ]\d\d:[\d:.,]{2,15}Z?|(?<![\w:.])\d\d?:\d\d(?::\d\d)?(?:[.,]\d{1,9})?\b|(?<=(?:duration|elapsed|took|time)\w{0,8}["':= ]{1,4})\d[\d.]{0,20})/gi;
/** May be an epoch time in seconds or milliseconds, and may as well be the size of a download. */
const LONG_NUMBER = /\b[12]\d{9}(?:\d{3}|\.\d{1,9})?\b/g;
/** Such a number is a time only if it is this close to the time of its result. */
const NEAR_MS = 10 * 60_000;

export type ResultContent = Pick<ToolResult, "text" | "images">;

/** Two screenshots come with the same text. Images are compressed, so their size and their end tell them apart. */
export function comparable({ text, images = [] }: ResultContent): string {
  if (images.length === 0) return text;
  return text + images.map(({ data }) => `\nimage ${data.length}x${data.slice(-64)}`).join("");
}

/** Equal for two results that differ in nothing but their times. `at` is when the result came, in epoch ms. */
export function withoutTimes(content: string, at: number, { volatileText }: HostProfile): string {
  const isTime = (number: string): boolean => [1, 1000].some((unit) => Math.abs(Number(number) * unit - at) < NEAR_MS);
  return (volatileText ? content.replace(volatileText, "") : content)
    .replace(LONG_NUMBER, (number) => (isTime(number) ? "" : number))
    .replace(TIMES, "");
}

/** A host saves no results of the calls inside a script. This record, before the script's result, has a digest by call id. */
export function nestedResultsRecord(digests: Record<string, string>): SessionRecord {
  return { kind: "record", type: NESTED_RESULTS, data: { version: 1, digests } };
}

export const nestedResultsIn = readerOf(NESTED_RESULTS, v.object({ digests: v.record(v.string(), v.string()) }));
