import { leadingDuration } from "./duration.ts";
import { fromEpoch, momentIn, type Present } from "./moment.ts";

/** Headers or JSON fields, with names in one spelling: `resetsAt` and `RESETS_AT` are both `resets-at`. */
export type ErrorFields = Map<string, string>;

const PAIR =
  /(?<![\w-])([a-z][\w-]{2,60})["']? ?[:=] ?(?:\[?["']([^"']{1,60})["']|(\d[\w.:+-]{0,40})(?![\w.:+-]| (?![a-z][\w-]{0,60}:)[\da-z]))/gi;
const MAX_FIELDS = 200;
const BUCKET = /rate-?limit|^x-codex-/;
const RESET =
  /(?:^|-)(?:resets?(?:-(?:at|in|after|time|timestamp|date|delay))|resets?$|retry-(?:after|delay|in|at|seconds|ms)|available-(?:at|in)|(?:wait|cooldown)-(?:seconds|ms))/;
const RESET_PART = /-reset(?:-(?:after-seconds|after|at))?/;

export function fieldsOf(entries: [string, string][]): ErrorFields {
  return new Map(
    entries.map(([name, value]) => [
      name
        .replace(/([a-z])([A-Z])/g, "$1-$2")
        .replaceAll("_", "-")
        .toLowerCase(),
      value,
    ]),
  );
}

/** The named values anywhere in an error's text, at any depth of its JSON. */
export function fieldsIn(text: string): ErrorFields {
  // Protobuf writes a delay as an object.
  const flat = text.replace(/(retry_?delay["']?) ?:? ?\{ ?["']?seconds["']?/gi, "$1");
  return fieldsOf(
    [...flat.matchAll(PAIR)].slice(0, MAX_FIELDS).map(([, name = "", quoted, bare = ""]) => [name, quoted ?? bare]),
  );
}

/** The reset in a field such as `resets_at` or `retry-after`, from the most exact one. */
export function statedReset(fields: ErrorFields, present: Present, which: "reset" | "retry"): number | undefined {
  // Prefer a delay to a timestamp, since our clock may differ from the provider's, and a delay in ms to one in seconds.
  const rank = (name: string) => Number(/-(?:in|after|delay)\b/.test(name)) + Number(name.endsWith("after-ms"));
  return [...fields]
    .filter(([name]) => name.includes("reset") === (which === "reset") && RESET.test(name) && !BUCKET.test(name))
    .toSorted(([a], [b]) => rank(b) - rank(a))
    .map(([name, value]) => instantOf(name, value, present))
    .find((instant) => instant !== undefined);
}

/**
 * When every spent allowance ("bucket") in the rate-limit headers has refilled. Providers list all buckets in every
 * response, so those with room left are ignored. A bucket that does not say how full it is counts only when the request
 * was `refused` for a limit.
 */
export function bucketReset(fields: ErrorFields, present: Present, refused: boolean): number | undefined {
  const exhausted: number[] = [];
  const unknown: number[] = [];
  for (const [name, value] of fields) {
    // Anthropic's overage bucket is "rejected" for everyone who has not bought extra usage.
    if (!BUCKET.test(name) || !RESET_PART.test(name) || name.includes("overage")) continue;
    const instant = instantOf(name, value, present);
    if (instant === undefined) continue;
    const spent = isSpent((part) => fields.get(name.replace(RESET_PART, `-${part}`)));
    if (spent) exhausted.push(instant);
    else if (spent === undefined && refused) unknown.push(instant);
  }
  if (exhausted.length > 0) return Math.max(...exhausted);
  return unknown.length > 0 ? Math.min(...unknown) : undefined;
}

function isSpent(sibling: (part: string) => string | undefined): boolean | undefined {
  const [status, remaining, percent, share] = ["status", "remaining", "used-percent", "utilization"].map(sibling);
  if (status) return /rejected|exceeded|limited/i.test(status);
  if (remaining) return Number(remaining) <= 0;
  if (percent) return Number(percent) >= 100;
  return share ? Number(share) >= 1 : undefined;
}

function instantOf(name: string, written: string, present: Present): number | undefined {
  const value = written.trim().slice(0, 100);
  if (/^\d+(?:\.\d+)?$/.test(value)) {
    const number = Number(value);
    if (number >= 1e9) return fromEpoch(number);
    if (/-(?:at|timestamp|date)\b/.test(name)) return undefined;
    return present.now + number * (/-(?:ms|millis\w*)$/.test(name) ? 1 : name.endsWith("-minutes") ? 60_000 : 1000);
  }
  const duration = value.includes(":") ? undefined : leadingDuration(value);
  return duration === undefined ? momentIn(value, present) : present.now + duration;
}
