import { tzOffset } from "@date-fns/tz/tzOffset";

/** An IANA name, minutes east of UTC, or `undefined` for the machine's own zone. */
export type Zone = string | number | undefined;

const MINUTE = 60_000;
const DAY = 86_400_000;

/** Intl knows few abbreviations and gives some a surprising meaning (BST is Dhaka), so these are spelled out, in hours. */
const ABBREVIATIONS: [hours: number, names: string][] = [
  [-10, "HST"],
  [-9, "AKST"],
  [-8, "PST AKDT"],
  [-7, "MST PDT"],
  [-6, "CST MDT"],
  [-5, "EST CDT"],
  [-4, "EDT"],
  [-3, "BRT"],
  [0, "Z UTC GMT WET"],
  [1, "CET BST WEST"],
  [2, "CEST EET SAST"],
  [3, "EEST MSK"],
  [5.5, "IST"],
  [7, "ICT WIB"],
  [8, "SGT HKT AWST"],
  [9, "JST KST"],
  [9.5, "ACST"],
  [10, "AEST"],
  [10.5, "ACDT"],
  [11, "AEDT"],
  [12, "NZST"],
  [13, "NZDT"],
];
const REGIONS: [RegExp, string][] = [
  [/\bPT\b|\b[Pp]acific\b/, "America/Los_Angeles"],
  [/\bMT\b|\bMountain\b/, "America/Denver"],
  [/\bCentral Europe/, "Europe/Berlin"],
  [/\bCT\b|\bCentral\b/, "America/Chicago"],
  [/\bET\b|\b[Ee]astern\b/, "America/New_York"],
  [/\bBeijing\b|\bChina Standard|北京时间/, "Asia/Shanghai"],
];
const IANA_NAME = /\b[A-Z][A-Za-z]+(?:\/[A-Z][\w+-]+){1,2}/;
const OFFSET = /(?:(?:UTC|GMT) ?|(?<=:\d\d(?:\.\d{1,9})?|[AaPp][Mm]) ?)([+−-])(\d\d?)(?::?(\d\d))?(?!\d)/;

/** The zone that a written time names, or else `usual`. */
export function zoneIn(text: string, usual: Zone): Zone {
  const name = IANA_NAME.exec(text)?.[0];
  // "Weekly/Monthly" has the shape of a zone too, but no offset.
  if (name && !Number.isNaN(offsetAt(0, name))) return name;
  const offset = OFFSET.exec(text);
  if (offset) return (offset[1] === "+" ? 1 : -1) * (Number(offset[2]) * 60 + Number(offset[3] ?? 0));
  for (const [abbreviation] of text.matchAll(/(?<![A-Za-z])(?:[A-Z]{1,4}|utc|gmt)(?![A-Za-z])/g)) {
    // CST is also China's standard time.
    if (abbreviation === "CST" && usual === "Asia/Shanghai") return usual;
    const hours = ABBREVIATIONS.find(([, names]) => names.split(" ").includes(abbreviation.toUpperCase()))?.[0];
    if (hours !== undefined) return hours * 60;
  }
  return REGIONS.find(([pattern]) => pattern.test(text))?.[1] ?? usual;
}

/** What clocks in the zone show at an instant, as a date whose UTC fields hold that reading. */
export function wallTimeAt(instant: number, zone: Zone): Date {
  return new Date(instant + offsetAt(instant, zone));
}

/**
 * The instants at which clocks in the zone show `wall`, earliest first. On the night that clocks go back there are two.
 * A time that is skipped when they go forward is read with the offset from before the change.
 */
export function instantsOf(wall: number, zone: Zone): number[] {
  const guesses = [wall - DAY, wall + DAY].map((near) => wall - offsetAt(near, zone));
  const exact = guesses.filter((instant) => instant + offsetAt(instant, zone) === wall);
  return exact.length > 0 ? exact : guesses.slice(0, 1);
}

function offsetAt(instant: number, zone: Zone): number {
  if (typeof zone === "number") return zone * MINUTE;
  if (zone === undefined) return -new Date(instant).getTimezoneOffset() * MINUTE;
  return tzOffset(zone, new Date(instant)) * MINUTE;
}
