import fs from "node:fs";
import { LIST_CONFIG_KEYS, optionsWithoutFilters } from "../../core/work.ts";
import type { FileVersion, MarkOptions } from "../../ports/work-tree.ts";
import { fieldsOf, type RunGit } from "./command.ts";
import { withOtherLineEnds } from "./line-ends.ts";
import { isFolder, MOST_FILE_BYTES, NOT_KEPT, stampOf, type TreeReader } from "./files.ts";

/** A file that is written twice within one tick of its disk's clock keeps its stamp. */
const TICK_MS = { usual: 50, wholeSeconds: 2000 };
/** The stamp of a file that must be read to tell whether it has changed. */
const UNSURE = 0;
/** Selects the files that git converts in other ways than by their line ends. */
const CONVERTED = ":(exclude,attr:!filter !ident !working-tree-encoding)";

/**
 * A tree at one moment. Most files equal HEAD, so git has their bytes under `id`, and we keep only what `stat` says.
 * The lists run in parallel, which is several times quicker to write and read than 50,000 objects.
 */
export interface TreeMark {
  version: 1;
  /** Epoch ms. A file that was made and last written before this is no work of the run's. */
  olderThan: number;
  paths: string[];
  ids: string[];
  stamps: number[];
  sizes: number[];
  modes: number[];
  /** The files that we have read ourselves, as git does not have them as they are. */
  read: [path: string, version: FileVersion][];
  filtered: string[];
  /** Files and folders that are never looked at. */
  ignored: string[];
  /** The ignored files that are watched, without their bytes. Null for one that is expected. */
  watched: [path: string, version: FileVersion | null][];
  /** What HEAD and every ref pointed at. A commit that none of them reaches is new. */
  tips: string[];
}

export interface MarkSource {
  git: RunGit;
  reader: TreeReader;
  /** From the root. */
  leftOut: readonly string[];
  /** What the mark before this one ignored. The run may since have changed the rules. */
  ignoredBefore: readonly string[];
}

/** The little that is held of each file. Holding all that `stat` gives makes the garbage collector the slowest part. */
interface SeenFile {
  path: string;
  /** Empty where git has no version that it compares the file with. */
  id: string;
  size: number;
  mode: number;
  stamp: number;
  isOwnOutput: boolean;
}

/** Undefined when nothing is there. */
type SeeFile = (path: string, id: string) => SeenFile | undefined;

export async function takeMark(source: MarkSource, options: MarkOptions): Promise<TreeMark> {
  const { git, reader, leftOut, ignoredBefore } = source;
  const { watches, notKept } = options;
  const see = fileSeer(reader);
  const olderThan = Date.now();
  const configKeys = (await git(LIST_CONFIG_KEYS)).toString();
  const noFilters = optionsWithoutFilters(configKeys);
  if (!noFilters) throw new Error("the repository has a filter that cannot be switched off");
  const statusOptions = ["--porcelain", "-z", "-uall", "--ignored=matching", "--no-renames", "--ignore-submodules=all"];
  const [status, converted, tips, tracked] = await Promise.all([
    git([...noFilters, "status", ...statusOptions]).then(fieldsOf),
    git(["ls-files", "-z", CONVERTED]).then(fieldsOf),
    git(["show-ref", "--head", "--hash"], { mayAnswerNo: true }),
    // The slow part, `stat` on every file, runs while `git status` does.
    git(["ls-files", "-svz"]).then((output) => fieldsOf(output).flatMap((line) => readIndexLine(line, see) ?? [])),
  ]);

  const listed = (wanted: (code: string) => boolean): string[] =>
    status.filter((line) => wanted(line.slice(0, 2))).map((line) => line.slice(3).replace(/\/$/, ""));
  const differing = new Set(listed((code) => code !== "!!"));
  const untracked = listed((code) => code === "??").flatMap((path) => see(path, "") ?? []);
  const filtered = await reader.filtered([...new Set([...converted, ...differing])]);
  const inexact = [...converted, ...(await withOtherLineEnds(tracked, configKeys, git))];
  for (const path of inexact) if (!filtered.has(path)) differing.add(path);

  const mark: TreeMark = {
    version: 1,
    olderThan,
    paths: [],
    ids: [],
    stamps: [],
    sizes: [],
    modes: [],
    read: [],
    filtered: [...filtered],
    ignored: [...new Set([...listed((code) => code === "!!"), ...leftOut, ...ignoredBefore])],
    watched: [],
    tips: [...new Set(tips.toString().match(/\w+/g))],
  };
  const isLeftOut = within(leftOut);
  const wasIgnored = within(ignoredBefore);
  const noLongerIgnored: string[] = [];
  const toRead: SeenFile[] = [];
  for (const file of [...tracked, ...untracked]) {
    const { path, id, size, mode } = file;
    // The index lists a file with a conflict up to three times in a row.
    if (path === mark.paths.at(-1) || isLeftOut(path)) continue;
    if (file.isOwnOutput) {
      mark.ignored.push(path);
      continue;
    }
    if (wasIgnored(path)) {
      noLongerIgnored.push(path);
      continue;
    }
    mark.paths.push(path);
    mark.ids.push(id);
    mark.stamps.push(file.stamp);
    mark.sizes.push(size);
    mark.modes.push(mode);
    const isInexact = size > MOST_FILE_BYTES || filtered.has(path);
    if (!id || differing.has(path) || notKept?.has(path) || isFolder(mode) || (isInexact && watches?.(path, false)))
      toRead.push(file);
  }

  // Should the record fill up, it is the largest untracked files that are left out, and not the user's edits.
  for (const { path } of toRead.sort((a, b) => Number(!a.id) - Number(!b.id) || a.size - b.size)) {
    const reason = filtered.has(path) ? NOT_KEPT.filter : notKept?.get(path);
    const how = { isHashed: watches?.(path, false), isIgnored: reason === NOT_KEPT.movedIn };
    const version = await reader.version(path, reader.stat(path), how);
    if (version) mark.read.push([path, reason ? { ...version, notKept: reason } : version]);
  }
  mark.watched = await watchIgnored(mark, noLongerIgnored, source, options);
  return mark;
}

