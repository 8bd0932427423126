import type { Exit } from "../../ports/process-runner.ts";
import type { Journal } from "../journal/journal.ts";
import { isCommand, type Job, type LaunchPlan } from "./job.ts";
import { stopSignalOf, wasKilled } from "./restarts.ts";

/** How far a job has come: the prompt in hand, and whether the session holds it. */
export interface JobPosition {
  prompt: number;
  isSent: boolean;
}

/** What a launch has come to. */
export type Aftermath = { place: JobPosition } & (
  | { kind: "recorded"; ending: NonNullable<Journal["ending"]> }
  /** The prompt was a command, and started no turn. */
  | { kind: "no-turn" }
  | { kind: "signalled"; signal: string }
  /** The host would not take the prompt, as with a wrong option or no credentials. Trying again would not help. */
  | { kind: "refused"; code: number }
  | { kind: "crashed"; how: string; madeProgress: boolean; stuckTool?: string }
);

export interface EndedLaunch {
  launch: LaunchPlan;
  /** Epoch ms. */
  launchedAt: number;
  exit: Exit;
  /** Where the job stood before it. */
  from: JobPosition;
}

/** Reads the session's records first. The exit code only tells the ways of leaving none apart. */
export function aftermathOf(job: Job, { launch, launchedAt, exit, from }: EndedLaunch, journal: Journal): Aftermath {
  const isOnRecord = journal.launch?.runStartedAt === job.startedAt && journal.launch.number === launch.number;
  const record = isOnRecord ? journal.launch : undefined;
  const prompt = record?.prompt ?? from.prompt;
  const place = { prompt, isSent: record?.hasBegun === true || (prompt === from.prompt && from.isSent) };
  const ending = record && journal.ending && journal.ending.at >= launchedAt ? journal.ending : undefined;

  // A run that was waiting for its own agents is not over, whatever the exit code.
  if (ending && ending.outcome !== "waiting" && ending.outcome !== "stopped")
    return { kind: "recorded", ending, place };
  const signal = stopSignalOf(exit);
  if (signal) return { kind: "signalled", signal, place };
  if (ending?.outcome === "stopped") return { kind: "recorded", ending, place };

  if (exit.kind === "exited" && !wasKilled(exit) && !record?.hasBegun) {
    const inHand = job.prompts[prompt];
    const isDone = exit.code === 0 && !place.isSent && inHand !== undefined && isCommand(inHand);
    return isDone ? { kind: "no-turn", place } : { kind: "refused", code: exit.code, place };
  }

  const { rules, restarts } = journal.sinceProgress;
  const wasStuck = record && journal.step.openCalls.size > 0 && rules.at(-1) === "silent-tool";
  const latest = journal.recent.at(-1);
  const stuckTool = wasStuck && latest && latest.at >= launchedAt ? latest.reason : undefined;
  const madeProgress = record !== undefined && restarts === 0;
  return {
    kind: "crashed",
    how: stuckTool ? "had to end over a stuck tool" : wordsFor(exit),
    madeProgress,
    stuckTool,
    place,
  };
}

function wordsFor(exit: Exit): string {
  if (exit.kind === "killed") return `was killed (${exit.signal})`;
  return exit.kind === "exited" && exit.code !== 0 ? `crashed (exit ${exit.code})` : "ended before its work did";
}
