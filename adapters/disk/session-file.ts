import {
  closeSync,
  createReadStream,
  fstatSync,
  mkdirSync,
  openSync,
  readSync,
  realpathSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, resolve } from "node:path";
import type { SharedStore } from "../../ports/session-store.ts";
import type { Entry } from "../../ports/transcript.ts";
import { sessionLines } from "./session-format.ts";

const CHUNK_BYTES = 1 << 16;

export interface OpenedSessionFile {
  id: string;
  path: string;
  entries: Entry[];
  /** Appends in one write. Throws if that fails, or if someone else holds the file or has written to it. */
  save(entries: readonly Entry[]): void;
  shared: SharedStore;
}

/** Locks that are named by a path, and that a kill frees at once. */
export interface FileLocks {
  tryLock: (path: string) => (() => void) | undefined;
  lockHolder: (path: string) => object | undefined;
}

export async function openSessionFile(given: string, { tryLock, lockHolder }: FileLocks): Promise<OpenedSessionFile> {
  if (typeof given !== "string" || given === "") throw new TypeError("fileSession needs the path of a file.");
  const path = resolve(given);
  const info = statSync(path, { throwIfNoEntry: false });
  if (info && !info.isFile()) throw new Error(`${path} is not a regular file.`);
  const lockPath = `${info ? realpathSync(path) : path}.lock`;
  const lines = sessionLines(path);

  /** How much of the file this process has read or written. */
  let size = info?.size ?? 0;
  let hasLock = false;
  const read: Entry[][] = [];
  if (size > 0)
    for await (const chunk of createReadStream(path, { end: size - 1 })) read.push(lines.take(chunk as Buffer));
  const entries = [...read.flat(), ...lines.takeRest()];
  const id = lines.sessionId() ?? crypto.randomUUID();

  const isLocked = (): boolean => hasLock || lockHolder(lockPath) !== undefined;
  const changed = (): Error =>
    new Error(`${path} has changed since it was opened. One run at a time may use a session: open it again.`);

  function write(text: string): void {
    if (!hasLock && isLocked()) throw new Error(`${path} is in use. One run at a time may use a session.`);
    if (size === 0) mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    withFile(path, "a", (file) => {
      if (fstatSync(file).size !== size) throw changed();
      // If this fails halfway, the size no longer matches, and nothing more is written until the rest has been read.
      writeFileSync(file, text);
      size += Buffer.byteLength(text);
    });
  }

  function readNew(): Entry[] {
    const end = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
    if (end === size) return [];
    if (end < size) throw changed();
    const added: Entry[][] = [];
    const chunk = Buffer.alloc(CHUNK_BYTES);
    withFile(path, "r", (file) => {
      for (let count; (count = readSync(file, chunk, 0, CHUNK_BYTES, size)) > 0; size += count)
        added.push(lines.take(chunk.subarray(0, count)));
    });
    return [...added.flat(), ...lines.takeRest()];
  }

  function lock(): (() => void) | undefined {
    const unlock = tryLock(lockPath);
    if (!unlock) return undefined;
    hasLock = true;
    return () => {
      hasLock = false;
      unlock();
    };
  }

  return {
    id,
    path,
    entries,
    save: (added) => lines.append(added, id, write),
    shared: { lock, readNew, isLocked },
  };
}

function withFile(path: string, flag: "a" | "r", use: (file: number) => void): void {
  const file = openSync(path, flag, 0o600);
  try {
    use(file);
  } finally {
    closeSync(file);
  }
}
