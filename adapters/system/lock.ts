import { closeSync, fstatSync, mkdirSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname } from "node:path";
import { birthOf, isAlive } from "./liveness.ts";

/** A lock file is made and then filled. One that is still empty or torn after this long was left by a crash. */
const WRITTEN_WITHIN_MS = 2000;

/** The live process that has a lock. */
export interface LockHolder {
  /** 0 in the moment before it has written its id. */
  pid: number;
  /** Epoch ms. */
  since: number;
  /** All that the file holds. */
  details: Record<string, unknown>;
}

/**
 * Takes the lock at `path`, and returns the way to let go of it. Undefined when a live process has it, this one
 * included. Throws when the file cannot be made.
 *
 * The file names its process, so the lock is free the moment that process dies, and holds however long it is busy.
 * proper-lockfile by itself offers neither, as it goes by a timer. It guards the one step that is not atomic:
 * replacing a dead process's file.
 */
export function tryLock(path: string, details: Record<string, unknown> = {}): (() => void) | undefined {
  const text = JSON.stringify({ version: 1, pid: process.pid, birth: birthOf(process.pid), ...details });
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  if (!createNew(path, text) && (lockHolder(path) || !takeOver(path, text))) return undefined;
  let isHeld = true;
  return () => {
    if (isHeld && lockHolder(path)?.pid === process.pid) rmSync(path, { force: true });
    isHeld = false;
  };
}

export function lockHolder(path: string): LockHolder | undefined {
  let since = 0;
  try {
    const file = openSync(path, "r");
    try {
      since = fstatSync(file).mtimeMs;
      const details = JSON.parse(readFileSync(file, "utf8")) as Record<string, unknown>;
      const { pid, birth } = details;
      if (typeof pid !== "number" || (birth !== undefined && birth !== birthOf(pid))) return undefined;
      return isAlive(pid, since) ? { pid, since, details } : undefined;
    } finally {
      closeSync(file);
    }
  } catch {
    return Math.abs(Date.now() - since) < WRITTEN_WITHIN_MS ? { pid: 0, since, details: {} } : undefined;
  }
}

function takeOver(path: string, text: string): boolean {
  // Loaded only here, after a crash: it would add 20 ms to every launch.
  const { lockSync } = createRequire(import.meta.url)("proper-lockfile") as typeof import("proper-lockfile");
  let unlock;
  try {
    unlock = lockSync(path, { realpath: false, lockfilePath: `${path}.takeover` });
    if (lockHolder(path)) return false;
    rmSync(path, { force: true });
    return createNew(path, text);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ELOCKED") return false;
    throw error;
  } finally {
    unlock?.();
  }
}

function createNew(path: string, text: string): boolean {
  try {
    writeFileSync(path, text, { flag: "wx", mode: 0o600 });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw error;
  }
}
