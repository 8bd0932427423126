export interface FileInfo {
  name: string;
  kind: "file" | "folder" | "other";
  /** Epoch ms. */
  modifiedAt: number;
  /** The path is a link, and the rest describes what it leads to. */
  isLink?: boolean;
}

/** Paths are absolute, and `/` separates on every platform. Failures not named here reject with their cause. */
export interface FileSystem {
  /** UTF-8 without its BOM, or undefined when missing. Rejects anything but a regular file of at most `maxBytes`. */
  readText(path: string, maxBytes: number): Promise<string | undefined>;
  /** The last `maxBytes` of a file, as UTF-8, or undefined when missing. Rejects anything but a regular file. */
  readTail(path: string, maxBytes: number): Promise<string | undefined>;
  /** What a path leads to, or undefined when it is missing. */
  info(path: string): Promise<FileInfo | undefined>;
  /** Writes the file whole or not at all, for its owner alone, and makes the folders above it. Replaces only a regular file. */
  writeText(path: string, text: string): Promise<void>;
  /** Adds to the end of a file, which is made as `writeText` would make it. */
  appendText(path: string, text: string): Promise<void>;
  /** What a folder holds, in no order. Empty when it is missing or is no folder. */
  list(folder: string): Promise<FileInfo[]>;
}
