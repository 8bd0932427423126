import { deadlineOf } from "../../core/journal/allowance.ts";
import { newTally } from "../../core/journal/tally.ts";
import { sendReport } from "../../core/report/notify.ts";
import type { PartialSettings, Settings } from "../../core/settings/schema.ts";
import { createSettingsStore } from "../../core/settings/store.ts";
import { supervise } from "../../core/supervisor/supervise.ts";
import { oneLine } from "../../core/text/quoting.ts";
import { count, duration } from "../../core/text/wording.ts";
import { messageOf } from "../../core/support/unknown.ts";
import { claimSession } from "./claim.ts";
import { close } from "./closing.ts";
import { type CommandPorts, Refusal, warn } from "./console.ts";
import { findPinned } from "./pin.ts";
import type { RunOptions } from "./run-options.ts";
import { pruneRuns, restoreRun, type Run, runOf, saveRun } from "./saved-runs.ts";
import { supervisedPi } from "./supervised-pi.ts";

const FORWARDED = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const MOST_RESTARTS = 100;

/** Sees a run through, tells the user how it ended, and gives the exit code. */
export async function conduct(run: Run, settings: Settings, ports: CommandPorts): Promise<number> {
  const { options, prompts, startedAt } = run;
  const { budget, notify } = settings;
  const reportTarget = options.report && (await ports.files.info(options.report));
  if (reportTarget && reportTarget.kind !== "file")
    throw new Refusal(
      `--report needs a regular file, and ${options.report} is not one. To pipe the report, use --notify`,
    );
  const session = await findPinned(run, ports);
  const earlier = session && (await runOf(session, ports));
  const release = claimSession(run.pin, session, ports);
  const stopping = new AbortController();
  const stop = (signal: string): void => stopping.abort(signal);
  for (const signal of FORWARDED) process.on(signal, stop);

  let closed;
  try {
    await saveRun(run, ports).catch(warnUnsaved);
    // The bounds go with every launch, so that a settings file which is broken in the night cannot lose them.
    const host = supervisedPi(
      run,
      { settings: { budget, notify }, announcement: announcementOf(run, settings) },
      ports,
    );
    const deadline = deadlineOf(newTally(startedAt), budget);
    const job = {
      prompts,
      startedAt,
      deadline,
      check: options.until,
      maxRestarts: options.maxRestarts ?? MOST_RESTARTS,
    };
    const ended = await supervise(job, { host, clock: ports.clock, tell: warn }, stopping.signal);
    closed = await close(run, ended, ports);
    if (earlier && !closed.hasRun) await restoreRun(earlier, run, ports).catch(warnUnsaved);
  } finally {
    for (const signal of FORWARDED) process.off(signal, stop);
    release();
  }
  // The session is free by now, so that a notifier may itself resume the run.
  if (notify.command) await sendReport(notify.command, closed.report, { ...ports, cwd: run.cwd, warn });
  await pruneRuns(ports).catch((error) => warn(`Old runs were not cleared away: ${messageOf(error)}`));
  return closed.exitCode;
}

function warnUnsaved(error: unknown): void {
  warn(`The options were not saved for resume: ${messageOf(error)}`);
}

/** The settings for a run in this folder. Refuses where a bound may have been lost: nobody reads a warning at night. */
export async function settingsFor(
  options: RunOptions,
  cwd: string,
  { files, places }: CommandPorts,
): Promise<Settings> {
  const { maxCost, maxHours, maxTurns, notify: command } = options;
  // JSON leaves out what was not given.
  const given = JSON.parse(
    JSON.stringify({ budget: { maxCost, maxHours, maxTurns }, notify: { command } }),
  ) as PartialSettings;
  const store = createSettingsStore(files, places, cwd, given);
  await store.load();
  const problems = store.lostBounds();
  if (problems.length > 0)
    throw new Refusal(`${problems.join("; ")}. A run does not start while its budget is in doubt`);
  return store.current();
}

function announcementOf({ options: { until } }: Run, { budget: { maxCost, maxHours, maxTurns } }: Settings): string {
  const bounds = [
    maxCost && `$${maxCost}`,
    maxHours && duration(Math.round(maxHours * 3_600_000)),
    maxTurns && count(maxTurns, "turn"),
  ].filter(Boolean);
  const allowance = bounds.length > 0 ? `Allowance: ${bounds.join(", ")}.` : "No bound on cost, time or turns.";
  return until ? `${allowance} Check: ${oneLine(until, 120)}` : allowance;
}
