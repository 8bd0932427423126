import type { FileInfo, FileSystem } from "../../ports/file-system.ts";

export interface MemoryFiles extends FileSystem {
  /** Text by path, the most recently written last. */
  readonly contents: Map<string, string>;
  /** While set, every write fails with this message, as on a full disk. */
  writeFailure: string | undefined;
}

/** Files in a map. A folder exists for as long as a file lies below it. */
export function memoryFiles(initial: Record<string, string> = {}): MemoryFiles {
  const contents = new Map(Object.entries(initial));

  const files: MemoryFiles = {
    contents,
    writeFailure: undefined,

    async readText(path, maxBytes) {
      const text = contents.get(path);
      if (text === undefined && (await files.list(path)).length > 0) throw new Error(`${path} is not a regular file`);
      if (text !== undefined && Buffer.byteLength(text) > maxBytes)
        throw new Error(`${path} is larger than ${maxBytes} bytes`);
      return text?.replace(/^\uFEFF/, "");
    },

    async readTail(path, maxBytes) {
      const text = await files.readText(path, Infinity);
      return text && Buffer.from(text).subarray(-maxBytes).toString();
    },

    async info(path) {
      const slash = path.lastIndexOf("/");
      return (await files.list(path.slice(0, slash))).find(({ name }) => name === path.slice(slash + 1));
    },

    async writeText(path, text) {
      if (files.writeFailure) throw new Error(files.writeFailure);
      contents.delete(path);
      contents.set(path, text);
    },

    appendText: (path, text) => files.writeText(path, (contents.get(path) ?? "") + text),

    async list(folder) {
      const found = new Map<string, FileInfo>();
      for (const [order, path] of [...contents.keys()].entries()) {
        if (!path.startsWith(`${folder}/`)) continue;
        const [name = "", ...below] = path.slice(folder.length + 1).split("/");
        found.set(name, { name, kind: below.length > 0 ? "folder" : "file", modifiedAt: order });
      }
      return [...found.values()];
    },
  };
  return files;
}
