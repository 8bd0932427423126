import type { HostProfile } from "../../ports/host-profile.ts";
import type { ToolCall, ToolResult } from "../../ports/transcript.ts";
import { isOwnTool, RECALL_TOOL } from "../session/own-names.ts";

/** Failures count as a loop only when they come this close together. */
const RECENT_CALLS = 20;
/** Paging through recalled history is no loop, until it has gone on for this many calls with nothing else done. */
const MOST_RECALLS = 100;

/** Durations, times of day and epoch times. A bare date is data. The look-ahead lets a search skip quickly to the next digit. */
const TIMES =
  /(?=\d)(?:\b\d[\d.,:hm]{0,20} ?(?:[nµum]?s|secs?|(?:milli)?seconds?|mins?|minutes?)\b|\b\d{4}-\d\d-\d\d[T ]\d\d:[\d:.,]{2,15}Z?|(?<![\w:.])\d\d?:\d\d(?::\d\d)?(?:[.,]\d{1,9})?\b|\b[12]\d{9}(?:\d{3})?\b|(?<=(?:duration|elapsed|took|time)\w{0,8}["':= ]{1,4})\d[\d.]{0,20})/gi;
/** A shell command that lets time pass, so that the same answer as before is no sign of a loop. */
const WAITING_COMMAND = /(?<![\w./-])(?:(?:--|Start-)?(?:sleep|wait|watch)(?![\w./-]|=(?:false|0))|tail -\w{0,4}f\b)/i;
/** A call that succeeds after this long has let time pass too, whatever it is called. */
const WAITING_CALL_MS = 20_000;

/** One call with one result, and how often that pair has come. */
export interface Repeat {
  call: ToolCall;
  isError: boolean;
  /** Looked at only once the call comes again, as most calls never do and a saved result may have to be fetched. */
  result: Pick<ToolResult, "text" | "images">;
  /** Since the user's request. */
  total: number;
  /** The numbers of the calls at which it came since the count last started. */
  lately: number[];
  /** `CallHistory.round` at the last of those. */
  round: number;
}

/** The different results that one call has had. */
interface Results {
  latest: Repeat;
  /** The latest text, once the call has come again. */
  text?: string;
  /** All of them, once two texts have differed. */
  byResult?: Map<string, Repeat>;
}

/** The tool calls since the user's latest request. */
export interface CallHistory {
  repeats: Map<string, Results>;
  count: number;
  /** Goes up whenever repeats are counted afresh: at progress, a wait or a poll. */
  round: number;
  recalls: number;
}

export interface FinishedCall {
  call: ToolCall;
  result: Repeat["result"];
  isError: boolean;
  /** The reply ran out of tokens while it wrote this call, so its arguments end at a chance place. */
  wasCutOff: boolean;
  tookMs: number;
}

/** What one call means for the run. */
export interface CallVerdict {
  /** The one definition: it succeeded, it is not ours, and it differs from every call since the user's request. */
  isProgress: boolean;
  isPoll: boolean;
  repeat: Repeat;
}

export function newCallHistory(): CallHistory {
  return { repeats: new Map(), count: 0, round: 0, recalls: 0 };
}

export function addCall(history: CallHistory, finished: FinishedCall, profile: HostProfile): CallVerdict {
  const { call, isError } = finished;
  if (call.tool === RECALL_TOOL) history.recalls++;
  const repeat = repeatOf(history, finished, profile);
  const isProgress = ++repeat.total === 1 && !isError && !isOwnTool(call.tool);
  const isPoll = !isProgress && !isOwnTool(call.tool) && waits(finished, profile);
  if (isProgress) history.recalls = 0;
  if (isProgress || isPoll) history.round++;

  const number = ++history.count;
  const { lately } = repeat;
  if (repeat.round !== history.round) lately.length = 0;
  lately.push(number);
  while (lately.length > RECENT_CALLS + 1 || (isError && (lately[0] ?? number) <= number - RECENT_CALLS))
    lately.shift();
  repeat.round = history.round;
  return { isProgress, isPoll, repeat };
}

/** Whether a call like this one has been made since the user's request. */
export function hasCalled(history: CallHistory, call: ToolCall): boolean {
  return isOwnTool(call.tool) || history.repeats.has(keyOf(call));
}

function repeatOf(
  history: CallHistory,
  { call, result, isError, wasCutOff }: FinishedCall,
  profile: HostProfile,
): Repeat {
  // Talking to us is one thing, whatever is said and whatever we answer.
  const isIdleTalk = call.tool === RECALL_TOOL ? isError || history.recalls > MOST_RECALLS : isOwnTool(call.tool);
  const isAlike = isIdleTalk || (wasCutOff && isError);
  const key = isIdleTalk ? "own tool" : isAlike ? `${call.tool} cut off` : keyOf(call);
  const earlier = history.repeats.get(key);
  const made: Repeat = { call, isError, result, total: 0, lately: [], round: history.round };
  if (!earlier) {
    history.repeats.set(key, { latest: made });
    return made;
  }
  if (isAlike) return earlier.latest;

  const text = contentOf(result);
  earlier.text ??= contentOf(earlier.latest.result);
  if (earlier.latest.isError === isError && earlier.text === text) return earlier.latest;
  earlier.byResult ??= new Map([[steadyKey(earlier.text, earlier.latest.isError, profile), earlier.latest]]);
  const steady = steadyKey(text, isError, profile);
  const same = earlier.byResult.get(steady) ?? made;
  earlier.byResult.set(steady, same);
  Object.assign(earlier, { latest: same, text });
  return same;
}

function keyOf({ tool, args }: ToolCall): string {
  let key = tool;
  for (const name of Object.keys(args).sort()) {
    const value = args[name];
    key += `\0${name}\0${typeof value === "string" ? value : JSON.stringify(value)}`;
  }
  return key;
}

/** Equal for two results that differ in nothing but their times. */
function steadyKey(text: string, isError: boolean, { volatileText }: HostProfile): string {
  return (isError ? "!" : " ") + (volatileText ? text.replace(volatileText, "") : text).replace(TIMES, "");
}

/** Two screenshots come with the same text. Images are compressed, so their size and their end tell them apart. */
function contentOf({ text, images = [] }: Repeat["result"]): string {
  if (images.length === 0) return text;
  return text + images.map(({ data }) => `\nimage ${data.length}x${data.slice(-64)}`).join("");
}

function waits({ call, isError, tookMs }: FinishedCall, profile: HostProfile): boolean {
  const use = profile.useOf(call);
  if (use.kind === "shell" && WAITING_COMMAND.test(use.command)) return true;
  return !isError && (use.kind === "poll" || use.kind === "question" || tookMs >= WAITING_CALL_MS);
}
