import { appendFile, lstat, mkdir, open, readdir, readFile, realpath, stat, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { basename, dirname, join } from "node:path";
import type { FileInfo, FileSystem } from "../../ports/file-system.ts";

const PRIVATE_FILE = 0o600;
const PRIVATE_FOLDER = 0o700;

export const diskFiles: FileSystem = {
  async readText(path, maxBytes) {
    const info = await unlessMissing(stat(path));
    if (!info) return undefined;
    // Reading a pipe or a device may never end.
    if (!info.isFile()) throw new Error(`${path} is not a regular file`);
    if (info.size > maxBytes) throw new Error(`${path} is larger than ${maxBytes} bytes`);
    return new TextDecoder().decode(await readFile(path));
  },

  async readTail(path, maxBytes) {
    const info = await unlessMissing(stat(path));
    if (!info) return undefined;
    if (!info.isFile()) throw new Error(`${path} is not a regular file`);
    const tail = Buffer.alloc(Math.min(maxBytes, info.size));
    const file = await open(path);
    const { bytesRead } = await file.read(tail, 0, tail.length, info.size - tail.length).finally(() => file.close());
    return new TextDecoder().decode(tail.subarray(0, bytesRead));
  },

  info: describe,

  async writeText(path, text) {
    // Settings are often links into a repository of dotfiles, and a rename would replace the link.
    const target = (await unlessMissing(realpath(path))) ?? path;
    // It would replace a pipe, a device or a link that leads nowhere just as readily.
    if ((await unlessMissing(lstat(target)))?.isFile() === false) throw new Error(`${path} is not a regular file`);
    await mkdir(dirname(target), { recursive: true, mode: PRIVATE_FOLDER });
    // Where node_modules holds links, Node's `import()` of this CommonJS package can give an empty object.
    const writeAtomically = createRequire(import.meta.url)("write-file-atomic") as typeof import("write-file-atomic");
    // The library writes its data with one call and ignores the count, so a disk that filled up midway would leave half
    // a file in place of the old one. Node's `writeFile` fails there, so it is what fills the draft.
    const fillDraft = (draft: string): Promise<void> => writeFile(draft, text);
    // oxlint-disable-next-line typescript/no-misused-promises -- the library awaits it, though its types say otherwise
    await writeAtomically(target, "", { mode: PRIVATE_FILE, tmpfileCreated: fillDraft });
  },

  async appendText(path, text) {
    await mkdir(dirname(path), { recursive: true, mode: PRIVATE_FOLDER });
    await appendFile(path, text, { mode: PRIVATE_FILE });
  },

  async list(folder) {
    const names = (await unlessMissing(readdir(folder))) ?? [];
    const found = await Promise.all(names.map((name) => describe(join(folder, name))));
    return found.filter((info) => info !== undefined);
  },
};

async function describe(path: string): Promise<FileInfo | undefined> {
  const own = await unlessMissing(lstat(path));
  const isLink = own?.isSymbolicLink();
  const info = isLink ? await unlessMissing(stat(path)) : own;
  if (!info) return undefined;
  const kind = info.isFile() ? "file" : info.isDirectory() ? "folder" : "other";
  return { name: basename(path), kind, modifiedAt: info.mtimeMs, isLink };
}

function unlessMissing<T>(attempt: Promise<T>): Promise<T | undefined> {
  return attempt.catch((error: NodeJS.ErrnoException) => {
    if (error.code === "ENOENT" || error.code === "ENOTDIR" || error.code === "ELOOP") return undefined;
    throw error;
  });
}
