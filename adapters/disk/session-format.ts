import { StringDecoder } from "node:string_decoder";
import * as v from "valibot";
import type { Entry } from "../../ports/transcript.ts";

/* The file of a `fileSession` is JSON Lines: a header, and then one entry on each line. */
const FORMAT = "pi-stamina-session";
const VERSION = 1;
const LINE_BREAK = 0x0a;
const HEADER_OPENING = `{"format":"${FORMAT}"`;

const Header = v.object({ format: v.literal(FORMAT), version: v.unknown(), id: v.string() });
const placed = { id: v.string(), parentId: v.nullable(v.string()), at: v.number() };
const KINDS_WITH_TEXT = ["user", "result", "note", "shell", "summary"];
/** A kind that a later release adds is let through. */
const SavedEntry = v.union([
  v.object({ kind: v.literal("reply"), text: v.string(), calls: v.array(v.unknown()), ...placed }),
  v.object({ kind: v.picklist(KINDS_WITH_TEXT), text: v.string(), ...placed }),
  v.object({ kind: v.pipe(v.string(), v.notValues(["reply", ...KINDS_WITH_TEXT])), ...placed }),
]);

/** Reads and writes the lines of one file, each once and in order. */
export interface SessionLines {
  /** Undefined until a header has been read. */
  sessionId(): string | undefined;
  /** Takes the file's next bytes, and returns the entries that they complete. Throws on damage. */
  take(bytes: Buffer): Entry[];
  /** At the end of the file: the last line, if it is whole but for its line break. More bytes may still follow. */
  takeRest(): Entry[];
  /** Gives `write` the text that appends these entries, with a header under `id` if there is none. They then count as read. */
  append(entries: readonly Entry[], id: string, write: (text: string) => void): void;
}

export function sessionLines(path: string): SessionLines {
  const decoder = new StringDecoder("utf8");
  const ids = new Set<string | null>([null]);
  let sessionId: string | undefined;
  let begun = "";
  let lineNumber = 1;
  let mayBeTorn = false;

  function entriesIn(raw: string): Entry[] {
    // Trimming also takes off a byte order mark and a carriage return.
    const line = raw.trim();
    const value = parse(line);
    if (sessionId === undefined) {
      sessionId = idInHeader(line, value, path);
      return [];
    }
    // A torn line has no children. Any other damage shows in the entry that follows it.
    if (value === undefined) return [];
    if (!v.is(SavedEntry, value) || ids.has(value.id) || !ids.has(value.parentId))
      throw new Error(`${path} is damaged at or before line ${lineNumber}. Cut the file there, or start another.`);
    ids.add(value.id);
    return [value as Entry];
  }

  return {
    sessionId: () => sessionId,

    take(bytes) {
      mayBeTorn = bytes.at(-1) !== LINE_BREAK;
      // Node's `readline` also breaks at U+2028, which JSON leaves as it is inside a string.
      const lines = decoder.write(bytes).split("\n");
      lines[0] = begun + lines[0];
      begun = lines.pop() ?? "";
      return lines.flatMap((line) => {
        const entries = entriesIn(line);
        lineNumber++;
        return entries;
      });
    },

    takeRest() {
      const entries = entriesIn(begun);
      if (parse(begun.trim()) !== undefined) begun = "";
      return entries;
    },

    append(entries, id, write) {
      const lines = [...(sessionId === undefined ? [{ format: FORMAT, version: VERSION, id }] : []), ...entries];
      // A kill or a full disk may have left half a line, so writing starts again on a new one. Blank lines do no harm.
      write((mayBeTorn ? "\n" : "") + lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
      lineNumber += lines.length + Number(mayBeTorn);
      for (const entry of entries) ids.add(entry.id);
      decoder.end();
      [sessionId, begun, mayBeTorn] = [sessionId ?? id, "", false];
    },
  };
}

/** Undefined for a blank line, and for a header that was torn. */
function idInHeader(line: string, value: unknown, path: string): string | undefined {
  if (value === undefined && (HEADER_OPENING.startsWith(line) || line.startsWith(HEADER_OPENING))) return undefined;
  if (!v.is(Header, value)) throw new Error(`${path} was not written by fileSession. Give it a path of its own.`);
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
