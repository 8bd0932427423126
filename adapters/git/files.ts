import { createHash } from "node:crypto";
import fs, { type Stats } from "node:fs";
import type { FileVersion } from "../../ports/work-tree.ts";
import { fieldsOf, forDisk, gitIn, joinFields, type TimeLimit } from "./command.ts";
import { hashForSize, idOf, type ObjectStore } from "./store.ts";

export const MOST_FILE_BYTES = 10_000_000;
const MOST_RECORD_BYTES = 200_000_000;
/** With less time left, files are no longer copied, so that a record with gaps is finished rather than none. */
const MS_TO_FINISH = 4000;

export const NOT_KEPT = {
  large: "it is over 10 MB",
  recordFull: "the record is limited to 200 MB and 10 seconds",
  repository: "it is a submodule or a repository of its own",
  filter: "it has a filter attribute",
  unreadable: "it cannot be read",
  gone: "git no longer has its old version",
  movedIn: "it is older than the run, which moved it from a place that is not recorded",
  converted: "git does not hold its exact bytes",
};

/** Reads the files of a tree, for one look at it. */
export interface TreeReader {
  /** Undefined when nothing is there, or when the way to it leads through a link, and so perhaps out of the tree. */
  stat(path: string): Stats | undefined;
  /** Null for what is neither a file, a link nor a repository. */
  version(path: string, stats: Stats | undefined, options?: ReadOptions): Promise<FileVersion | null>;
  /** Takes this many bytes of the record's room, if they are left and there is time to copy them. */
  takeRoom(bytes: number): boolean;
  /** Those of the paths that have a `filter` attribute. */
  filtered(paths: readonly string[]): Promise<Set<string>>;
}

export interface ReadOptions {
  /** Its bytes are never stored. */
  isIgnored?: boolean;
  /** It is told by its bytes even if it is too large to store. Otherwise its size and times stand for those. */
  isHashed?: boolean;
  /** A version that need not be stored, as git or the record has it already. */
  knownId?: string;
}

/** Changes whenever a file is written, moved or given other permissions. No program can set the time of that back. */
export function stampOf({ ctimeMs, mtimeMs }: Stats): number {
  return Math.floor(ctimeMs + mtimeMs);
}

export function isFolder(mode: number): boolean {
  return (mode & fs.constants.S_IFMT) === fs.constants.S_IFDIR;
}

export function treeReader(root: string, store: ObjectStore, limit: TimeLimit): TreeReader {
  const realFolders = new Map<string, boolean>([["", true]]);
  let room = MOST_RECORD_BYTES;
  const onDisk = (path: string): string | Buffer => forDisk(`${root}/${path}`);

  function stat(path: string): Stats | undefined {
    const folder = path.slice(0, Math.max(0, path.lastIndexOf("/")));
    if (!realFolders.has(folder)) {
      limit.msLeft();
      realFolders.set(folder, stat(folder)?.isDirectory() === true);
    }
    return realFolders.get(folder)
      ? unlessDenied(() => fs.lstatSync(onDisk(path), { throwIfNoEntry: false }))
      : undefined;
  }

  const hasRoom = (bytes: number): boolean => bytes <= room && limit.msLeft() > MS_TO_FINISH;

  function takeRoom(bytes: number): boolean {
    if (!hasRoom(bytes)) return false;
    room -= bytes;
    return true;
  }

  /** Stands for all that a repository inside the tree holds, without reading any of it. */
  async function fingerprint(folder: string): Promise<string> {
    const listing = gitIn(`${root}/${folder}`, limit)(["ls-files", "-coz", "--exclude-standard"]);
    const hash = createHash("sha1");
    // One whose own records are broken is then known only to exist.
    for (const path of fieldsOf(await listing.catch(() => Buffer.alloc(0))).sort()) {
      const stats = stat(`${folder}/${path}`);
      if (stats && !stats.isDirectory()) hash.update(`${path}\0${stampOf(stats)}\0`);
    }
    return hash.digest("hex");
  }

  async function hashOf(path: string, { size }: Stats): Promise<string> {
    const hash = hashForSize(size);
    const signal = AbortSignal.timeout(limit.msLeft());
    for await (const chunk of fs.createReadStream(onDisk(path), { signal })) hash.update(chunk as Buffer);
    return hash.digest("hex");
  }

  return {
    stat,
    takeRoom,

    async version(path, stats, { isIgnored, isHashed, knownId } = {}) {
      limit.msLeft();
      if (!stats) return null;
      const { mode, size } = stats;
      const unreadId = `${size}@${stampOf(stats)}`;
      const unstored = (notKept: string, id = unreadId) => ({ id, mode, isStored: false, notKept });
      if (stats.isDirectory())
        return stat(`${path}/.git`) ? unstored(NOT_KEPT.repository, await fingerprint(path)) : null;
      if (!stats.isFile() && !stats.isSymbolicLink()) return null;
      if (size > MOST_FILE_BYTES) return unstored(NOT_KEPT.large, isHashed ? await hashOf(path, stats) : undefined);
      if (!isHashed && (knownId === unreadId || !hasRoom(size))) return unstored(NOT_KEPT.recordFull);

      const bytes = unlessDenied(() =>
        stats.isFile() ? fs.readFileSync(onDisk(path)) : fs.readlinkSync(onDisk(path), "buffer"),
      );
      if (!bytes) return unstored(NOT_KEPT.unreadable);
      const id = idOf(bytes);
      if (isIgnored || id === knownId) return { id, mode, isStored: false };
      if (!takeRoom(size)) return unstored(NOT_KEPT.recordFull, id);
      store.put(id, bytes);
      return { id, mode, isStored: true };
    },

    async filtered(paths) {
      if (paths.length === 0) return new Set();
      const asked = gitIn(root, limit)(["check-attr", "-z", "--stdin", "filter"], { input: joinFields(paths) });
      // Each answer is three fields: the path, the attribute and its value.
      const fields = fieldsOf(await asked);
      return new Set(paths.filter((_, index) => !["unspecified", "unset"].includes(fields[index * 3 + 2] ?? "")));
    },
  };
}

/** Undefined where we may not look, or the file has just gone. */
function unlessDenied<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error) {
    if (["EACCES", "EPERM", "ENOENT"].includes((error as NodeJS.ErrnoException).code ?? "")) return undefined;
    throw error;
  }
}
