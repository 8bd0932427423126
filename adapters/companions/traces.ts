import type { Trace } from "../../ports/companion.ts";
import type { FileSystem } from "../../ports/file-system.ts";
import { isObject, messageOf } from "../../core/index.ts";

const TAIL_BYTES = 8192;
const TAIL_LINES = 20;
const MAX_RECORD_BYTES = 16_000_000;

/** The end of a log. One that is gone or unreadable is reported as such: it says nothing of success. */
export async function logTail(files: FileSystem, name: string, path: string | undefined): Promise<Trace[]> {
  if (!path) return [];
  try {
    const tail = await files.readTail(path, TAIL_BYTES);
    if (!tail) return [{ note: `${name} ${path} is ${tail === undefined ? "missing" : "empty"}` }];
    return [{ note: `${name} ${path} ends with`, excerpt: tail.trimEnd().split("\n").slice(-TAIL_LINES).join("\n") }];
  } catch (error) {
    return [{ note: `${name} cannot be read: ${messageOf(error)}` }];
  }
}

/** A companion's own file. Undefined when it is gone or cannot be read. */
export async function readRecord(files: FileSystem, path: string | undefined): Promise<string | undefined> {
  return path ? files.readText(path, MAX_RECORD_BYTES).catch(() => undefined) : undefined;
}

export function parseObject(text: string | undefined): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(text ?? "");
    return isObject(value) ? value : undefined;
  } catch {
    return undefined; // The crash may have torn it.
  }
}
