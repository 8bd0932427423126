import type { FileEdit, FileVersion, WorkTree } from "../../ports/work-tree.ts";
import { isObject } from "../support/unknown.ts";
import { isCheckScript, nameOfFile } from "./conventions.ts";
import type { FileConcern } from "./evidence.ts";
import { fromRoot } from "./protection.ts";

const WRITTEN = "missing, and was written by the run";
const WORKSPACE_RUNNERS = ["turbo", "lerna", "nx"];
const SCRIPT_RUNNERS = ["npm", "pnpm", "yarn", "bun", "--run", "npm-run-all", "run-s", "run-p", ...WORKSPACE_RUNNERS];
/** The word after one of these is a folder in which the rest of the command runs. */
const CHANGES_FOLDER = ["cd", "pushd", "--prefix", "--dir", "--cwd", "-C"];
/** With one of these, a script is run in other packages than the one at hand. */
const REACHES_WORKSPACES = [
  "-r",
  "--recursive",
  "-w",
  "-ws",
  "--workspace",
  "workspace",
  "--workspaces",
  "workspaces",
  "--filter",
  "-F",
  ...WORKSPACE_RUNNERS,
];

/** What of the check itself the run has changed: its script, or a `package.json` script that it runs. */
export async function changedPartsOfCheck(
  check: string,
  edits: readonly FileEdit[],
  tree: WorkTree,
): Promise<FileConcern[]> {
  const edited = new Map(edits.map((edit) => [edit.path, edit]));
  const concerns = new Map<string, string>();
  const followed = new Set<string>();

  /** Looks at one command line, which runs in the folder `prefix`, and at the scripts that it leads to. */
  async function follow(line: string, prefix: string): Promise<void> {
    const words = wordsOf(line);
    const folders = [prefix];
    for (const [index, word] of words.entries()) {
      const folder = CHANGES_FOLDER.includes(words[index - 1] ?? "") && fromRoot(word, { ...tree, prefix });
      if (typeof folder === "string") folders.push(folder && `${folder}/`);
    }
    for (const path of folders.flatMap((folder) =>
      words.flatMap((word) => fromRoot(word, { ...tree, prefix: folder }) ?? []),
    )) {
      if (!isCheckScript(path) || followed.has(path)) continue;
      followed.add(path);
      const edit = edited.get(path);
      if (edit) concerns.set(path, `the check's script was ${edit.before ? "changed" : WRITTEN}`);
      else for (const command of await commandsIn(path, tree)) await follow(command, folders.at(-1) ?? prefix);
    }

    const names = scriptNamesIn(words);
    if (names.length === 0) return;
    const inWorkspaces = words.some((word) => REACHES_WORKSPACES.includes(word))
      ? edits.filter(({ path, before }) => before && nameOfFile(path) === "package.json").map(({ path }) => path)
      : [];
    for (const folder of folders) inWorkspaces.push(await nearestManifest(folder));
    for (const manifest of new Set(inWorkspaces)) await followScripts(manifest, names);
  }

  async function followScripts(manifest: string, names: readonly string[]): Promise<void> {
    const edit = edited.get(manifest);
    const now = await scriptsIn(edit ? edit.after : await tree.versionOf(manifest), tree);
    const before = edit ? await scriptsIn(edit.before, tree) : now;
    // `test:*` stands for every script whose name starts so.
    const meant = (name: string): string[] =>
      name.includes(":*") ? [...before.keys()].filter((key) => key.startsWith(name.replace(/\*.*/, ""))) : [name];
    for (const name of names.flatMap(meant).flatMap((each) => [each, `pre${each}`, `post${each}`])) {
      const script = now.get(name);
      if (followed.has(`${manifest} ${name}`)) continue;
      followed.add(`${manifest} ${name}`);
      if (script !== before.get(name))
        concerns.set(
          manifest,
          `a script that the check runs was ${before.has(name) || !names.includes(name) ? "changed" : WRITTEN}`,
        );
      if (typeof script === "string") await follow(script, manifest.slice(0, -"package.json".length));
    }
  }

  /** A package manager looks in the folders above, too. */
  async function nearestManifest(folder: string): Promise<string> {
    const manifest = `${folder}package.json`;
    if (folder === "" || edited.has(manifest) || (await tree.versionOf(manifest))) return manifest;
    return nearestManifest(folder.replace(/[^/]*\/$/, ""));
  }

  await follow(check, tree.prefix);
  return [...concerns].map(([path, reason]) => ({ path, reason }));
}

/** The lines of a shell script, without its comments. None for any other file. */
async function commandsIn(path: string, tree: WorkTree): Promise<string[]> {
  const version = await tree.versionOf(path);
  const text = (version && (await tree.textOf(version))) ?? "";
  return path.endsWith(".sh") || /^#!.*sh\b/.test(text) ? text.replace(/(?:^|\s)#.*/gm, "").split("\n") : [];
}

/** Good enough to find names in a command line. What is quoted counts both whole and word by word, as for `sh -c "…"`. */
export function wordsOf(line: string): string[] {
  const quoted = [...line.matchAll(/"([^"]*)"|'([^']*)'/g)].map(([, double, single]) => double ?? single ?? "");
  return [...line.split(/[\s;&|()<>="']+/), ...quoted].filter(Boolean);
}

/** The top-level fields of a JSON file. Empty for one that is missing or broken. */
export async function fieldsIn(version: FileVersion | null, tree: WorkTree): Promise<Record<string, unknown>> {
  const text = (version && (await tree.textOf(version))) ?? "";
  try {
    const parsed: unknown = JSON.parse(text.replace(/^\uFEFF/, ""));
    return isObject(parsed) ? parsed : {};
  } catch {
    return {}; // No package manager can run a script from it either.
  }
}

async function scriptsIn(version: FileVersion | null, tree: WorkTree): Promise<Map<string, unknown>> {
  const { scripts } = await fieldsIn(version, tree);
  return new Map(isObject(scripts) ? Object.entries(scripts) : []);
}

/** The words that may name a `package.json` script: all after the first that runs one. Only those that exist count. */
function scriptNamesIn(words: readonly string[]): string[] {
  const at = words.findIndex((word) => SCRIPT_RUNNERS.includes(word));
  return at < 0 ? [] : words.slice(at + 1).map((word) => (word === "t" ? "test" : word));
}
