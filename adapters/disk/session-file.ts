import { closeSync, createReadStream, fstatSync, mkdirSync, openSync, statSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { isObject } from "../../core/support/unknown.ts";
import type { Entry } from "../../ports/transcript.ts";

/* The file is JSON Lines: a header, and then one entry on each line. */
const FORMAT = "pi-stamina-session";
const VERSION = 1;
const HEADER_OPENING = `{"format":"${FORMAT}"`;
const KINDS_WITH_TEXT = new Set(["user", "reply", "result", "note", "shell", "summary"]);

export interface OpenedSessionFile {
  id: string;
  path: string;
  entries: Entry[];
  /** Appends in one write. Throws if that fails, or if someone else has written to the file. */
  save(entries: readonly Entry[]): void;
}

export async function openSessionFile(given: string): Promise<OpenedSessionFile> {
  if (typeof given !== "string" || given === "") throw new TypeError("fileSession needs the path of a file.");
  const path = resolve(given);
  const info = statSync(path, { throwIfNoEntry: false });
  if (info && !info.isFile()) throw new Error(`${path} is not a regular file.`);

  let size = info?.size ?? 0;
  const saved = size > 0 ? await read(path, size) : { id: undefined, entries: [] };
  const id = saved.id ?? crypto.randomUUID();
  let hasHeader = saved.id !== undefined;
  // A kill or a full disk may have left half a line, so writing starts again on a new one. Blank lines do no harm.
  let mayBeTorn = size > 0;

  function save(entries: readonly Entry[]): void {
    const lines = [...(hasHeader ? [] : [{ format: FORMAT, version: VERSION, id }]), ...entries];
    const text = (mayBeTorn ? "\n" : "") + lines.map((line) => `${JSON.stringify(line)}\n`).join("");
    if (!hasHeader) mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    const file = openSync(path, "a", 0o600);
    try {
      if (fstatSync(file).size !== size)
        throw new Error(`${path} has changed since it was opened. One run at a time may use a session: open it again.`);
      // If this fails halfway, the size no longer matches, and the file must be opened again to learn what it holds.
      writeFileSync(file, text);
      size += Buffer.byteLength(text);
      [hasHeader, mayBeTorn] = [true, false];
    } finally {
      closeSync(file);
    }
  }

  return { id, path, entries: saved.entries, save };
}

async function read(path: string, size: number): Promise<{ id: string | undefined; entries: Entry[] }> {
  const entries: Entry[] = [];
  const ids = new Set<string | null>([null]);
  let id: string | undefined;
  let number = 0;
  for await (const raw of linesOf(createReadStream(path, { encoding: "utf8", end: size - 1 }))) {
    number++;
    // Trimming also takes off a byte order mark and a carriage return.
    const line = raw.trim();
    const value = parse(line);
    if (id === undefined) id = idInHeader(line, value, path);
    // A torn line has no children. Any other damage shows in the entry that follows it.
    else if (value === undefined) continue;
    else if (isEntry(value) && ids.has(value.parentId) && !ids.has(value.id)) {
      ids.add(value.id);
      entries.push(value);
    } else throw new Error(`${path} is damaged at or before line ${number}. Cut the file there, or start another.`);
  }
  return { id, entries };
}

/** Node's `readline` also breaks at U+2028, which JSON leaves as it is inside a string. */
async function* linesOf(chunks: AsyncIterable<string>): AsyncIterable<string> {
  let begun = "";
  for await (const chunk of chunks) {
    const lines = chunk.split("\n");
    lines[0] = begun + lines[0];
    begun = lines.pop() ?? "";
    yield* lines;
  }
  yield begun;
}

/** Undefined for a blank line, and for a header that was torn. */
function idInHeader(line: string, value: unknown, path: string): string | undefined {
  if (value === undefined && (HEADER_OPENING.startsWith(line) || line.startsWith(HEADER_OPENING))) return undefined;
  if (!isObject(value) || value.format !== FORMAT || typeof value.id !== "string")
    throw new Error(`${path} was not written by fileSession. Give it a path of its own.`);
  if (value.version !== VERSION) throw new Error(`${path} was written by a later pi-stamina. Update to open it.`);
  return value.id;
}

function parse(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

function isEntry(value: unknown): value is Entry {
  if (!isObject(value) || typeof value.id !== "string" || typeof value.at !== "number") return false;
  if (typeof value.kind !== "string") return false;
  if (KINDS_WITH_TEXT.has(value.kind) && typeof value.text !== "string") return false;
  return value.kind !== "reply" || Array.isArray(value.calls);
}
