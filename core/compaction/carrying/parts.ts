import { tagged, withoutTag } from "../../text/quoting.ts";

/* A summary is a list of parts. Every part has the same tag, which no text inside can open or close. */

export interface SummaryPart {
  name: string;
  text: string;
  /** For a request: the run that it began has finished. */
  isAnswered?: boolean;
}

const PART = /^<carried part="([\w-]+)"( status="answered")?>\n([^]*?)\n<\/carried>$/gm;

export function writeParts(preface: string, parts: readonly SummaryPart[]): string {
  const written = parts.map(({ name, text, isAnswered }) =>
    tagged("carried", text, `part="${name}"${isAnswered ? ' status="answered"' : ""}`),
  );
  // Hosts wrap a summary in this tag, and what followed its end would pass for the user's words.
  return withoutTag("summary", [preface, ...written].join("\n"), { onlyClosing: true });
}

export function readParts(written: string): SummaryPart[] {
  return [...written.matchAll(PART)].map(([, name = "", status, text = ""]) => ({ name, text, isAnswered: !!status }));
}
