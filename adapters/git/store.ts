import { createHash, randomUUID } from "node:crypto";
import fs from "node:fs";
import { dirname } from "node:path";
import { deflateSync, inflateSync } from "node:zlib";
import type { FileDifference, FileEdit, FileVersion } from "../../ports/work-tree.ts";
import { fieldsOf, gitIn, joinFields } from "./command.ts";

export const PRIVATE_FOLDER = { recursive: true, mode: 0o700 } as const;
/** Larger files are mostly images and archives, which take long to compress and do not shrink. */
const MOST_COMPRESSED_BYTES = 500_000;
const STATUSES: Record<string, FileDifference["status"]> = { A: "added", D: "deleted", R: "renamed" };
/** Git compares each deleted file with each added one, and beyond this many looks only for exact copies. */
const RENAME_OPTIONS = ["--find-renames", "-l1000"];
/** Without the last two, git would leave out a name that only Windows or macOS takes for `.git`, such as `git~1`. */
const STORE_SETTINGS = [
  "core.sharedRepository=0600",
  "core.splitIndex=false",
  "core.quotePath=false",
  "core.protectNTFS=false",
  "core.protectHFS=false",
];

/**
 * Our own copies of files. They lie in a bare repository of ours, so that git can compare them without reading the
 * configuration of the user's. The objects are written here and not by git, which would take a process for each.
 */
export interface ObjectStore {
  /** `id` is `idOf(bytes)`. */
  put(id: string, bytes: Buffer): void;
  get(id: string): Buffer | undefined;
  compare(edits: readonly FileEdit[]): Promise<FileDifference[]>;
  patch(edits: readonly FileEdit[]): Promise<Buffer>;
}

/** Git's name for a file with these bytes. */
export function idOf(bytes: Buffer): string {
  return hashForSize(bytes.length).update(bytes).digest("hex");
}

export function hashForSize(size: number) {
  return createHash("sha1").update(headerOf(size));
}

export function objectStore(folder: string): ObjectStore {
  const gitDir = `${folder}/copies.git`;
  const fileOf = (id: string): string => `${gitDir}/objects/${id.slice(0, 2)}/${id.slice(2)}`;
  const git = gitIn(gitDir);
  const inStore = ["--git-dir=.", ...STORE_SETTINGS.flatMap((setting) => ["-c", setting])];

  async function treeOf(edits: readonly FileEdit[], side: "before" | "after"): Promise<string> {
    const lines = edits.flatMap(({ path, [side]: file }) => (file ? `${gitModeOf(file)} ${file.id}\t${path}` : []));
    const env = { GIT_INDEX_FILE: `${gitDir}/index-${randomUUID()}` };
    try {
      await git([...inStore, "update-index", "-z", "--index-info"], { input: joinFields(lines), env });
      return (await git([...inStore, "write-tree"], { env })).toString().trim();
    } finally {
      fs.rmSync(env.GIT_INDEX_FILE, { force: true });
    }
  }

  async function diff(edits: readonly FileEdit[], options: readonly string[]): Promise<Buffer> {
    const stored = edits.filter(({ before, after }) => before?.isStored !== false && after?.isStored !== false);
    if (stored.length === 0) return Buffer.alloc(0);
    // These two are all that git needs to take a folder of objects for a repository.
    fs.mkdirSync(`${gitDir}/refs`, PRIVATE_FOLDER);
    if (!fs.existsSync(`${gitDir}/HEAD`)) writeWhole(`${gitDir}/HEAD`, "ref: refs/heads/none\n");
    const trees = await Promise.all([treeOf(stored, "before"), treeOf(stored, "after")]);
    const plain = ["--no-ext-diff", "--no-textconv", "--no-color"];
    return git([...inStore, "diff-tree", "-r", ...plain, ...RENAME_OPTIONS, ...options, ...trees]);
  }

  return {
    put(id, bytes) {
      if (fs.existsSync(fileOf(id))) return;
      const level = bytes.length > MOST_COMPRESSED_BYTES ? 0 : 1;
      writeWhole(fileOf(id), deflateSync(Buffer.concat([headerOf(bytes.length), bytes]), { level }));
    },

    get(id) {
      if (!fs.existsSync(fileOf(id))) return undefined;
      const object = inflateSync(fs.readFileSync(fileOf(id)));
      return object.subarray(object.indexOf(0) + 1);
    },

    patch: (edits) => diff(edits, ["--patch"]),

    async compare(edits) {
      const found = readDifferences(fieldsOf(await diff(edits, ["--raw", "--numstat", "-z"])));
      // Git sees no file that is not stored, and of the permissions only whether a file may be run.
      const seen = new Set(found.flatMap(({ path, from }) => [path, from]));
      const others = edits.filter(({ path }) => !seen.has(path));
      const statusOf = ({ before, after }: FileEdit) => (!before ? "added" : after ? "modified" : "deleted");
      return [...found, ...others.map((edit): FileDifference => ({ path: edit.path, status: statusOf(edit) }))];
    },
  };
}

/** Writes a private file whole or not at all. It is not flushed, which for thousands of copies would take minutes. */
export function writeWhole(path: string, data: string | Buffer): void {
  fs.mkdirSync(dirname(path), PRIVATE_FOLDER);
  const draft = `${path}.${randomUUID()}`;
  fs.writeFileSync(draft, data, { mode: 0o600 });
  fs.renameSync(draft, path);
}

export function isLink({ mode }: { mode: number }): boolean {
  return (mode & fs.constants.S_IFMT) === fs.constants.S_IFLNK;
}

function gitModeOf(version: FileVersion): string {
  if (isLink(version)) return "120000";
  return version.mode & fs.constants.S_IXUSR ? "100755" : "100644";
}

function headerOf(size: number): Buffer {
  return Buffer.from(`blob ${size}\0`);
}

/** Git prints each file's status and paths, and then, in the same order, each file's counts of lines. */
function readDifferences(fields: readonly string[]): FileDifference[] {
  const differences: FileDifference[] = [];
  let at = 0;
  const next = (): string => fields[at++] ?? "";
  while (fields[at]?.startsWith(":")) {
    const status = STATUSES[next().split(" ")[4]?.[0] ?? ""] ?? "modified";
    differences.push(status === "renamed" ? { from: next(), path: next(), status } : { path: next(), status });
  }
  for (const difference of differences) {
    const [added = "-", removed] = next().split("\t");
    if (difference.from !== undefined) at += 2;
    if (added !== "-") difference.lines = { added: Number(added), removed: Number(removed) };
  }
  return differences;
}
