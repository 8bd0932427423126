import {
  defaultSettings,
  dollars,
  isObject,
  oneLine,
  type PartialSettings,
  partsOfBudget,
  readSettingsFile,
  type Settings,
} from "../../core/index.ts";
import { type CommandPorts, Refusal } from "./console.ts";
import type { RunOptions } from "./run-options.ts";
import type { Run } from "./saved-runs.ts";

/** The most that `waits.maxHours` can be. */
const LONGEST_WAIT_HOURS = 168;

export interface RunSettings {
  settings: Settings;
  /** What goes with every launch, so that a settings file which is broken in the night cannot lose the budget. */
  forHost: PartialSettings;
  /** The flags that the user gave, by the setting that each replaces. */
  flags: Record<string, string>;
}

/** How one call of `run` or `resume` differs from another on the same run. */
export interface Conducting extends RunSettings {
  showsProgress?: boolean;
}

/** The settings for a run in this folder. Refuses where the budget may be lost: nobody reads a warning at night. */
export async function settingsFor(options: RunOptions, cwd: string, ports: CommandPorts): Promise<RunSettings> {
  const { maxCost, maxHours, maxTurns, notify: command } = options;
  const waitHours = await waitAllowedBy(maxHours, ports);
  const waits = waitHours === undefined ? {} : { waits: { maxHours: waitHours } };
  // JSON leaves out what was not given.
  const given = JSON.parse(
    JSON.stringify({ budget: { maxCost, maxHours, maxTurns }, notify: { command }, ...waits }),
  ) as PartialSettings;
  const store = ports.settings(given, cwd);
  await store.load();
  const problems = store.budgetProblems();
  if (problems.length > 0)
    throw new Refusal(`${problems.join("; ")}. A run does not start while its budget is in doubt`);

  const settings = store.current();
  const { budget, notify } = settings;
  // A project's file may have lowered a value, and the flag is then not what ends the run.
  const flags = {
    ...(budget.maxCost === maxCost && { "budget.maxCost": "--max-cost" }),
    ...(budget.maxHours === maxHours && { "budget.maxHours": "--max-time" }),
    ...(budget.maxTurns === maxTurns && { "budget.maxTurns": "--max-turns" }),
    ...(settings.waits.maxHours === waitHours && { "waits.maxHours": "--max-time" }),
  };
  return { settings, forHost: { budget, notify, ...waits }, flags };
}

/** The opening line of a run, but for the session's id. */
export function announcementOf({ options: { until }, spentBefore }: Run, { budget }: Settings): string {
  const { cost, turns } = spentBefore ?? {};
  const used = { maxCost: cost && dollars(cost), maxTurns: turns, maxHours: undefined };
  const parts = partsOfBudget(budget).map(({ setting, size }) =>
    used[setting] ? `${size} (${used[setting]} used before the crash)` : size,
  );
  const line = parts.length > 0 ? `Budget: ${parts.join(", ")}.` : "No budget for cost, time or turns.";
  return until ? `${line} Check: ${oneLine(until, 120)}` : line;
}

/** Someone who gives a run twelve hours will also have it wait that long for a limit, unless they have said otherwise. */
async function waitAllowedBy(
  maxHours: number | undefined,
  { files, places }: CommandPorts,
): Promise<number | undefined> {
  if (maxHours === undefined || maxHours <= defaultSettings().waits.maxHours) return undefined;
  // The store refuses a file that cannot be read.
  const { waits } = (await readSettingsFile(files, `${places.agentDir}/stamina.json`).catch(() => undefined)) ?? {};
  return isObject(waits) && "maxHours" in waits ? undefined : Math.min(maxHours, LONGEST_WAIT_HOURS);
}
