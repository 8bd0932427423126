import { instantsOf, wallTimeAt, zoneIn, type Zone } from "./zone.ts";

/** What is needed to read a time such as "3pm": the current instant, and the zone to assume when none is named. */
export interface Present {
  now: number;
  zone: Zone;
}

const DAY = 86_400_000;
/** "Resets 3pm", read at 15:00:20, means the reset that is due, not tomorrow's. */
const JUST_PASSED_MS = 2 * 60_000;

const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
const WEEKDAYS = "sun mon tue wed thu fri sat".split(" ");
const MONTH = String.raw`(?<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?)\b\.?`;
const DAY_OF_MONTH = String.raw`(?<day>\d\d?)(?:st|nd|rd|th)?(?![\d:]| ?[ap]\.?m\b)`;
const YEAR = String.raw`(?:,? (?<year>\d{4})\b)?`;
const DATES = [
  /\b(?<year>\d{4})[-/.](?<month>\d\d?)[-/.](?<day>\d\d?)/,
  /(?:(?<year>\d{4}) ?年 ?)?(?<month>\d\d?) ?月 ?(?<day>\d\d?) ?[日号]/,
  new RegExp(String.raw`(?<![\d:])${DAY_OF_MONTH} (?:of )?${MONTH}${YEAR}`, "i"),
  new RegExp(String.raw`\b${MONTH} ${DAY_OF_MONTH}${YEAR}`, "i"),
  /\b(?<month>\d\d?)\/(?<day>\d\d?)\/(?<year>\d{4}|\d\d)\b/,
  /(?<![\d:])(?<month>\d\d)[-/](?<day>\d\d)(?= \d\d:)/,
];
const WEEKDAY = /\b(sun|mon|tue|wed|thu|fri|sat)(?:day|s|sday|nesday|rs?|rsday|urday)?\b/i;
const TWELVE_HOUR = /(?<![\d:])(\d\d?)(?:[:.](\d\d)(?::(\d\d))?)? ?([ap])\.?m\b/i;
const TWENTY_FOUR_HOUR = /(?<![\d:+-])(\d\d?)(?::(\d\d)(?::(\d\d(?:\.\d{1,9})?))?| ?点(?:(\d\d?)分)?)/;

/** The instant that a short phrase names: an epoch, a date, a time of day or both. Without a date, it is the next such time. */
export function momentIn(phrase: string, { now, zone: usual }: Present): number | undefined {
  const epoch = /^\d{10}(?:\d{3}|\.\d+)?(?!\w)/.exec(phrase);
  if (epoch) return fromEpoch(Number(epoch[0]));

  const zone = zoneIn(phrase, usual);
  const time = timeOfDay(phrase);
  const date = DATES.map((pattern) => pattern.exec(phrase)?.groups).find(Boolean);
  const today = wallTimeAt(now, zone);
  const days = date ? datedDays(date, today) : openDays(phrase, today, time !== undefined);
  const instants = days.flatMap((day) => instantsOf(day + (time ?? 0), zone));
  // A date with no year that passed in the last month is an old reset, and does not mean next year.
  const earliest = now - (date ? 30 * DAY : JUST_PASSED_MS);
  return instants.find((instant) => instant >= earliest) ?? instants.at(-1);
}

/** Epoch seconds and epoch ms are told apart by size. */
export function fromEpoch(value: number): number {
  return value < 1e11 ? value * 1000 : value;
}

/** In ms since midnight. */
function timeOfDay(phrase: string): number | undefined {
  const twelve = TWELVE_HOUR.exec(phrase);
  if (twelve) {
    const [, hour, minute = 0, second = 0, half] = twelve;
    return sinceMidnight((Number(hour) % 12) + (half?.toLowerCase() === "p" ? 12 : 0), Number(minute), Number(second));
  }
  const clock = TWENTY_FOUR_HOUR.exec(phrase);
  if (clock) {
    const hour = Number(clock[1]);
    const afternoon = hour < 12 && /下午|晚上/.test(phrase);
    return sinceMidnight(hour + (afternoon ? 12 : 0), Number(clock[2] ?? clock[4] ?? 0), Number(clock[3] ?? 0));
  }
  if (/\bnoon\b/i.test(phrase)) return DAY / 2;
  return /\bmidnight\b|零点/i.test(phrase) ? 0 : undefined;
}

function sinceMidnight(hour: number, minute: number, second: number): number | undefined {
  return hour <= 24 && minute < 60 && second < 61 ? Math.round(((hour * 60 + minute) * 60 + second) * 1000) : undefined;
}

/** The midnights, in wall time, that a written date can mean. */
function datedDays({ year, month = "", day }: Record<string, string | undefined>, today: Date): number[] {
  const monthIndex = /^\d/.test(month) ? Number(month) - 1 : MONTHS.indexOf(month.slice(0, 3).toLowerCase());
  const years = year ? [Number(year.padStart(4, "20"))] : [-1, 0, 1].map((step) => today.getUTCFullYear() + step);
  return years
    .map((candidate) => Date.UTC(candidate, monthIndex, Number(day)))
    .filter((midnight) => new Date(midnight).getUTCMonth() === monthIndex);
}

function openDays(phrase: string, today: Date, hasTime: boolean): number[] {
  const midnight = Math.floor(today.getTime() / DAY) * DAY;
  const weekday = WEEKDAY.exec(phrase)?.[1]?.toLowerCase();
  if (weekday) {
    const ahead = (WEEKDAYS.indexOf(weekday) - today.getUTCDay() + 7) % 7;
    return [midnight + ahead * DAY, midnight + (ahead + 7) * DAY];
  }
  // "Tomorrow" alone names no moment: the provider's day may end at any hour of ours.
  if (!hasTime) return [];
  return (/\btomorrow\b|明[天日]|次日/i.test(phrase) ? [1] : [-1, 0, 1]).map((ahead) => midnight + ahead * DAY);
}
