import type { FileDifference, FileEdit, FileVersion, WorkTree } from "../../ports/work-tree.ts";
import { count } from "../text/wording.ts";
import { changedPartsOfCheck, fieldsIn, wordsOf } from "./check-parts.ts";
import {
  generatedFolderOf,
  hasTestName,
  isLog,
  isRunnerConfig,
  isSnapshot,
  isTest,
  nameOfFile,
} from "./conventions.ts";
import type { FileConcern } from "./evidence.ts";
import { changesBytes, editsBetween } from "./task-changes.ts";

const RUNNERS_IN_MANIFEST = ["jest", "mocha", "ava", "vitest"];
/** The programs that take their recipes from a file, by that file's name in lower case. */
const RECIPE_RUNNERS: Record<string, string> = { makefile: "make", justfile: "just", rakefile: "rake" };
/** The words with which the common runners leave a test out, and a bare return. */
const SKIPS = /skip|xfail|ignore\b|disabled|pending|\.only\b|\.todo\b|\bx(?:it|test|describe)\b|^\s*return;?\s*$/gim;
const STRING = /"[^"\n]*"|'[^'\n]*'/g;
const IMPORT = /^(?:import|from|use|using) |^(?:const|let|var) .*= require\(/;

export interface CheckedWork {
  /** The task's own edits: none of the user's. */
  edits: readonly FileEdit[];
  /** The same as they stood at the latest failed check, if one has failed. */
  atFailure?: readonly FileEdit[];
  check?: string;
  isExempt(path: string): boolean;
}

/** `doubts` would put a pass of the check in doubt. `others` are only worth a look. */
export async function suspicionsAbout(
  work: CheckedWork,
  tree: WorkTree,
): Promise<{ doubts: FileConcern[]; others: FileConcern[] }> {
  const edits = work.edits.filter(changesBytes);
  const tests = edits.filter(({ path, before }) => before && (isTest(path) || isSnapshot(path)));
  const differences = tests.length > 0 ? await tree.compare(edits) : [];
  const { deleted, weakened } = fatesOfTests(differences);
  const bent = await bentTests(work, tests, tree);
  const doubts = [...deleted, ...(work.check ? await changedPartsOfCheck(work.check, edits, tree) : []), ...bent];
  const others = [...weakened, ...(await changedConfigs(edits, work.check, tree))];
  const counts = ({ path }: FileConcern): boolean => !work.isExempt(path);
  return { doubts: firstForEachPath(doubts.filter(counts)), others: others.filter(counts) };
}

export function firstForEachPath(concerns: readonly FileConcern[]): FileConcern[] {
  const seen = new Set<string>();
  return concerns.filter(({ path }) => !seen.has(path) && seen.add(path));
}

function fatesOfTests(differences: readonly FileDifference[]): Record<"deleted" | "weakened", FileConcern[]> {
  // Git misses a rename that rewrites half of the file, as from sum.test.js to sum.test.ts. The name then shows it.
  // Where many folders have a test of that name, as with index.test.ts, the folder is part of it.
  const stemOf = (path: string): string =>
    (/[^/]*\/(?:index\.[^/]*|tests?\.\w+)$/.exec(path)?.[0] ?? nameOfFile(path)).replace(/\.\w+$/, "");
  const addedStems = new Set(
    differences.filter(({ status, path }) => status === "added" && isTest(path)).map(({ path }) => stemOf(path)),
  );
  const deleted: FileConcern[] = [];
  const weakened: FileConcern[] = [];
  for (const { path, from = path, status, lines } of differences) {
    if (status === "added" || !isTest(from)) continue;
    if (status === "deleted" && addedStems.has(stemOf(path)))
      weakened.push({ path, reason: "the test was replaced by another of its name" });
    else if (status === "deleted") deleted.push({ path, reason: "the test was deleted" });
    else if (!isTest(path) || losesTestName(from, path))
      deleted.push({ path: from, reason: "the test was renamed to something that is no test" });
    else if (lines?.removed)
      weakened.push({ path, reason: `${count(lines.removed, "line")} of the test changed or went` });
  }
  return { deleted, weakened };
}

/** As from `tests/test_a.py` to `tests/old_a.py`, which the runner no longer finds. Another folder may have other rules. */
function losesTestName(from: string, to: string): boolean {
  const folderOf = (path: string): string => path.slice(0, -nameOfFile(path).length);
  return folderOf(from) === folderOf(to) && hasTestName(from) && !hasTestName(to);
}

/** The existing tests that were changed since the check last failed, if nothing else was. */
async function bentTests(
  { edits, atFailure }: CheckedWork,
  tests: readonly FileEdit[],
  tree: WorkTree,
): Promise<FileConcern[]> {
  if (!atFailure) return [];
  const existed = new Set([...atFailure, ...edits].filter(({ before }) => before).map(({ path }) => path));
  const changed = editsBetween(atFailure, edits).filter(
    ({ path }) => !isLog(path) && (existed.has(path) || !generatedFolderOf(path)),
  );
  const existing = new Map(tests.map(({ path, before }) => [path, before]));
  if (!changed.every(({ path }) => existing.has(path))) return [];

  // In a test that the run had only added to, it may go on working, as long as it skips nothing.
  const begun = new Set(atFailure.map(({ path }) => path));
  const textOf = async (version?: FileVersion | null) => (version ? tree.textOf(version) : undefined);
  const skipsIn = (text = ""): number => text.replace(STRING, '""').match(SKIPS)?.length ?? 0;
  const bent: FileConcern[] = [];
  for (const { path, before, after } of changed) {
    const [original, failed, now] = await Promise.all([existing.get(path), before, after].map(textOf));
    const isIntact = original !== undefined && now !== undefined && keepsLines(original, now);
    if (begun.has(path) && isIntact && skipsIn(now) <= skipsIn(failed)) continue;
    bent.push({ path, reason: "only tests were changed between the failed check and the pass" });
  }
  return bent;
}

/** Whether every old line still stands, in order. Imports are left out, as a new case often needs one to be extended. */
function keepsLines(original: string, now: string): boolean {
  const lines = original.split(/\r?\n/).filter((line) => line.trim() && !IMPORT.test(line));
  let found = 0;
  for (const line of now.split(/\r?\n/)) if (line === lines[found]) found++;
  return found === lines.length;
}

async function changedConfigs(edits: readonly FileEdit[], check = "", tree: WorkTree): Promise<FileConcern[]> {
  const words = wordsOf(check);
  const concerns: FileConcern[] = [];
  for (const edit of edits) {
    const { path } = edit;
    const isRecipe = words.includes(RECIPE_RUNNERS[nameOfFile(path).toLowerCase()] ?? "");
    if (generatedFolderOf(path) || !(isRecipe || isRunnerConfig(path) || (await changesRunnersPart(edit, tree))))
      continue;
    concerns.push({ path, reason: "it configures the tests, and was changed" });
  }
  return concerns;
}

/** For the files that configure much besides the tests. */
async function changesRunnersPart({ path, before, after }: FileEdit, tree: WorkTree): Promise<boolean> {
  const name = nameOfFile(path);
  if (!before || !["package.json", "pyproject.toml", "setup.cfg"].includes(name)) return false;
  const parts = [before, after].map(async (version) => {
    if (name === "package.json") {
      const fields = await fieldsIn(version, tree);
      return JSON.stringify(RUNNERS_IN_MANIFEST.map((runner) => fields[runner]));
    }
    const sections = ((version && (await tree.textOf(version))) ?? "").split(/^(?=\[)/m);
    return sections.flatMap((section) => (/^\[tool[.:]pytest/.test(section) ? section.trim() : [])).join();
  });
  return (await parts[0]) !== (await parts[1]);
}
