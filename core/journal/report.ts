import type { ToolCall } from "../../ports/transcript.ts";
import { oneLine } from "../text/quoting.ts";
import { localTime } from "../text/wording.ts";
import type { WorkReport } from "../work/evidence.ts";
import type { RunCourse } from "./course.ts";
import type { Journal } from "./journal.ts";
import { isUnderWay, outcomeOf, type RunOutcome, type RunStatus, type RunViewpoint } from "./outcome.ts";
import type { Outcome } from "./records.ts";

const LONGEST_CALL = 500;

/** How a session's latest task went. */
export interface Report extends RunStatus, WorkReport {
  sessionId: string;
  /** The folder that the agent works in. */
  cwd: string;
  /** The user's message that began the task. */
  task: string;
  /** The model's last words, unless it has worked since. */
  answer?: string;
  prompts: { text: string; outcome: Outcome | "unsent" }[];
  /** The questions that got the standing answer. */
  assumed: string[];
  /** While it runs: the command, the request or the wait. */
  now?: { doing: string; since: string };
  /** ISO 8601, like every time here. */
  startedAt: string;
  endedAt?: string;
  waitingUntil?: string;
  turns: number;
  /** US dollars, side requests and subagents included. */
  cost: number;
  tokens: { input: number; output: number; cacheRead: number; cacheWrite: number };
  nudges: number;
  waits: number;
  restarts: number;
  compactions: number;
  check?: { command: string; passed: boolean };
}

export interface ReportViewpoint extends RunViewpoint {
  sessionId: string;
  cwd: string;
}

/** `found` is for a caller that has read the outcome already. What only the work tree shows is left for it to add. */
export function reportOf(journal: Journal, viewpoint: ReportViewpoint, found = outcomeOf(journal, viewpoint)): Report {
  const { sessionId, cwd, now } = viewpoint;
  const { outcome, reason, question, cause, endedAt } = found;
  const { check, wait, prompts, sinceWork } = journal;
  const { startedAt, turns, cost, input, output, cacheRead, cacheWrite, nudges, waits, restarts, compactions } =
    journal.tallies.task;
  const answer = sinceWork.cutOff ?? sinceWork.answer;
  const doing = activityOf(journal, found);
  return {
    sessionId,
    cwd,
    outcome,
    reason,
    ...(cause && { cause }),
    ...(question !== undefined && { question }),
    ...(doing && { now: doing }),
    task: prompts[0]?.text ?? "",
    ...(answer !== undefined && { answer }),
    // A run that is stopped between two prompts has still finished the first.
    prompts: prompts.map(({ text, outcome: own }, index) => ({
      text,
      outcome: index === prompts.length - 1 && own !== "finished" ? outcome : (own ?? "crashed"),
    })),
    lookAt: [],
    ...(journal.work.review && { review: { ...journal.work.review } }),
    assumed: [...journal.assumed],
    startedAt: isoTime(startedAt || now),
    ...(endedAt !== undefined && { endedAt: isoTime(endedAt) }),
    ...(wait && wait.until > now && { waitingUntil: isoTime(wait.until) }),
    turns,
    cost,
    tokens: { input, output, cacheRead, cacheWrite },
    nudges,
    waits,
    restarts,
    compactions,
    ...(check && { check }),
  };
}

/** What a run that is under way is doing, and since when. */
export function activityOf(course: RunCourse, { outcome, reason, ending }: RunOutcome): Report["now"] {
  if (!isUnderWay(outcome)) return undefined;
  const { wait, movedBy } = course;
  if (ending) return { doing: reason, since: isoTime(ending.at) };
  if (outcome === "waiting" && wait)
    return { doing: `a wait (${wait.label}) until ${localTime(wait.until, wait.since)}`, since: isoTime(wait.since) };
  return { doing: workInHand(course), since: isoTime(movedBy?.at ?? 0) };
}

function workInHand({ activity, ending, isLaunching, turn, runningCalls }: RunCourse): string {
  if (activity) return activity;
  if (isLaunching) return "starting";
  if (ending) return "what follows a finished prompt";
  if (turn === "answered") return "judging the model's answer";
  return turn === "calling" ? runningCalls.map(callInWords).join("; ") : "a request to the model";
}

/** One harmless line, as in "bash: npm test" or "edit: src/sum.ts". */
export function callInWords({ tool, args }: ToolCall): string {
  const subject = [args.command, args.path].find((value) => typeof value === "string") ?? JSON.stringify(args);
  return `${oneLine(tool, 60)}: ${oneLine(subject, LONGEST_CALL)}`;
}

/** A time comes from outside too, and may lie beyond what a date can hold. */
function isoTime(time: number): string {
  return new Date(Math.min(time, 8.64e15)).toISOString();
}
