import { isObject } from "../../../core/index.ts";

export type StoredLine = Record<string, unknown>;

/** The entries on one line: one as a rule, none when it is blank, and whatever is whole when it is damaged. */
export function parseLine(line: Buffer): { entries: StoredLine[]; malformed: boolean } {
  // `trim` also takes off a BOM and a carriage return.
  const text = line.toString().trim();
  if (!text) return { entries: [], malformed: false };
  const entry = parseEntry(text);
  if (entry) return { entries: [entry], malformed: false };
  return { entries: text.split(/\0+/).flatMap(salvage), malformed: true };
}

/** A writer that died in mid-line leaves no newline, so the next whole entry is found at the end of its line. */
function salvage(text: string): StoredLine[] {
  const found: StoredLine[] = [];
  for (let rest = text.trimEnd(); rest.endsWith("}");) {
    const start = startOfLastObject(rest);
    const entry = start < 0 ? undefined : parseEntry(rest.slice(start));
    // The parts of a message have a type too, but no time.
    if (typeof entry?.timestamp !== "string") break;
    found.push(entry);
    rest = rest.slice(0, start).trimEnd();
  }
  return found.reverse();
}

/** Where the brace that ends `text` was opened, or -1. Reads backwards, as nothing before that point can be trusted. */
function startOfLastObject(text: string): number {
  let depth = 0;
  let inString = false;
  for (let at = text.length - 1; at >= 0; at--) {
    const char = text[at];
    if (char === '"' && !isEscaped(text, at)) inString = !inString;
    if (inString) continue;
    if (char === "}") depth++;
    if (char === "{" && --depth === 0) return at;
  }
  return -1;
}

function isEscaped(text: string, at: number): boolean {
  let backslashes = 0;
  while (text[at - 1 - backslashes] === "\\") backslashes++;
  return backslashes % 2 === 1;
}

function parseEntry(text: string): StoredLine | undefined {
  if (!text.startsWith("{") || !text.endsWith("}")) return undefined;
  try {
    const value: unknown = JSON.parse(text);
    return isObject(value) && typeof value.type === "string" ? value : undefined;
  } catch {
    return undefined; // The caller counts it.
  }
}
