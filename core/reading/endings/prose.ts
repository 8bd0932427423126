/** A piece of a reply, in reading order. Only prose and list items are the model's own words. */
export interface Part {
  kind: "prose" | "item" | "command" | "block" | "cut-off";
  /** One lower-case sentence with `_` for code and quotations; empty for the kinds that are not words. */
  text: string;
  paragraph: number;
}

/** Patterns only ever see this much, which keeps the time for any reply linear. */
const LAST_LINES = 60;
const LINE_LENGTH = 2000;
const SENTENCE_LENGTH = 500;

const FENCE = /^\s*(?:[-*] |\d+\. )?(`{3,}|~{3,})([^`]*)$/;
const SHELL = /^(?:ba|z)?sh$|^shell$|^powershell$/;
const NOT_OWN_WORDS = /^\s*[>|]|^(?: {4}|\t)(?!\s*(?:[-*+•]|\d+[.)]) )/;
const BULLET = /^\s*(?:[-*+•] |・|\d{1,3}(?:[.)] |、))/;
const QUOTED =
  /``.*?``|`[^`]*`|"[^"]*"|„[^“”]*[“”]|“[^”]*”|«[^»]*»|»[^«]*«|「[^」]*」|『[^』]*』|‘.*?’(?!\w)|(?<!\w)'.*?'(?!\w)|(?<![*\w])\*[^*\s][^*]*\*(?![*\w])(?<!^\*.*\*$)|~~.*?~~|https?:\/\/\S*[\w/]/g;
const SENTENCE_END = /(?<=[.!?…])(?<!\b(?:e\.g|i\.e|vs|z\. ?b|z|bzw)\.)\s+(?![(（[][^)\]]{1,12}[)\]]$)|(?<=[。！？])/;

/** The last parts of a reply, with Markdown taken off. */
export function lastParts(reply: string): Part[] {
  const parts: Part[] = [];
  let paragraph = 0;
  for (const line of foldCode(reply).slice(-LAST_LINES)) {
    if (typeof line !== "string") parts.push({ kind: line.kind, text: "", paragraph });
    else if (/^[\s\-*_=]*$/.test(line)) paragraph++;
    else if (NOT_OWN_WORDS.test(line)) parts.push({ kind: "block", text: "", paragraph });
    else {
      const continuesItem = parts.at(-1)?.kind === "item" && line.startsWith("  ");
      const kind = BULLET.test(line) || continuesItem ? "item" : "prose";
      for (const text of sentencesOf(line.replace(BULLET, ""))) parts.push({ kind, text, paragraph });
    }
  }
  return parts;
}

/** The lines of a reply, with each fenced block folded into one entry. */
function foldCode(reply: string): (string | Pick<Part, "kind">)[] {
  const lines = reply.split("\n").map((line) => shorten(line.trimEnd(), LINE_LENGTH));
  const folded: (string | Pick<Part, "kind">)[] = [];
  let open: { fence: string; language: string; index: number } | undefined;
  for (const [index, line] of lines.entries()) {
    if (!open) {
      const [, fence, language = ""] = FENCE.exec(line.slice(0, 80)) ?? [];
      if (fence) open = { fence, language: language.trim(), index };
      else folded.push(line);
    } else if (line.endsWith(open.fence)) {
      folded.push({ kind: SHELL.test(open.language) ? "command" : "block" });
      open = undefined;
    }
  }
  if (!open) return folded;
  // Nested blocks leave a stray fence behind, and a model may forget to close one before its question.
  const introduction = folded.findLast((line) => line !== "");
  const isDeliberate = open.language !== "" || (typeof introduction === "string" && /[:：]$/.test(introduction));
  const isCutOff = isDeliberate && !/[?？]$/.test(lines.at(-1) ?? "");
  return folded.concat(isCutOff ? { kind: "cut-off" } : lines.slice(open.index + 1));
}

function sentencesOf(line: string): string[] {
  return line
    .replace(QUOTED, (quoted, at: number) => (endsSentence(quoted, line.slice(at + quoted.length)) ? "_." : "_"))
    .toLowerCase()
    .replaceAll("’", "'")
    .replaceAll("*", "")
    .replace(/\s+/g, " ")
    .split(SENTENCE_END)
    .map((sentence) =>
      shorten(sentence, SENTENCE_LENGTH)
        .replace(/^[^\p{L}\p{N}_¿]+(?=[\p{L}\p{N}_¿])/u, "")
        .trim(),
    )
    .filter((sentence) => /[\p{L}\p{N}_]/u.test(sentence));
}

function endsSentence(quoted: string, after: string): boolean {
  return /[.!?]/.test(quoted.at(-2) ?? "") && /^ (?!I\b)[A-Z]/.test(after);
}

/** Keeps both ends: conditions and requests open a sentence, and its mood closes it. */
function shorten(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length / 2)} ${text.slice(-length / 2)}`;
}
