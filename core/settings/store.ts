import stripJsonComments from "strip-json-comments";
import type { FileSystem } from "../../ports/file-system.ts";
import { oneLine } from "../text/quoting.ts";
import { isObject, messageOf } from "../support/unknown.ts";
import { MAX_BYTES, readSettingsFile } from "./file.ts";
import { overlay } from "./layers.ts";
import { defaultSettings, type PartialSettings, type Settings } from "./schema.ts";

const MOST_WARNINGS = 10;
const LIKE_A_BUDGET = /^(?:budget|max[-_ ]?(?:cost|hour|time|turn))/i;

/** A file of the user's in another program's format. */
export interface InheritedSettings {
  path: string;
  /** Gives its values in our format. `user` holds those of the user's own file. */
  translate(values: Record<string, unknown>, user: Record<string, unknown>): Record<string, unknown>;
}

/** Where settings come from. A later source wins, but a project's file may only make us do less. */
export interface SettingsSources {
  inherited?: InheritedSettings;
  userPath: string;
  /** From a program that embeds the host, or from the command line. */
  given?: PartialSettings;
  projectPath: string;
}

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
  /** What was wrong at the latest load that may have cost the user a budget: it is unreadable or misplaced. */
  budgetProblems(): string[];
  /** Changes the user's file and keeps the rest. Rejects, and writes nothing, when it does not parse or has comments. */
  saveCompaction(change: Partial<Settings["compaction"]>): Promise<void>;
}

export function settingsStore(files: FileSystem, sources: SettingsSources): SettingsStore {
  const { inherited, userPath, given = {}, projectPath } = sources;
  let current = defaultSettings();
  let budgetProblems: string[] = [];
  let saving: Promise<unknown> = Promise.resolve();

  async function load(): Promise<string[]> {
    const read = (path: string): Promise<Layer> =>
      readSettingsFile(files, path).then(
        (values = {}) => ({ path, values }),
        (error: unknown) => ({ path, values: {}, error: messageOf(error) }),
      );
    const [old, user, project] = await Promise.all([
      inherited && read(inherited.path),
      read(userPath),
      read(projectPath),
    ]);
    const layers: Layer[] = [user, { path: "the program's settings", values: given }, project];
    if (inherited && old) layers.unshift({ ...old, values: inherited.translate(old.values, user.values) });

    const warnings = layers.flatMap(({ error }) => error ?? []);
    let settings = defaultSettings();
    for (const file of layers) {
      const laid = overlay(settings, file.values, file === project ? "project" : "user");
      settings = laid.settings;
      warnings.push(...laid.problems.slice(0, MOST_WARNINGS).map((problem) => `${file.path}: ignored ${problem}`));
    }
    current = settings;
    budgetProblems = [user, project].flatMap(budgetProblemsIn);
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
    budgetProblems: () => budgetProblems,
    // A menu saves on every key press, and each save must start from the one before.
    saveCompaction(change) {
      const saved = saving.then(() => save(change));
      saving = saved.catch(() => undefined);
      return saved;
    },
  };
}

/** Even a project's file is read as if it were the user's, since one that only tries to raise a budget loses none. */
function budgetProblemsIn({ path, values, error }: Layer): string[] {
  if (error) return [error];
  const { problems } = overlay(defaultSettings(), { budget: values.budget }, "user");
  const strays = misplacedBudgets(values).map((name) => `${oneLine(name, 60)} (it belongs in "budget")`);
  return [...problems, ...strays].map((problem) => `${path}: cannot read ${problem}`);
}

/** The keys outside `budget` that are no settings, and are named like it or like one of its keys. */
function misplacedBudgets(values: Record<string, unknown>): string[] {
  const known: Record<string, object | undefined> = defaultSettings();
  return Object.entries(values).flatMap(([name, section]) => {
    if (name === "budget") return [];
    if (LIKE_A_BUDGET.test(name)) return name;
    const keys = isObject(section) ? Object.keys(section) : [];
    return keys
      .filter((key) => LIKE_A_BUDGET.test(key) && !Object.hasOwn(known[name] ?? {}, key))
      .map((key) => `${name}.${key}`);
  });
}
