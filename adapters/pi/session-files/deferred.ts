import { closeSync, openSync, readSync } from "node:fs";
import type { EntryOf } from "../../../ports/transcript.ts";
import { toEntry } from "../session/entries.ts";
import { parseLine } from "./parse.ts";

/** The end of `"mimeType":"`, which only an image has. */
const IMAGE = Buffer.from('Type":"');

/**
 * A skimmed result that reads its text from the file when that is looked at. Most texts never are, and holding them all
 * would take as much memory as the file. `start` is the line's offset. Undefined for a result with an image.
 */
export function deferText(
  skimmed: EntryOf<"result">,
  line: Buffer,
  path: string,
  start: number,
): EntryOf<"result"> | undefined {
  return line.includes(IMAGE) ? undefined : new DeferredResult(skimmed, { path, start, length: line.length });
}

interface ByteRange {
  path: string;
  start: number;
  length: number;
}

/** A class, because V8 is slow with objects that each have a getter of their own. */
class DeferredResult {
  readonly kind = "result";
  readonly isError = false;
  id: string;
  parentId: string | null;
  readonly at: number;
  readonly callId: string;
  readonly tool: string;
  readonly mostChars: number;
  readonly #place: ByteRange;

  constructor({ id, parentId, at, callId, tool }: EntryOf<"result">, place: ByteRange) {
    [this.id, this.parentId, this.at, this.callId, this.tool] = [id, parentId, at, callId, tool];
    this.mostChars = place.length;
    this.#place = place;
  }

  /** Empty if the line turns out to be damaged. */
  get text(): string {
    const { path, start, length } = this.#place;
    const line = Buffer.allocUnsafe(length);
    const file = openSync(path, "r");
    try {
      const [stored] = parseLine(line.subarray(0, readSync(file, line, 0, length, start))).entries;
      const entry = stored && toEntry(stored);
      return entry?.kind === "result" ? entry.text : "";
    } finally {
      closeSync(file);
    }
  }
}
