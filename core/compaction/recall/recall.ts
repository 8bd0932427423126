import type { Entry, Image } from "../../../ports/transcript.ts";
import { userWordsIn } from "../../session/authorship.ts";
import type { Message } from "../../session/context.ts";
import { cutNear, oneLine } from "../../text/quoting.ts";
import { RECALL_TOOL } from "../../session/own-names.ts";
import { fullText, historyOf, senderOf } from "./history.ts";
import type { Sent } from "../../side-requests/sent.ts";

const PAGE_CHARS = 8000;
const MOST_IMAGES = 4;
const HITS_PER_PAGE = 12;
const MOST_QUERY_CHARS = 500;
const SNIPPET_LEAD = 120;
const SNIPPET_CHARS = 400;
/** For text that the host's filters have yet to see: a page, and the longest line that stands in for a snippet. */
const UNFILTERED_PAGE_CHARS = 60_000;
const UNFILTERED_LINE_CHARS = 1000;

export interface RecallRequest {
  /** Words that must all occur, in any case and order. Not a pattern. */
  query?: string;
  /** One entry to read. Wins over `query`. */
  id?: string;
  /** With `id`, the character to start at; with `query`, the number of hits to pass over. */
  offset?: number;
}

export interface Recalled {
  text: string;
  images?: readonly Image[];
}

/**
 * Fetches messages as the provider was sent them. Where that is not known, the host's filters will see them in the
 * tool's result. They are then cut only between lines, and seldom, so that a redactor still finds what it looks for.
 */
export function recall(branch: readonly Entry[], { query, id, offset = 0 }: RecallRequest, sent: Sent): Recalled {
  const unfiltered = new Set<Message>();
  const history = historyOf(branch).flatMap((message) => {
    const outgoing = sent.of(message);
    if (outgoing === undefined) unfiltered.add(message);
    return outgoing === undefined ? message : (outgoing ?? []);
  });
  const isUsers = userWordsIn(branch);
  const isWholeOnly = sent.wholeOnly();
  const from = Math.max(0, Math.floor(offset) || 0);
  if (id) {
    const message = history.find((candidate) => candidate.id === id);
    if (!message) throw new Error(`No entry "${oneLine(id, 60)}" can be recalled. Search with a query to find ids.`);
    return page(message, senderOf(message, isUsers), from, unfiltered.has(message) || isWholeOnly(message));
  }
  if (!query?.trim()) throw new Error("Give a query to search for, or the id of an entry to read.");
  if (query.length > MOST_QUERY_CHARS) throw new Error(`A query has at most ${MOST_QUERY_CHARS} characters.`);

  const hits = search(history, query);
  const lines = hits.slice(from, from + HITS_PER_PAGE).map(({ message, text, at }) => {
    const start = cutNear(text, Math.max(0, at - SNIPPET_LEAD), 1);
    const end = cutNear(text, start + SNIPPET_CHARS, -1);
    const isInsideKey = !unfiltered.has(message) && (at < start || at >= end);
    if (isWholeOnly(message) || isInsideKey)
      return `id "${message.id}" (${senderOf(message, isUsers)}): read it by its id`;
    const snippet = unfiltered.has(message)
      ? lineAt(text, at)
      : oneLine(text.slice(start, end).toWellFormed(), SNIPPET_CHARS);
    return `id "${message.id}" (${senderOf(message, isUsers)}, offset ${start} of ${text.length}): ${snippet}`;
  });
  const next = from + lines.length;
  const more = next < hits.length ? ` More with offset ${next}.` : "";
  return { text: [`Entries that hold every word: ${hits.length}. Newest first.${more}`, ...lines].join("\n") };
}

function page(message: Message, sender: string, offset: number, isUnfiltered: boolean): Recalled {
  const whole = fullText(message);
  const [from, next] = isUnfiltered
    ? wholeLines(whole, offset)
    : [cutNear(whole, offset, -1), cutNear(whole, offset + PAGE_CHARS, 1)];
  const more = next < whole.length ? `; the rest starts at offset ${next}` : "";
  return {
    text: `[${sender}, characters ${Math.min(from, whole.length)} to ${Math.min(next, whole.length)} of ${whole.length}${more}]\n${whole.slice(from, next).toWellFormed()}`,
    images: from === 0 && "images" in message ? message.images?.slice(0, MOST_IMAGES) : undefined,
  };
}

function wholeLines(text: string, offset: number): [from: number, to: number] {
  const from = text.length <= UNFILTERED_PAGE_CHARS ? 0 : lineStart(text, offset);
  return [cutNear(text, from, -1), cutNear(text, lineEnd(text, Math.max(offset, from + UNFILTERED_PAGE_CHARS)), 1)];
}

function lineAt(text: string, at: number): string {
  const line = text.slice(lineStart(text, at), lineEnd(text, at)).trimEnd();
  return line.length <= UNFILTERED_LINE_CHARS ? line : "(a long line: read it by its id)";
}

const lineStart = (text: string, at: number): number => (at > 0 ? text.lastIndexOf("\n", at - 1) + 1 : 0);
const lineEnd = (text: string, at: number): number => text.indexOf("\n", at) + 1 || text.length;

function search(history: readonly Message[], query: string): { message: Message; text: string; at: number }[] {
  const words = query
    .trim()
    .split(/\s+/)
    .map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const patterns = words.map((word) => new RegExp(word, "i"));
  const phrase = new RegExp(words.join("\\s{1,8}"), "i");
  return history.toReversed().flatMap((message) => {
    if (isAboutRecall(message)) return [];
    const text = fullText(message);
    if (!patterns.every((pattern) => pattern.test(text))) return [];
    const phraseAt = text.search(phrase);
    // Where the words stand apart, the one that turns up last is likely the rarest.
    return [
      { message, text, at: phraseAt >= 0 ? phraseAt : Math.max(...patterns.map((pattern) => text.search(pattern))) },
    ];
  });
}

/** A search would otherwise find itself. */
function isAboutRecall(message: Message): boolean {
  if (message.kind === "result") return message.tool === RECALL_TOOL;
  return (
    message.kind === "reply" && message.calls.length > 0 && message.calls.every(({ tool }) => tool === RECALL_TOOL)
  );
}
