import type { Exit } from "../../ports/process-runner.ts";
import type { SessionArchive } from "../../ports/session-archive.ts";
import type { Entry, ToolCall } from "../../ports/transcript.ts";
import { userWordsIn } from "../authorship.ts";

const MAX_FRUITLESS_RESTARTS = 3;

/** Signals that somebody sends to stop a program. Any other means that it was killed, or that it crashed. */
const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGPIPE"];
/** How a wrapper script reports a child's SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGKILL and SIGSEGV. */
const CRASH_CODES = [132, 133, 134, 135, 137, 139];

export function wasKilled(exit: Exit): boolean {
  if (exit.kind === "killed") return !STOP_SIGNALS.includes(exit.signal);
  return exit.kind === "exited" && CRASH_CODES.includes(exit.code);
}

/** What a supervised run has saved in its session. */
export interface Progress {
  /** Whether any message in the user's role has been saved. */
  started: boolean;
  /** How many of the user's own prompts have been. */
  prompts: number;
  /** How many different things it has done. The same call with the same result is no progress. */
  steps: number;
}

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

/** Reads what has been added to a session since a time, in epoch ms. */
export async function progressSince(archive: SessionArchive, path: string, since: number): Promise<Progress> {
  const progress = { started: false, prompts: 0 };
  const steps = new Set<number>();
  let calls: readonly ToolCall[] = [];
  let previous: Entry[] = [];

  function onEntry(entry: Entry): void {
    if (entry.at < since) return;
    if (entry.kind === "user") progress.started = true;
    if (entry.kind === "user" && userWordsIn(previous)(entry)) progress.prompts++;
    if (entry.kind === "reply") calls = entry.calls;
    if (entry.kind === "result" && !entry.isError) {
      const args = calls.find(({ id }) => id === entry.callId)?.args;
      steps.add(fingerprint(JSON.stringify([entry.tool, args, entry.text])));
    }
    previous = [entry];
  }

  await archive.read(path, { readsResultsOf: () => true, onEntry });
  return { ...progress, steps: steps.size };
}

/** A collision only leaves one step uncounted. */
function fingerprint(text: string): number {
  let hash = 0;
  for (let at = 0; at < text.length; at++) hash = (Math.imul(hash, 31) + text.charCodeAt(at)) | 0;
  return hash;
}
