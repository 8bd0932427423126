import { open, stat } from "node:fs/promises";
import type { SessionVisitor, StartingRecord } from "../../../ports/session-archive.ts";
import { toEntry } from "../session/entries.ts";
import { eachLine } from "./lines.ts";
import { parseLine } from "./parse.ts";
import { describeSession, entryReader, READ_BYTES } from "./read.ts";

/** Neighbouring reads overlap by this much, so that a record on their border is whole in one of them. */
const LONGEST_RECORD_BYTES = 8192;

export async function followSession(
  given: string,
  visitor: SessionVisitor,
  start?: StartingRecord,
): Promise<() => Promise<void>> {
  const { path } = await describeSession(given);
  const reader = entryReader(path, visitor, start ? await offsetOf(start, path) : 0);
  let seenSize = 0;
  return async () => {
    const { size } = await stat(path);
    if (size === seenSize) return;
    seenSize = size;
    await eachLine(path, { readBytes: READ_BYTES, start: reader.offset, takesRest: isWhole }, reader.onLine);
  };
}

/** The writer may be in the middle of the last line. */
function isWhole(line: Buffer): boolean {
  const { entries, malformed } = parseLine(line);
  return entries.length > 0 && !malformed;
}

/** Searches from the end of the file, so that what came before the record is never read. 0 when there is none. */
async function offsetOf(wanted: StartingRecord, path: string): Promise<number> {
  const mark = Buffer.from(`"customType":${JSON.stringify(wanted.type)}`);
  const buffer = Buffer.allocUnsafe(READ_BYTES + LONGEST_RECORD_BYTES);
  const file = await open(path);
  try {
    for (let end = (await file.stat()).size; end > 0; end -= READ_BYTES) {
      const position = Math.max(0, end - READ_BYTES);
      const chunk = buffer.subarray(0, (await file.read(buffer, 0, buffer.length, position)).bytesRead);
      for (let at = chunk.lastIndexOf(mark); at > 0; at = chunk.lastIndexOf(mark, at - 1)) {
        const [lineStart, lineEnd] = [chunk.lastIndexOf("\n", at) + 1, chunk.indexOf("\n", at)];
        const entries = lineStart > 0 && lineEnd > 0 ? parseLine(chunk.subarray(lineStart, lineEnd)).entries : [];
        if (entries.some((stored) => wanted.accepts(toEntry(stored)))) return position + lineStart;
      }
    }
    return 0;
  } finally {
    await file.close();
  }
}
