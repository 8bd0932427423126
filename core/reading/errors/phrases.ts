import { leadingDuration } from "./duration.ts";
import { momentIn, type Present } from "./moment.ts";
import { anyOf } from "./text.ts";

/** Words that announce a reset. A time with none before it may be the limit's period, a log stamp or a request's length. */
const CUE = new RegExp(
  anyOf(
    /(?<!connection |stream |last |was |-)\bresets?\b|\bresetting\b|\b(?:re)?try(?:ing)?(?: \w+ \w+)? again\b|\bretry(?:ing)?\b|\bwait\b/,
    /\b(?:refresh|renew|replenish|refill|resume|restore|lift|recover|unlock|reopen|clear)(?:e?s|e?d)?\b/,
    /(?<!not |no longer )\bavailable(?= (?:again|in|at|on|after)\b)|\bregain\b|\b(?:come|check|be) back\b|\bcool(?:ing)?[ -]?down\b|\bback ?off\b|(?=\buntil\b)/,
    /\b(?:blocked|paused|locked|limited|throttled)(?= for\b)|\bnext (?:window|period|cycle)\b|limit reached(?=\|)/,
    /将[在于]|请[在于]|等待|(?:重置|恢复)时间/,
  ).source,
  "gi",
);
const MAX_CUES = 40;
const PHRASE_CHARS = 100;

/** A full stop ends a phrase, except in "Sep. 19" and "4 p.m. PT". */
const PHRASE_END =
  /(?<!\b(?:[ap]\.m|jan|feb|mar|apr|aug|sept?|oct|nov|dec|approx))\.(?: |$)|[。;!"{}[\]]|', | (?:or|·) /i;
const ROUGHLY = String.raw`(?:(?:about|around|approx\w*\.?|roughly|at least|up to|another|less than|under|~|<|约|大约) ?){0,2}`;
const BEFORE_DURATION = new RegExp(String.raw`^(?:\D{0,40}?\b(?:in|after|for|within)\b)?[ :=(-]{0,3}${ROUGHLY}`, "i");
const BEFORE_MOMENT = /^(?:\D{0,40}?\b(?:at|on|until|after|by|time|date|is)\b)?[ :=(|]{0,3}/i;
const STARTS_MOMENT = /^[^\d(:=]{0,24}(?:\d|midnight|noon)|^(?:next )?[a-z]{3,6}day\b/i;
/** Phrases after a cue whose time is no reset: "retry failed after 30s", "resets every 5 hours". */
const NAMES_NO_RESET =
  /^\D{0,20}\b(?:failed|exhausted|timed out|gave up|every(?= \d))\b|^ later\b(?!,? \(?(?:in|at|after)\b)/i;

/** A duration that comes before its cue: "90s retry delay", "2 hours until reset", "30 秒后重试". */
const CUE_AFTER =
  /(?<![\d.])((?:\d[\d.]{0,12} ?[a-z毫秒分钟个小时時間天]{1,12},? ?){1,4})(?:retry delay|cool-?down|remaining|(?:left )?(?:until|before) (?:\w+ ){0,2}(?:re|try)|[之以]?[后後])/i;

/** The reset that an error states in words. */
export function resetInWords(text: string, present: Present): number | undefined {
  for (const cue of [...text.matchAll(CUE)].slice(0, MAX_CUES)) {
    const start = cue.index + cue[0].length;
    const [phrase = ""] = text.slice(start, start + PHRASE_CHARS).split(PHRASE_END);
    const instant = NAMES_NO_RESET.test(phrase) ? undefined : instantIn(phrase, present);
    if (instant !== undefined) return instant;
  }
  const duration = leadingDuration(CUE_AFTER.exec(text)?.[1] ?? "");
  return duration === undefined ? undefined : present.now + duration;
}

function instantIn(phrase: string, present: Present): number | undefined {
  const span = phrase.replace(BEFORE_DURATION, "");
  // "In 01:30:00" is a span, but "after 01:30:00" is a time of day.
  const isClock = /^\d+:/.test(span) && !/\b(?:in|for) \d+:/i.test(phrase);
  const duration = isClock ? undefined : leadingDuration(span);
  if (duration !== undefined) return present.now + duration;
  const bareSeconds = /^[ -]after:? (\d{1,6})$/i.exec(phrase.trimEnd());
  if (bareSeconds) return present.now + Number(bareSeconds[1]) * 1000;
  const moment = phrase.replace(BEFORE_MOMENT, "");
  return STARTS_MOMENT.test(moment) ? momentIn(/^\d{10}/.test(moment) ? moment : phrase, present) : undefined;
}
