import { oneLine } from "../../text/quoting.ts";

/** What can move a terminal's cursor or reorder its text. Line feeds and tabs stay. */
const CONTROLS = /[^\P{Cc}\n\t]|[\p{Zl}\p{Zp}\u202a-\u202e\u2066-\u2069]/gu;

/** Outside text for a line, a heading or a table cell: it can open no link, tag or code span, and end no cell. */
export function inline(text: string, maxChars = 1000): string {
  return oneLine(text, maxChars).replace(/[\\`|<[\]*]/g, "\\$&");
}

/** Outside text of several lines that cannot drive a terminal. */
export function printable(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(CONTROLS, " ");
}

/** Outside text in a fence that is longer than any in the text. */
export function fenced(text: string): string {
  const safe = printable(text);
  const longest = (safe.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}text\n${safe}\n${fence}`;
}

export function table(heads: readonly string[], rows: readonly (readonly string[])[]): string {
  const lines = [heads, heads.map(() => "---"), ...rows.map((row) => row.map((cell) => inline(cell, 300)))];
  return lines.map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

/** Outside text as part of a file name. */
export function slug(text: string, maxChars: number): string {
  const plain = text
    .slice(0, maxChars)
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-");
  return plain.replace(/^-|-$/g, "") || "unnamed";
}
