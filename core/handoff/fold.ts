import type { Message } from "../session/context.ts";
import { keepEnds } from "../text/quoting.ts";
import { count } from "../text/wording.ts";
import { part, wordsOf } from "./markup.ts";

const MAX_FOLD_CHARS = 12_000;
const MAX_MESSAGE_CHARS = 2000;
/** Room for the marker that stands where a message was cut. */
const MARKER_CHARS = 50;

export interface Fold {
  /** The chosen messages in their order, each in its own tag. Empty when there are none. */
  text: string;
  leftOut: Message[];
}

/**
 * Fits messages into the fold's size: first the user's own, then the rest of the talk, then tool results, and the
 * newest of each first. A message is there or not; only one that is too long by itself is cut, in its middle.
 */
export function fold(messages: readonly Message[], isUsers: (message: Message) => boolean): Fold {
  const said = messages.filter((message) => message.kind !== "reply" || /\S/.test(message.text));
  const rankOf = (message: Message): number => (isUsers(message) ? 0 : message.kind === "result" ? 2 : 1);
  const chosen = new Map<Message, string>();
  let room = MAX_FOLD_CHARS;

  for (const rank of [0, 1, 2]) {
    for (const message of said.filter((one) => rankOf(one) === rank).reverse()) {
      const text = part("earlier_message", bounded(message), sourceOf(message, rank === 0));
      if (text.length < room) {
        chosen.set(message, text);
        room -= text.length + 1;
      } else if (rank > 0) break; // An older rule of the user's may still fit, and is worth a gap. Older talk is not.
    }
  }
  return {
    text: said.flatMap((message) => chosen.get(message) ?? []).join("\n"),
    leftOut: said.filter((message) => !chosen.has(message)),
  };
}

function bounded(message: Message): string {
  const images = "images" in message ? (message.images?.length ?? 0) : 0;
  const words = images > 0 ? `${wordsOf(message)}\n[${count(images, "image")} left out]` : wordsOf(message);
  return words.length <= MAX_MESSAGE_CHARS ? words : keepEnds(words, MAX_MESSAGE_CHARS - MARKER_CHARS);
}

function sourceOf(message: Message, isUsers: boolean): string {
  if (isUsers) return 'from="user"';
  if (message.kind === "reply") return 'from="assistant"';
  if (message.kind === "shell") return 'from="user shell"';
  if (message.kind !== "result") return 'from="software"';
  const tool = message.tool.slice(0, 64).replace(/[^\w.-]/g, "_");
  return `from="tool ${tool}"${message.isError ? ' failed="true"' : ""}`;
}
