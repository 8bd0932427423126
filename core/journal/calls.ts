import type { HostProfile } from "../../ports/host-profile.ts";
import type { NestedCall, ToolCall } from "../../ports/transcript.ts";
import { isOwnTool, RECALL_TOOL } from "../session/own-names.ts";
import { comparable, type ResultContent, withoutTimes } from "./results.ts";

/** The rule of the decision that lets repeated or failed calls go on. */
export const LOOP_ALLOWED = "loop-allowed";

/** Failures count as a loop only when they come this close together. */
const RECENT_CALLS = 20;
/** Paging through recalled history is no loop, until it has gone on for this many calls with nothing else done. */
const MOST_RECALLS = 100;

/** A shell command that lets time pass, so that the same answer as before is no sign of a loop. */
const WAITING_COMMAND = /(?<![\w./-])(?:(?:--|Start-)?(?:sleep|wait|watch)(?![\w./-]|=(?:false|0))|tail -\w{0,4}f\b)/i;
/** A call that succeeds after this long has let time pass too, whatever it is called. */
const WAITING_CALL_MS = 20_000;

/** One call with one result, and how often that pair has come. */
export interface Repeat {
  call: ToolCall;
  isError: boolean;
  /** Looked at only once the call comes again, as most calls never do and a saved result may have to be fetched. */
  result: ResultContent;
  /** When that result came, in epoch ms. */
  at: number;
  /** Since the user's request. */
  total: number;
  /** The numbers of the calls at which it came since the count last started. */
  lately: number[];
  /** The streak that those are part of. */
  streak: CallStreak;
}

/** The calls since the count last started: at progress, at a call that waited, or when the run ended or was prompted anew. */
export interface CallStreak {
  /** How many had come before with the same result. */
  repeats: number;
  /** How many have failed since the last that succeeded. */
  failures: number;
  /** The latest of them. */
  calls: ToolCall[];
  /** `CallHistory.count` when the model was warned of them. */
  warnedAt?: number;
  /** How often they have been judged, and let go on. */
  timesAllowed: number;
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
  streak: CallStreak;
  recalls: number;
}

export interface FinishedCall {
  call: ToolCall;
  result: ResultContent;
  /** Epoch ms. */
  at: number;
  isError: boolean;
  /** The reply ran out of tokens while it wrote this call, so its arguments end at a chance place. */
  wasCutOff: boolean;
  tookMs: number;
}

/** What one call means for the run. */
export interface CallVerdict {
  /** The one definition: it succeeded, it is not ours, and it differs from every call since the user's request. */
  isProgress: boolean;
  /** Set when the call has come before with this result, and did not wait. */
  repeat?: Repeat;
}

export function newCallHistory(): CallHistory {
  return { repeats: new Map(), count: 0, streak: newCallStreak(), recalls: 0 };
}

export function newCallStreak(): CallStreak {
  return { repeats: 0, failures: 0, calls: [], timesAllowed: 0 };
}

export function addCall(history: CallHistory, finished: FinishedCall, profile: HostProfile): CallVerdict {
  const { call, isError } = finished;
  if (call.tool === RECALL_TOOL) history.recalls++;
  const repeat = repeatOf(history, finished, profile);
  const isProgress = ++repeat.total === 1 && !isError && !isOwnTool(call.tool);
  const startsAfresh = isProgress || (!isOwnTool(call.tool) && waits(finished, profile));
  if (isProgress) history.recalls = 0;
  if (startsAfresh) history.streak = newCallStreak();

  const { streak } = history;
  const number = ++history.count;
  const { lately } = repeat;
  if (repeat.streak !== streak) lately.length = 0;
  repeat.streak = streak;
  lately.push(number);
  while (lately.length > RECENT_CALLS + 1 || (isError && (lately[0] ?? number) <= number - RECENT_CALLS))
    lately.shift();
  if (startsAfresh) return { isProgress };

  if (streak.calls.push(call) > RECENT_CALLS) streak.calls.shift();
  streak.failures = isError ? streak.failures + 1 : 0;
  if (repeat.total === 1) return { isProgress };
  streak.repeats++;
  return { isProgress, repeat };
}

/**
 * The calls that a script made, each with its own result where a digest of that is on record, and else with the output
 * of the whole script. The model cannot heed a warning in the middle of a script, so what repeats inside one counts once.
 */
export function callsInScript(
  script: FinishedCall,
  nested: readonly NestedCall[],
  digests: Record<string, string> = {},
): FinishedCall[] {
  const distinct = new Map<string, FinishedCall>();
  for (const call of nested) {
    const digest = digests[call.id];
    const result = digest === undefined ? script.result : { text: digest };
    distinct.set(`${keyOf(call)} ${call.isError} ${digest}`, { ...script, call, isError: call.isError, result });
  }
  return [...distinct.values()];
}

/** Whether a call like this one has been made since the user's request. */
export function hasCalled(history: CallHistory, call: ToolCall): boolean {
  return isOwnTool(call.tool) || history.repeats.has(keyOf(call));
}

function repeatOf(
  history: CallHistory,
  { call, result, at, isError, wasCutOff }: FinishedCall,
  profile: HostProfile,
): Repeat {
  // Calls of our own tools do no work, so they all count as one call, whatever their arguments and results.
  const isIdleTalk = call.tool === RECALL_TOOL ? isError || history.recalls > MOST_RECALLS : isOwnTool(call.tool);
  const isAlike = isIdleTalk || (wasCutOff && isError);
  const key = isIdleTalk ? "own tool" : isAlike ? `${call.tool} cut off` : keyOf(call);
  const earlier = history.repeats.get(key);
  const made: Repeat = { call, isError, result, at, total: 0, lately: [], streak: history.streak };
  if (!earlier) {
    history.repeats.set(key, { latest: made });
    return made;
  }
  if (isAlike) return earlier.latest;

  const text = comparable(result);
  earlier.text ??= comparable(earlier.latest.result);
  if (earlier.latest.isError === isError && earlier.text === text) return earlier.latest;
  earlier.byResult ??= new Map([[resultKey(earlier.latest, earlier.text, profile), earlier.latest]]);
  const steady = resultKey(made, text, profile);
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

function resultKey({ isError, at }: Pick<Repeat, "isError" | "at">, content: string, profile: HostProfile): string {
  return (isError ? "!" : " ") + withoutTimes(content, at, profile);
}

function waits({ call, isError, tookMs }: FinishedCall, profile: HostProfile): boolean {
  const use = profile.useOf(call);
  if (use.kind === "shell" && WAITING_COMMAND.test(use.command)) return true;
  return !isError && (use.kind === "poll" || use.kind === "question" || tookMs >= WAITING_CALL_MS);
}
