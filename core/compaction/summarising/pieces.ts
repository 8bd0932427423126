import type { Entry } from "../../../ports/transcript.ts";
import type { Message } from "../../session/context.ts";
import { head, tagged } from "../../text/quoting.ts";
import { fullText, senderOf } from "../recall/history.ts";
import { evenCap, shrink, weighText } from "../measuring/weight.ts";

const MOST_PIECES = 16;
/** However many pieces that takes, a message keeps this much: of tool traffic, and of what somebody said. */
const LEAST_TOOL_WEIGHT = 500;
const LEAST_PROSE_WEIGHT = 2000;
const FRAME_WEIGHT = 12;

export interface Material {
  messages: readonly Message[];
  isUsers: (entry: Entry) => boolean;
}

export function quoted(message: Message, isUsers: Material["isUsers"], weight = Infinity): string {
  return tagged("message", shrink(fullText(message), weight), `from="${senderOf(message, isUsers)}"`);
}

export const quotedNotes = (notes: string): string => tagged("message", notes, 'from="earlier-notes"');

/**
 * The messages as text, in pieces of at most `room` in weight. Each piece is one more summary of a summary, so long
 * messages are shortened to need few. Past the most pieces that are worth their cost, the oldest messages go unread.
 */
export function piecesOf({ messages, isUsers }: Material, room: number): string[] {
  const weights = messages.map((message) => weighText(fullText(message)));
  const cap = evenCap(weights, room - messages.length * FRAME_WEIGHT);
  const pieces: string[][] = [];
  let left = 0;
  for (const message of messages.toReversed()) {
    const isProse =
      message.kind === "user" || message.kind === "note" || (message.kind === "reply" && message.calls.length === 0);
    const least = Math.min(room / 2, isProse && cap < LEAST_TOOL_WEIGHT ? LEAST_PROSE_WEIGHT : LEAST_TOOL_WEIGHT);
    const written = quoted(message, isUsers, Math.max(cap, least));
    const weight = weighText(written) + 1;
    if (weight > left) {
      if (pieces.length === MOST_PIECES) break;
      pieces.push([]);
      left = room;
    }
    pieces.at(-1)?.push(written);
    left -= weight;
  }
  return pieces.reverse().map((piece) => piece.reverse().join("\n"));
}

/** Earlier notes that are too long to stand beside new material, in pieces of their own. None of them goes unread. */
export function piecesOfNotes(notes: string, room: number): string[] {
  const chars = Math.max(1000, Math.floor(((room * notes.length) / weighText(notes)) * 0.9));
  const pieces: string[] = [];
  for (let rest = notes; rest;) {
    const piece = head(rest, chars);
    pieces.push(quotedNotes(piece));
    rest = rest.slice(piece.length);
  }
  return pieces;
}
