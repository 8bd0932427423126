import { Lexer, type MarkedToken, type Token } from "marked";

/** A stretch of a reply. Only prose and list items are the model's own words. */
export interface MarkdownBlock {
  kind: "prose" | "item" | "heading" | "command" | "display" | "cut-off";
  text: string;
  /** The bullet or number of the list item that it opens. */
  marker?: string;
}

/** The lexer only ever sees this much, which keeps the time for any reply linear. */
const TAIL_CHARS = 4000;
const FENCE_LINE = /^ {0,3}(?:`{3,}|~{3,})[^`\n]*$/gm;
/** The lexer recurses once for each marker that opens a line, and a flood of them would overflow the stack. */
const DEEP_NESTING = /^(?:[ \t]*(?:>|[-*+][ \t]|\d{1,9}[.)][ \t])){5,}/gm;
/** A heading in all but markup: "**Step 2: Create the team**". */
const NUMBERED_TITLE = /^\*\*\p{L}+ \d[^*\n]*[^*.!?:\n]\*\*$/u;
const SHELL = /^(?:(?:ba|z)?sh|shell|powershell)$/;

/** The blocks at the end of a reply, in reading order. */
export function lastBlocks(reply: string): MarkdownBlock[] {
  const tokens = new Lexer().blockTokens(tailOf(reply).replace(DEEP_NESTING, "> "));
  return tokens.flatMap((token) => blocksOf(token, "prose"));
}

/** A tail that starts inside a code block gets its opening fence back, or code and prose would swap places. */
function tailOf(reply: string): string {
  if (reply.length <= TAIL_CHARS) return reply;
  const earliest = reply.length - TAIL_CHARS;
  const lineStart = reply.indexOf("\n", earliest) + 1;
  const start = lineStart > 0 && lineStart < earliest + TAIL_CHARS / 2 ? lineStart : earliest;
  let open = "";
  for (const [line] of reply.slice(0, start).matchAll(FENCE_LINE)) {
    const fence = line.trim();
    if (open === "") open = fence;
    else if (/^[`~]+$/.test(fence) && fence.startsWith(markOf(open))) open = "";
  }
  return `${open.slice(0, 80)}\n${reply.slice(start)}`;
}

function blocksOf(lexed: Token, words: "prose" | "item"): MarkdownBlock[] {
  // With no extensions, the lexer makes only its own kinds of token.
  const token = lexed as MarkedToken;
  switch (token.type) {
    case "paragraph":
    case "text":
      return [{ kind: NUMBERED_TITLE.test(token.text) ? "heading" : words, text: token.text }];
    case "heading":
      return [{ kind: /[?？]$/.test(token.text) ? "item" : "heading", text: token.text }];
    case "list":
      return token.items.flatMap((item) => {
        const [first, ...rest] = item.tokens.flatMap((child) => blocksOf(child, "item"));
        return first ? [{ ...first, marker: /\S+/.exec(item.raw)?.[0] ?? "-" }, ...rest] : [];
      });
    case "code":
      return codeBlocks(token.raw.trim(), token.text.trim(), token.lang);
    case "blockquote":
    case "table":
    case "html":
      return [{ kind: "display", text: token.raw.trim() }];
    default:
      return [];
  }
}

function codeBlocks(raw: string, code: string, language = ""): MarkdownBlock[] {
  const isOpen = markOf(raw) !== "" && !raw.slice(3).endsWith(markOf(raw));
  // Models put whole dialogues in plain fences, and nested blocks leave a stray fence before the closing words.
  const lastLine = code.slice(code.lastIndexOf("\n") + 1);
  if ((isOpen || language === "") && /\p{L}[?？]$/u.test(lastLine)) return [{ kind: "prose", text: lastLine }];
  if (isOpen && language !== "") return [{ kind: "cut-off", text: raw }];
  return [{ kind: SHELL.test(language) ? "command" : "display", text: raw }];
}

function markOf(fence: string): string {
  return /^(?:`{3,}|~{3,})/.exec(fence)?.[0] ?? "";
}
