const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

/** In the order of trying, so that "ms" is not minutes. */
const UNITS: [names: string, ms: number][] = [
  ["milliseconds?|millis|msecs?|ms|毫秒", 1],
  ["seconds?|secs?|s|秒钟?", SECOND],
  ["months?|个月", 30 * DAY],
  ["minutes?|mins?|m|分钟?", MINUTE],
  ["hours?|hrs?|h|个?小时|時間", HOUR],
  ["days?|d|天", DAY],
  ["weeks?|w|周", 7 * DAY],
];
const NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve".split(" ");

const AMOUNT = String.raw`\d{1,3}(?:,\d{3}){1,3}|\d{1,12}(?:\.\d{1,12})?|(?:half an|an?|${NUMBER_WORDS.join("|")})(?= )`;
const UNIT = UNITS.map(([names]) => `(${names})`).join("|");
const PART = new RegExp(String.raw`(${AMOUNT}) ?(?:${UNIT})(?![a-z])(?:\(s\))?,? ?(?:and )?`, "giy");
const STOPWATCH = /^(\d{1,3}):(\d\d):(\d\d)/;

/** The length in ms of the duration with which the text starts: "1h2m3s", "2 days and 3 hours", "5分钟", "01:30:00", "PT1H". */
export function leadingDuration(text: string): number | undefined {
  const stopwatch = STOPWATCH.exec(text);
  if (stopwatch) return Number(stopwatch[1]) * HOUR + Number(stopwatch[2]) * MINUTE + Number(stopwatch[3]) * SECOND;

  const withoutIsoMarks = text.replace(/^P(\d+D)?T?(?=\d|\b)/, "$1");
  let total: number | undefined;
  let lastUnit = Infinity;
  for (const [, amount = "", ...units] of withoutIsoMarks.matchAll(PART)) {
    const unit = UNITS[units.findIndex(Boolean)]?.[1] ?? 0;
    // The parts of one duration get smaller; a larger one starts another phrase.
    if (unit >= lastUnit) break;
    total = (total ?? 0) + valueOf(amount.toLowerCase()) * unit;
    lastUnit = unit;
  }
  return total;
}

function valueOf(amount: string): number {
  if (amount === "half an") return 0.5;
  if (amount === "a" || amount === "an") return 1;
  return NUMBER_WORDS.includes(amount) ? NUMBER_WORDS.indexOf(amount) : Number(amount.replaceAll(",", ""));
}
