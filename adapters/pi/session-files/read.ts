import { realpath, stat } from "node:fs/promises";
import type { SavedSession, SessionVisitor } from "../../../ports/session-archive.ts";
import type { Entry } from "../../../ports/transcript.ts";
import { toEntry } from "../session/entries.ts";
import { spawnerOf } from "../session/lineage.ts";
import { deferText } from "./deferred.ts";
import { eachLine } from "./lines.ts";
import { parseLine, type StoredLine } from "./parse.ts";
import { skimResult } from "./skim.ts";

const NEWEST_FORMAT = 3;
/** A session names itself in its first few lines. Looking no further refuses a large file of another kind quickly. */
const OPENING_LINES = 20;
const OPENING_READ_BYTES = 16 * 1024;
export const READ_BYTES = 1024 * 1024;

export async function describeSession(path: string): Promise<SavedSession> {
  const real = await regularFile(path);
  const opening: StoredLine[] = [];
  let lines = 0;
  await eachLine(real, { readBytes: OPENING_READ_BYTES }, (line) => {
    const { entries, malformed } = parseLine(line);
    for (const entry of entries) opening.push(entry);
    if (malformed || entries.length > 0) lines++;
    const [header] = opening;
    const mayBeNamedLater = header?.parentSession !== undefined && opening.at(-1)?.type !== "session_info";
    return lines < OPENING_LINES && (!header || mayBeNamedLater);
  });

  const [header] = opening;
  if (header?.type !== "session" || typeof header.id !== "string") {
    throw new Error(`${path} is not a Pi session: it does not start with a session header in UTF-8`);
  }
  if (typeof header.version === "number" && header.version > NEWEST_FORMAT) {
    throw new Error(`${path} is in session format ${header.version}, and formats 1 to ${NEWEST_FORMAT} can be read`);
  }
  const name = opening.find((entry) => entry.type === "session_info")?.name;
  const cwd = typeof header.cwd === "string" ? header.cwd : "";
  return { path: real, id: header.id, cwd, spawnedBy: spawnerOf(header.parentSession, name) };
}

export async function readSession(
  path: string,
  visitor: SessionVisitor,
  signal?: AbortSignal,
): Promise<{ malformedLines: number }> {
  const reader = entryReader((await describeSession(path)).path, visitor);
  await eachLine(reader.path, { readBytes: READ_BYTES, signal }, reader.onLine);
  return { malformedLines: reader.malformedLines };
}

/** Turns the lines of a session's file into entries for the visitor. `offset` is where the next line starts. */
export function entryReader(path: string, visitor: SessionVisitor, offset = 0) {
  const reads = (tool: string): boolean => visitor.readsResultsOf(tool);
  const reader = { path, offset, malformedLines: 0, onLine };
  let previousId: string | null = null;
  let unnamed = 0;

  function visit(entry: Entry): void {
    // Format 1 has no ids: each entry follows the one before.
    if (!entry.id) Object.assign(entry, { id: `#${++unnamed}`, parentId: previousId });
    previousId = entry.id;
    visitor.onEntry(entry);
  }

  function onLine(line: Buffer): boolean {
    const start = reader.offset;
    reader.offset += line.length + 1;
    const skimmed = skimResult(line, reads);
    const result = skimmed && visitor.mayNeedAnyText ? deferText(skimmed, line, path, start) : skimmed;
    if (result) {
      visit(result);
      return true;
    }
    const { entries, malformed } = parseLine(line);
    if (malformed) reader.malformedLines++;
    for (const stored of entries) if (stored.type !== "session") visit(toEntry(stored));
    return true;
  }

  return reader;
}

async function regularFile(path: string): Promise<string> {
  const info = await stat(path).catch((error: NodeJS.ErrnoException) => {
    throw error.code === "ENOENT" ? new Error(`${path} does not exist`, { cause: error }) : error;
  });
  // Reading a pipe or a device may never end.
  if (!info.isFile()) throw new Error(`${path} is not a Pi session: it is not a regular file`);
  return realpath(path);
}
