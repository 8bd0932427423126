import type { Stats } from "node:fs";
import type { FileEdit, FileVersion } from "../../ports/work-tree.ts";
import { fieldsOf, type RunGit } from "./command.ts";
import { isFolder, MOST_FILE_BYTES, NOT_KEPT, stampOf, type TreeReader } from "./files.ts";
import { asOnDisk } from "./line-ends.ts";
import { type TreeMark, within } from "./mark.ts";
import { idOf, type ObjectStore } from "./store.ts";

export interface ChangeSource {
  git: RunGit;
  reader: TreeReader;
  store: ObjectStore;
}

/** A file that equalled HEAD at the mark, so that its old bytes must be fetched from git. */
interface Committed {
  edit: FileEdit;
  id: string;
  size: number;
  mode: number;
}

/**
 * The files that differ from the mark. They are found by `stat` and by their bytes, and never by what the index says
 * now, so a commit, a stash or `update-index --assume-unchanged` hides nothing.
 */
export async function editsSince(mark: TreeMark, source: ChangeSource): Promise<FileEdit[]> {
  const { reader } = source;
  const [added, { edits, committed }] = await Promise.all([newPaths(mark, source), touchedFiles(mark, reader)]);
  await fetchOldVersions(committed, new Set(mark.filtered), source);
  const kept = new Set(edits.flatMap(({ before }) => (before && !before.notKept ? before.id : [])));
  for (const path of added)
    edits.push({
      path,
      before: null,
      after: await reader.version(path, reader.stat(path), { isIgnored: isOld(reader.stat(path), mark) }),
    });
  let recorded: Set<string> | undefined;
  for (const edit of edits) {
    edit.after &&= unlessMovedIn(edit.after, kept);
    // `cp -p` and `sed -i.bak` also leave files with old times. One that equals a recorded file holds nothing private.
    if (edit.after?.notKept === NOT_KEPT.movedIn && (recorded ??= recordedIds(mark)).has(edit.after.id))
      edit.after = await reader.version(edit.path, reader.stat(edit.path));
  }

  const real = edits.filter(({ before, after }) => before?.id !== after?.id || before?.mode !== after?.mode);
  const filtered = await reader.filtered(real.filter(({ after }) => after).map(({ path }) => path));
  for (const { path, after } of real) if (after && filtered.has(path)) after.notKept ??= NOT_KEPT.filter;
  return real.sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** The watched files that git ignores, and whose bytes differ from the mark. */
export async function ignoredEditsSince(mark: TreeMark, reader: TreeReader): Promise<FileEdit[]> {
  const edits: FileEdit[] = [];
  for (const [path, before] of mark.watched) {
    const after = await reader.version(path, reader.stat(path), { isIgnored: true, isHashed: true });
    if (before?.id !== after?.id) edits.push({ path, before, after });
  }
  return edits;
}

/** Whether `editsSince` would find anything. It stops at the first file that has come, gone or changed its size. */
export async function hasEditsSince(mark: TreeMark, source: ChangeSource): Promise<boolean> {
  const { reader } = source;
  const added = await newPaths(mark, source);
  if (added.some((path) => reader.stat(path)?.isFile())) return true;
  let isUnsure = added.length > 0;
  // The untracked files come last. They are few, and being new, they are the likeliest to be worked on.
  for (let index = mark.paths.length - 1; index >= 0; index--) {
    const stats = reader.stat(mark.paths[index] ?? "");
    if (isUntouched(stats, mark, index)) continue;
    if (stats?.size !== mark.sizes[index] && !isFolder(mark.modes[index] ?? 0)) return true;
    isUnsure = true;
  }
  return isUnsure && (await editsSince(mark, source)).length > 0;
}

/**
 * A file that was moved here from an ignored place, as by `mv .env api/`, must not be shown, and `undo` must not remove
 * it, as it could not put the original back. `kept` holds the ids of the old versions that it can put back.
 */
function unlessMovedIn(version: FileVersion, kept: Set<string>): FileVersion {
  if (version.isStored || version.notKept) return version;
  return kept.has(version.id) ? { ...version, isStored: true } : { ...version, notKept: NOT_KEPT.movedIn };
}

function recordedIds({ paths, ids, read }: TreeMark): Set<string> {
  const readPaths = new Set(read.map(([path]) => path));
  const committed = ids.filter((_, index) => !readPaths.has(paths[index] ?? ""));
  return new Set([...committed, ...read.flatMap(([, { id, notKept }]) => (notKept ? [] : id))]);
}

function isOld(stats: Stats | undefined, { olderThan }: TreeMark): boolean {
  return stats !== undefined && Math.max(stats.birthtimeMs, stats.mtimeMs) < olderThan;
}

/** The paths that git lists now, and that the mark neither covers nor ignores. */
async function newPaths(mark: TreeMark, { git, reader }: ChangeSource): Promise<string[]> {
  const listed = fieldsOf(await git(["ls-files", "-coz", "--exclude-standard"]));
  const known = new Set(mark.paths);
  const repositories = mark.read.filter(([, { notKept }]) => notKept === NOT_KEPT.repository).map(([path]) => path);
  const isOutOfSight = within([...mark.ignored, ...repositories]);
  const paths = listed.map((name) => (name.endsWith("/") ? name.slice(0, -1) : name));
  const added = new Set(paths.filter((path) => !known.has(path) && !isOutOfSight(path)));

  // On a disk that ignores case, a file that was renamed from `Readme.md` to `README.md` answers to both names. The new
  // one must not count as an added file, or `undo` would remove the only one there is.
  const byLowerCase = new Map([...added].map((path) => [path.toLowerCase(), path]));
  for (const path of added.size > 0 ? mark.paths : []) {
    const otherName = byLowerCase.get(path.toLowerCase());
    if (otherName && reader.stat(otherName)?.ino === reader.stat(path)?.ino) added.delete(otherName);
  }
  return [...added];
}

function isUntouched(stats: Stats | undefined, { stamps, sizes, modes }: TreeMark, index: number): boolean {
  return (
    stats !== undefined &&
    stats.size === sizes[index] &&
    stats.mode === modes[index] &&
    stampOf(stats) === stamps[index]
  );
}

async function touchedFiles(mark: TreeMark, reader: TreeReader) {
  const read = new Map(mark.read);
  const edits: FileEdit[] = [];
  const committed: Committed[] = [];
  let isIgnoredGone: boolean | undefined;
  for (const [index, path] of mark.paths.entries()) {
    const stats = reader.stat(path);
    if (isUntouched(stats, mark, index)) continue;

    const [size = 0, mode = 0] = [mark.sizes[index], mark.modes[index]];
    const before = read.get(path);
    const id = before?.id ?? mark.ids[index] ?? "";
    // A large file is worth hashing only where that may show it to be unchanged. An id with an @ is no hash.
    const isHashed = stats?.size === size && !id.includes("@");
    // An ignored file may have been moved over this one. Old times alone do not show that, as `cp -p` leaves them too.
    const isIgnored = isOld(stats, mark) && (isIgnoredGone ??= mark.ignored.some((each) => !reader.stat(each)));
    const after = await reader.version(path, stats, {
      isHashed,
      isIgnored,
      knownId: stats?.mode === mode ? id : undefined,
    });
    if (after?.id === id && after.mode === mode) continue;
    const edit = { path, before: before ?? null, after };
    edits.push(edit);
    // A submodule that was never checked out is an empty folder, of which git has no bytes.
    if (!before && id && !isFolder(mode)) committed.push({ edit, id, size, mode });
  }
  return { edits, committed };
}

/** Sets each edit's `before`, and copies its bytes into the record, where a later `git gc` cannot take them. */
async function fetchOldVersions(files: readonly Committed[], filtered: Set<string>, source: ChangeSource) {
  const { git, reader, store } = source;
  const wanted: Committed[] = [];
  for (const file of files) {
    const { edit, id, size, mode } = file;
    const notKept = size > MOST_FILE_BYTES ? NOT_KEPT.large : reader.takeRoom(size) ? undefined : NOT_KEPT.recordFull;
    edit.before = { id, mode, isStored: false, notKept: notKept ?? NOT_KEPT.gone };
    if (!notKept) wanted.push(file);
  }
  if (wanted.length === 0) return;

  const input = Buffer.from(wanted.map(({ id }) => `${id}\n`).join(""));
  // Each object comes as "ID blob SIZE\nBYTES\n", or as "ID missing\n".
  const output = await git(["--no-replace-objects", "cat-file", "--batch"], { input });
  let at = 0;
  for (const { edit, size, mode } of wanted) {
    const start = output.indexOf("\n", at) + 1;
    const [, type, length] = output.toString("latin1", at, start - 1).split(" ");
    at = type === "blob" ? start + Number(length) + 1 : start;
    if (type !== "blob") continue;
    const blob = output.subarray(start, at - 1);
    const exact = filtered.has(edit.path) ? undefined : asOnDisk(blob, size);
    const version: FileVersion = { id: idOf(exact ?? blob), mode, isStored: true };
    store.put(version.id, exact ?? blob);
    if (!exact) version.notKept = filtered.has(edit.path) ? NOT_KEPT.filter : NOT_KEPT.converted;
    edit.before = version;
  }
}
