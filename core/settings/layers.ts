import { oneLine } from "../text/quoting.ts";
import { isObject } from "../support/unknown.ts";
import { validKeys } from "./file.ts";
import {
  defaultSettings,
  type PartialSettings,
  SECTIONS,
  type Settings,
  SUPERVISED_TIMEOUT_SECONDS,
} from "./schema.ts";

/** Whether a layer may change a setting from `current` to `wanted`. */
type Permission = (wanted: unknown, current: unknown) => boolean;

const freely: Permission = () => true;
const never: Permission = (wanted, current) => JSON.stringify(wanted) === JSON.stringify(current);
const offOnly: Permission = (wanted, current) => wanted === false || wanted === current;
const onOnly: Permission = (wanted, current) => wanted === true || wanted === current;
const lowerOnly: Permission = (wanted, current) => Number(wanted) <= Number(current);
const shorterTimeout: Permission = (wanted, current) =>
  wanted === current || lowerOnly(wanted ?? Infinity, current ?? SUPERVISED_TIMEOUT_SECONDS);
const tighterBound: Permission = (wanted, current) => lowerOnly(wanted ?? Infinity, current ?? Infinity);
const emptyOnly: Permission = (wanted, current) => never(wanted, []) || never(wanted, current);

/** A repository is not the user: it may make us do less, never more. Every setting must take a side here. */
const PROJECT_MAY: { [Name in keyof Settings]: Record<keyof Settings[Name], Permission> } = {
  watchdog: {
    enabled: offOnly,
    maxNudges: lowerOnly,
    streamSilenceSeconds: lowerOnly,
    bashTimeoutSeconds: shorterTimeout,
    toolTimeoutSeconds: shorterTimeout,
    loops: offOnly,
    // Without it there are more nudges, so this is not a feature that a project may switch off.
    secondOpinion: onOnly,
    // Switched on it costs requests, and switched off it lets a failed run pass for a finished one.
    closingQuestion: never,
  },
  waits: {
    enabled: offOnly,
    maxHours: lowerOnly,
    printMaxMinutes: lowerOnly,
    backoffSeconds: never,
    resetMarginSeconds: never,
    fallbackModels: emptyOnly,
  },
  compaction: {
    enabled: offOnly,
    thresholdPercent: freely,
    thresholdTokens: freely,
    keepRecentPercent: freely,
    strategy: freely,
    background: offOnly,
    economy: offOnly,
    debug: freely,
  },
  budget: { maxCost: tighterBound, maxHours: tighterBound, maxTurns: tighterBound },
  notify: { command: never, bell: offOnly },
  muse: { sandbox: onOnly, trustWorkspace: offOnly },
};

/** Lays `layer` over `settings`. What is wrong in it, or not the author's to say, is left out and described. */
export function overlay(
  settings: Settings,
  layer: Record<string, unknown>,
  author: "user" | "project",
): { settings: Settings; problems: string[] } {
  const next: Record<string, Record<string, unknown>> = { ...settings };
  const problems: string[] = [];
  for (const [name, given] of Object.entries(layer)) {
    if (name === "$schema" || name === "version" || given === undefined) continue;
    if (!isSection(name) || !isObject(given)) {
      problems.push(`${oneLine(name, 60)} (${isSection(name) ? "expected an object" : "no such setting"})`);
      continue;
    }
    const section = { ...next[name] };
    const permissions: Record<string, Permission> = PROJECT_MAY[name];
    const reject = (key: string, problem: string): void => void problems.push(`${name}.${key} (${problem})`);
    const valid = validKeys(SECTIONS[name], given, reject);
    for (const [key, wanted] of Object.entries(valid)) {
      if (author === "user" || permissions[key]?.(wanted, section[key])) section[key] = wanted;
      else reject(key, "only your own settings file may set it so");
    }
    // A threshold that someone has set wins over economy, even the usual one, unless they ask for both.
    const setsThreshold = "thresholdPercent" in valid && given.thresholdPercent !== undefined;
    if (setsThreshold && given.economy !== true) section.economy = false;
    next[name] = section;
  }
  return { settings: next as Settings, problems };
}

/** Settings given in code, where a slip is a bug and not something to warn about. */
export function resolveSettings(given: PartialSettings): Settings {
  const { settings, problems } = overlay(defaultSettings(), given, "user");
  if (problems.length > 0) throw new TypeError(`Bad pi-stamina settings: ${problems.join("; ")}`);
  return settings;
}

function isSection(name: string): name is keyof Settings {
  return Object.hasOwn(SECTIONS, name);
}
