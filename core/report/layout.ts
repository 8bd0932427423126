import { oneLine } from "../text/quoting.ts";

/** East Asian letters and punctuation, and emoji: what a terminal draws two columns wide. */
const WIDE = /[\p{sc=Han}\p{sc=Hangul}\p{Extended_Pictographic}\u3000-\u33ff\uff00-\uff60\uffe0-\uffe6]/u;

/** Outside text as harmless lines of at most `width` columns, broken at spaces where possible. What is cut ends in "…". */
export function wrap(text: string, width: number, mostLines: number): string[] {
  const lines: string[] = [];
  let rest = oneLine(text, (mostLines + 1) * width);
  while (fitting(rest, width) !== rest) {
    if (lines.length >= mostLines - 1) return [...lines, `${fitting(rest, width - 1).trimEnd()}…`];
    const most = fitting(rest, width);
    const space = rest.lastIndexOf(" ", most.length);
    lines.push(space > most.length / 2 ? rest.slice(0, space) : most);
    rest = rest.slice(lines.at(-1)?.length).trimStart();
  }
  return [...lines, rest];
}

/** `label` in a column of `indent`, with the lines of its value beside it. */
export function labelled(label: string, indent: number, lines: readonly string[]): string[] {
  return lines.map((line, index) => (index === 0 ? label : "").padEnd(indent) + line);
}

/** The longest start of `text` that takes at most `width` columns. */
function fitting(text: string, width: number): string {
  let start = "";
  let used = 0;
  for (const character of text) {
    used += WIDE.test(character) ? 2 : 1;
    if (used > width) break;
    start += character;
  }
  return start;
}
