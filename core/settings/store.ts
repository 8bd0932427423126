import stripJsonComments from "strip-json-comments";
import type { FileSystem } from "../../ports/file-system.ts";
import type { Places } from "../../ports/places.ts";
import { oneLine } from "../text/quoting.ts";
import { isObject, messageOf } from "../support/unknown.ts";
import { MAX_BYTES, readSettingsFile } from "./file.ts";
import { overlay } from "./layers.ts";
import { defaultSettings, type PartialSettings, type Settings } from "./schema.ts";

const MOST_WARNINGS = 10;
const LIKE_A_BOUND = /^(?:budget|max[-_ ]?(?:cost|hour|time|turn))/i;

interface Layer {
  path: string;
  values: Record<string, unknown>;
  /** Why the file could not be read. */
  error?: string;
}

/** The settings files of a user and a project. */
export interface SettingsStore {
  current(): Settings;
  /** Reads the files, and returns a warning for each thing in them that was left out. */
  load(): Promise<string[]>;
  /** Those of the latest warnings through which a bound of the budget may have been lost. */
  lostBounds(): string[];
  /** Changes the user's file and keeps the rest. Rejects, and writes nothing, when it does not parse or has comments. */
  saveCompaction(change: Partial<Settings["compaction"]>): Promise<void>;
}

/** `given` are the settings of a program that embeds the host, or of the command line. They win over the user's file. */
export function createSettingsStore(
  files: FileSystem,
  places: Places,
  cwd: string,
  given: PartialSettings = {},
): SettingsStore {
  const userPath = `${places.agentDir}/stamina.json`;
  let current = defaultSettings();
  let lostBounds: string[] = [];
  let saving: Promise<unknown> = Promise.resolve();

  async function load(): Promise<string[]> {
    const read = (path: string): Promise<Layer> =>
      readSettingsFile(files, path).then(
        (values = {}) => ({ path, values }),
        (error: unknown) => ({ path, values: {}, error: messageOf(error) }),
      );
    const [autoCompact, user, project] = await Promise.all([
      read(`${places.agentDir}/auto-compact-settings.json`),
      read(userPath),
      read(`${cwd}/.pi/stamina.json`),
    ]);
    autoCompact.values = fromAutoCompact(autoCompact.values, user.values);

    const warnings = [autoCompact, user, project].flatMap(({ error }) => error ?? []);
    let settings = defaultSettings();
    for (const file of [autoCompact, user, { path: "the program's settings", values: given }, project]) {
      const laid = overlay(settings, file.values, file === project ? "project" : "user");
      settings = laid.settings;
      warnings.push(...laid.problems.slice(0, MOST_WARNINGS).map((problem) => `${file.path}: ignored ${problem}`));
    }
    current = settings;
    lostBounds = [user, project].flatMap(budgetProblems);
    return warnings;
  }

  async function save(change: Partial<Settings["compaction"]>): Promise<void> {
    const saved = (await readSettingsFile(files, userPath)) ?? {};
    const text = (await files.readText(userPath, MAX_BYTES)) ?? "";
    if (stripJsonComments(text) !== text)
      throw new Error(`${userPath} has comments, which saving would remove. Make the change in the file itself`);
    const compaction = { ...(isObject(saved.compaction) ? saved.compaction : {}), ...change };
    await files.writeText(userPath, `${JSON.stringify({ version: 1, ...saved, compaction }, null, 2)}\n`);
    await load();
  }

  return {
    current: () => current,
    load,
    lostBounds: () => lostBounds,
    // A menu saves on every key press, and each save must start from the one before.
    saveCompaction(change) {
      const saved = saving.then(() => save(change));
      saving = saved.catch(() => undefined);
      return saved;
    },
  };
}

/** Read as the user's: where a project only tries to loosen a bound, the tighter one holds and nothing is lost. */
function budgetProblems({ path, values, error }: Layer): string[] {
  if (error) return [error];
  const { problems } = overlay(defaultSettings(), { budget: values.budget }, "user");
  const strays = strayBounds(values).map((name) => `${oneLine(name, 60)} (bounds go in "budget")`);
  return [...problems, ...strays].map((problem) => `${path}: cannot read ${problem}`);
}

/** The keys outside `budget` that are no settings, and are named like the budget or one of its bounds. */
function strayBounds(values: Record<string, unknown>): string[] {
  const known: Record<string, object | undefined> = defaultSettings();
  return Object.entries(values).flatMap(([name, section]) => {
    if (name === "budget") return [];
    if (LIKE_A_BOUND.test(name)) return name;
    const keys = isObject(section) ? Object.keys(section) : [];
    return keys
      .filter((key) => LIKE_A_BOUND.test(key) && !Object.hasOwn(known[name] ?? {}, key))
      .map((key) => `${name}.${key}`);
  });
}

/** The settings of pi-auto-compact, whose token limit applies only where the percentage is 0. */
function fromAutoCompact(old: Record<string, unknown>, user: Record<string, unknown>): Record<string, unknown> {
  const hasOwnThreshold = isObject(user.compaction) && "thresholdPercent" in user.compaction;
  const compaction = {
    thresholdPercent: old.autoCompactPercent || undefined,
    thresholdTokens: (old.autoCompactPercent === 0 && !hasOwnThreshold && old.autoCompactTokenLimit) || undefined,
    keepRecentPercent: old.keepRecentPercent,
    strategy: old.strategy,
    debug: old.debug,
  };
  return { compaction: Object.fromEntries(Object.entries(compaction).filter(([, value]) => value !== undefined)) };
}
