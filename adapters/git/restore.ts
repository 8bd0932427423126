import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { dirname } from "node:path/posix";
import { messageOf } from "../../core/index.ts";
import type { FileEdit, WorkTree } from "../../ports/work-tree.ts";
import { forDisk } from "./command.ts";
import { idOf, isLink, type ObjectStore, PRIVATE_FOLDER } from "./store.ts";

const PERMISSIONS = 0o7777;

export interface RestorePlace {
  root: string;
  /** The working folder, which stays even if it is left empty. */
  prefix: string;
  /** The record's folder. */
  folder: string;
  store: ObjectStore;
}

export function restoreFiles(
  edits: readonly FileEdit[],
  place: RestorePlace,
): Awaited<ReturnType<WorkTree["restore"]>> {
  const { root, folder, store } = place;
  const failures: { path: string; reason: string }[] = [];
  let keptIn: string | undefined;

  function restore({ path, before }: FileEdit): void {
    const bytes = before && !before.notKept ? store.get(before.id) : undefined;
    if (before && (!bytes || idOf(bytes) !== before.id)) throw new Error(before.notKept ?? "its copy is gone");
    refuseDetour(root, path);
    const target = `${root}/${path}`;
    const stats = fs.lstatSync(forDisk(target), { throwIfNoEntry: false });
    if (stats?.isDirectory()) {
      if (fs.readdirSync(forDisk(target)).length > 0) throw new Error("a folder with files stands in its place");
      fs.rmdirSync(forDisk(target));
    } else if (stats) {
      if (!stats.isFile() && !stats.isSymbolicLink()) throw new Error("it is no longer a regular file");
      fs.mkdirSync(folder, PRIVATE_FOLDER);
      keptIn ??= fs.mkdtempSync(`${folder}/replaced-`);
      copyFolders(dirname(path), root, keptIn);
      const now = stats.isFile() ? fs.readFileSync(forDisk(target)) : fs.readlinkSync(forDisk(target), "buffer");
      putFile(`${keptIn}/${path}`, now, stats.mode, stats);
    }

    if (before && bytes) {
      fs.mkdirSync(forDisk(dirname(target)), { recursive: true });
      return putFile(target, bytes, before.mode, stats ?? fs.statSync(root));
    }
    fs.rmSync(forDisk(target), { force: true });
    removeEmptyFolders(dirname(path), place);
  }

  // Removals go first, as an added file may stand where a folder was, or the other way round.
  for (const edit of edits.toSorted((a, b) => Number(a.before !== null) - Number(b.before !== null))) {
    try {
      restore(edit);
    } catch (error) {
      failures.push({ path: edit.path, reason: messageOf(error) });
    }
  }
  return { keptIn, failures };
}

/** A link among the folders above a file could lead a write out of the tree. */
function refuseDetour(root: string, path: string): void {
  for (let folder = dirname(path); folder !== "."; folder = dirname(folder)) {
    const stats = fs.lstatSync(forDisk(`${root}/${folder}`), { throwIfNoEntry: false });
    if (stats && !stats.isDirectory()) throw new Error(`${folder} is no longer a folder`);
  }
}

/** Replaces the name itself, whole or not at all. A library's atomic write would follow a link, and write to its target. */
function putFile(path: string, bytes: Buffer, mode: number, owner: fs.Stats): void {
  const draft = forDisk(`${dirname(path)}/.pi-stamina-${randomUUID()}`);
  try {
    if (isLink({ mode })) fs.symlinkSync(bytes, draft);
    else fs.writeFileSync(draft, bytes, { mode: 0o600, flag: "wx", flush: true });
    giveTo(owner, draft);
    if (!isLink({ mode })) fs.chmodSync(draft, mode & PERMISSIONS);
    fs.renameSync(draft, forDisk(path));
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

/**
 * Makes a folder and those above it in `keptIn`, each like its original: copying the kept files back also sets the
 * owner and mode of the folders. They stay private, as the record's folder is.
 */
function copyFolders(folder: string, root: string, keptIn: string): void {
  if (folder !== ".") copyFolders(dirname(folder), root, keptIn);
  const [original, copy] = [fs.statSync(forDisk(`${root}/${folder}`)), forDisk(`${keptIn}/${folder}`)];
  fs.mkdirSync(copy, { recursive: true });
  giveTo(original, copy);
  fs.chmodSync(copy, (original.mode & PERMISSIONS) | fs.constants.S_IRWXU);
}

/** In a container, root often works in a folder that belongs to the user outside, who must still own the files. */
function giveTo({ uid, gid }: fs.Stats, path: string | Buffer): void {
  if (process.getuid?.() !== 0) return;
  try {
    fs.lchownSync(path, uid, gid);
  } catch {
    // Some mounts have one owner for every file, and refuse this.
  }
}

function removeEmptyFolders(from: string, { root, prefix }: RestorePlace): void {
  for (let folder = from; folder !== "." && !prefix.startsWith(`${folder}/`); folder = dirname(folder)) {
    const path = forDisk(`${root}/${folder}`);
    if (!fs.existsSync(path) || fs.readdirSync(path).length > 0) return;
    fs.rmdirSync(path);
  }
}
