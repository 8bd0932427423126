import type { Exit } from "../../ports/process-runner.ts";
import type { Journal } from "../journal/journal.ts";
import { outcomeOf } from "../journal/outcome.ts";
import type { RecordedOutcome } from "../journal/records.ts";
import type { LaunchStatus } from "./channel.ts";
import { isCommand, type Job, type LaunchPlan } from "./job.ts";
import { stopSignalOf, wasKilled } from "./restarts.ts";

/** How far a job has come: the prompt in hand, and whether the host has acted on it. */
export interface JobPosition {
  prompt: number;
  isSent: boolean;
}

/** What a launch has come to. */
export type Aftermath = { place: JobPosition } &
  /** All before `place` is done. */
  (
    | { kind: "advanced" }
    /** The session says how the prompt in hand has ended, and it has not finished. */
    | { kind: "recorded"; outcome: RecordedOutcome }
    | { kind: "signalled"; signal: string }
    /** A guard of the user's, such as a cap on cost, has ended the host. To start it again would go past that guard. */
    | { kind: "exited"; code: number }
    /** The host would not take the prompt, as with a wrong option or no credentials. Trying again would not help. */
    | { kind: "refused"; code: number }
    | { kind: "crashed"; how: string }
  );

export interface EndedLaunch {
  launch: LaunchPlan;
  exit: Exit;
  /** Absent when the host did not get as far as opening a session. */
  status?: LaunchStatus;
  /** Where the job stood before it. */
  from: JobPosition;
}

/** This launch's latest record in the session, if it left one. */
export function recordOfLaunch(job: Job, { number }: LaunchPlan, { launch }: Journal): Journal["launch"] {
  return launch?.runStartedAt === job.startedAt && launch.number === number ? launch : undefined;
}

/** Reads the session first, and then the host's status. The exit code only tells the ways of leaving neither apart. */
export function aftermathOf(job: Job, { launch, exit, status, from }: EndedLaunch, journal: Journal): Aftermath {
  const record = recordOfLaunch(job, launch, journal);
  // No process is live, so the time has no part in the answer. A run that was waiting for its agents has no ending.
  const outcome = record && outcomeOf(journal, { isLive: false, now: 0 }).ending?.outcome;
  const recorded = record?.prompt ?? from.prompt;
  const isDone = outcome === "finished";
  // The host may have moved on and then been woken again. The turn that is open then belongs to the recorded prompt.
  const isOpen = !isDone && record?.hasBegun === true;
  const prompt = isOpen ? recorded : Math.max(isDone ? recorded + 1 : recorded, status?.prompt ?? 0);
  const isSent = isOpen || status?.switchedIn === prompt || (prompt === from.prompt && from.isSent);
  const place = { prompt, isSent };

  if (prompt >= job.prompts.length) return { kind: "advanced", place };
  if (outcome && !isDone && outcome !== "stopped") return { kind: "recorded", outcome, place };
  if (status?.exitedWith !== undefined) return { kind: "exited", code: status.exitedWith, place };
  const signal = stopSignalOf(exit);
  if (signal) return { kind: "signalled", signal, place };
  if (outcome === "stopped") return { kind: "recorded", outcome, place };
  if (prompt > recorded) return { kind: "advanced", place };
  if (status?.stuck) return { kind: "crashed", how: `had to end, as ${status.stuck}`, place };

  if (exit.kind === "exited" && !wasKilled(exit) && !record?.hasBegun) {
    const inHand = job.prompts[prompt];
    const ranCommand = exit.code === 0 && !isSent && inHand !== undefined && isCommand(inHand);
    return ranCommand
      ? { kind: "advanced", place: { prompt: prompt + 1, isSent: false } }
      : { kind: "refused", code: exit.code, place };
  }
  return { kind: "crashed", how: wordsFor(exit), place };
}

export function exitedOnPurpose(code: number): string {
  return `an extension ended the process on purpose (exit ${code})`;
}

function wordsFor(exit: Exit): string {
  if (exit.kind === "killed") return `was killed (${exit.signal})`;
  return exit.kind === "exited" && exit.code !== 0 ? `crashed (exit ${exit.code})` : "ended before its work did";
}
