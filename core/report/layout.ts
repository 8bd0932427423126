import stringWidth from "string-width";
import wrapAnsi from "wrap-ansi";
import { oneLine, withoutTerminalCodes } from "../text/quoting.ts";

const OUTPUT_LINES = 10;

/** Outside text as harmless lines of at most `width` columns, broken at spaces where possible. What is cut ends in "…". */
export function wrap(text: string, width: number, mostLines: number): string[] {
  const linesOf = (line: string, columns: number, wordWrap: boolean): string[] =>
    wrapAnsi(line, columns, { hard: true, wordWrap }).split("\n");
  const safe = oneLine(text, (mostLines + 1) * width);
  const lines = linesOf(safe, width, true);
  if (lines.length <= mostLines) return lines;
  // The last line is filled to its end, so that one long word, such as a path, still shows its start.
  const [last = ""] = linesOf(mostLines === 1 ? safe : lines.slice(mostLines - 1).join(" "), width - 1, false);
  return [...lines.slice(0, mostLines - 1), `${last.trimEnd()}…`];
}

/** `label` in a column of `indent`, with the lines of its value beside it. */
export function labelled(label: string, indent: number, lines: readonly string[]): string[] {
  return lines.map((line, index) => (index === 0 ? label : "").padEnd(indent) + line);
}

/** How many rows of a terminal a line takes when it is left to break by itself. */
export function rowsOf(line: string, width: number): number {
  return Math.max(1, Math.ceil(stringWidth(line) / width));
}

/** The end of what a command printed, as harmless lines. */
export function lastLines(output = ""): string[] {
  // Colours and cursor moves would otherwise be left as litter, such as "[31m".
  const lines = withoutTerminalCodes(output)
    .split("\n")
    .filter((line) => line.trim());
  return lines.slice(-OUTPUT_LINES).map((line) => oneLine(line, 300));
}