/** Tells whether a path is one of these, or lies in one of them. */
export function within(paths: readonly string[]): (path: string) => boolean {
  const all = new Set(paths);
  const isWithin = (path: string): boolean =>
    all.has(path) || (path.includes("/") && isWithin(path.slice(0, path.lastIndexOf("/"))));
  return all.size === 0 ? () => false : isWithin;
}

/** A line is "TAG MODE ID STAGE\tPATH". Any tag but H means that git does not compare the file, as for assume-unchanged. */
function readIndexLine(line: string, see: SeeFile): SeenFile | undefined {
  const tab = line.indexOf("\t");
  return see(line.slice(tab + 1), line.startsWith("H") ? line.slice("H 100644 ".length, tab - 2) : "");
}

function fileSeer(reader: TreeReader): SeeFile {
  const startedAt = Date.now();
  const ownOutput = ownOutputFiles();
  return (path, id) => {
    const stats = reader.stat(path);
    if (!stats) return undefined;
    const { size, mode, ctimeMs } = stats;
    const tick = ctimeMs % 1000 === 0 ? TICK_MS.wholeSeconds : TICK_MS.usual;
    const stamp = isFolder(mode) || ctimeMs > startedAt - tick ? UNSURE : stampOf(stats);
    const isOwnOutput = ownOutput.some(({ dev, ino }) => ino === stats.ino && dev === stats.dev);
    return { path, id, size, mode, stamp, isOwnOutput };
  };
}

async function watchIgnored(
  mark: TreeMark,
  noLongerIgnored: readonly string[],
  { git, reader, leftOut }: MarkSource,
  { watches, expected = [] }: MarkOptions,
): Promise<TreeMark["watched"]> {
  if (!watches) return [];
  const isLeftOut = within(leftOut);
  const covered = new Set(mark.paths);
  const ignored = [...fieldsOf(await git(["ls-files", "-oiz", "--exclude-standard"])), ...noLongerIgnored];
  const paths = new Set([...ignored.filter((path) => watches(path, true)), ...expected]);
  const watched: TreeMark["watched"] = [];
  for (const path of paths) {
    if (covered.has(path) || isLeftOut(path)) continue;
    watched.push([path, await reader.version(path, reader.stat(path), { isIgnored: true, isHashed: true })]);
  }
  return watched;
}

/** With `> night.log`, this process writes into the tree all night, and that is no work of the agent's. */
function ownOutputFiles(): fs.Stats[] {
  const found = [process.stdout, process.stderr].flatMap(({ fd }) => {
    // A worker thread's streams have no descriptor.
    const stats = fd === undefined ? undefined : fs.fstatSync(fd);
    return stats?.isFile() ? stats : [];
  });
  // While Node's latest stat is that of a pipe, its `realpathSync` follows no links. A package that is then imported
  // through a link, as under pnpm, comes out empty. Any other stat clears that.
  fs.statSync(process.execPath);
  return found;
}
