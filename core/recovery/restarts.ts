import type { Exit } from "../../ports/process-runner.ts";
import type { SessionArchive } from "../../ports/session-archive.ts";
import type { Entry, ToolCall } from "../../ports/transcript.ts";
import { followTurn, isRequest, newTurn } from "./analysis/turn.ts";

const MAX_FRUITLESS_RESTARTS = 3;

/** Signals that somebody sends to stop a program. Any other means that it was killed, or that it crashed. */
const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGPIPE"];
/** Finished, asking a question, and those signals as a handler or a wrapper script reports them. */
const DELIBERATE_CODES = [0, 3, 129, 130, 131, 141, 143];
/** How a wrapper script reports a child's SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGKILL and SIGSEGV. */
const CRASH_CODES = [132, 133, 134, 135, 137, 139];

/** When false, the session need not be read. */
export function mayHaveCrashed(exit: Exit): boolean {
  if (exit.kind === "killed") return !STOP_SIGNALS.includes(exit.signal);
  return exit.kind === "exited" && !DELIBERATE_CODES.includes(exit.code);
}

/** An uncaught exception exits 1, as giving up does. Only a crash leaves a turn without its reply. */
export function hasCrashed(exit: Exit, { midTurn }: Pick<Progress, "midTurn">): boolean {
  return mayHaveCrashed(exit) && (exit.kind !== "exited" || CRASH_CODES.includes(exit.code) || midTurn);
}

/** What a supervised run has saved in its session. */
export interface Progress {
  /** Whether any message in the user's role has been saved. */
  started: boolean;
  /** The last turn has had neither its reply nor an error. */
  midTurn: boolean;
  /** How many of the run's prompts it has reached. */
  prompts: number;
  /** How many different things it has done. The same call with the same result is no progress. */
  steps: number;
}

export const NO_PROGRESS: Readonly<Progress> = { started: false, midTurn: false, prompts: 0, steps: 0 };

export interface Restarts {
  total: number;
  /** In a row, since the last progress. */
  fruitless: number;
  steps: number;
}

export type AfterKill = { restart: true; restarts: Restarts } | { restart: false; reason: string };

export function afterKill(restarts: Restarts, { steps, prompts }: Progress, maxRestarts: number): AfterKill {
  const done = steps + Math.max(0, prompts - 1);
  const fruitless = done > restarts.steps ? 0 : restarts.fruitless;
  if (fruitless >= MAX_FRUITLESS_RESTARTS) return { restart: false, reason: `${fruitless} restarts made no progress` };
  if (restarts.total >= maxRestarts)
    return { restart: false, reason: `the limit of ${maxRestarts} restarts is reached` };
  return { restart: true, restarts: { total: restarts.total + 1, fruitless: fruitless + 1, steps: done } };
}

/** Reads what a run with these prompts has added to its session since it started, in epoch ms. */
export async function progressOf(
  archive: SessionArchive,
  path: string,
  run: { startedAt: number; prompts: readonly string[] },
): Promise<Progress> {
  const progress = { ...NO_PROGRESS };
  const steps = new Set<number>();
  const turn = newTurn();
  let calls: readonly ToolCall[] = [];

  function onEntry(entry: Entry): void {
    if (entry.at < run.startedAt) return;
    if (entry.kind === "user") progress.started = true;
    if (entry.kind === "reply") calls = entry.calls;
    if (entry.kind === "result" && !entry.isError) {
      const args = calls.find(({ id }) => id === entry.callId)?.args;
      steps.add(fingerprint(JSON.stringify([entry.tool, args, entry.text])));
    }
    if (entry.kind === "user" && isRequest(turn, entry)) {
      // A command such as /recover saves none of the user's words, and a template saves others.
      const reached = run.prompts.findIndex((prompt, at) => at >= progress.prompts && entry.text.endsWith(prompt));
      progress.prompts = Math.max(reached, progress.prompts) + 1;
    }
    followTurn(turn, entry, 0);
  }

  await archive.read(path, { readsResultsOf: () => true, onEntry });
  return { ...progress, midTurn: turn.ending === "unanswered", steps: steps.size };
}

/** A collision only leaves one step uncounted. */
function fingerprint(text: string): number {
  let hash = 0;
  for (let at = 0; at < text.length; at++) hash = (Math.imul(hash, 31) + text.charCodeAt(at)) | 0;
  return hash;
}
