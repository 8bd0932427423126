const BETWEEN_REPLIES = "\n\n";

export interface ReplyText {
  /** Takes a delta, and returns what to stream for it. */
  add(delta: string): string;
  /** A new model call has begun. Muse joins its replies with nothing between them. */
  nextReply(): void;
  /** The model call is being tried again, so what it has said may be said again. */
  retried(): void;
  /** The whole reply, given the text of the terminal record, and what of it is still to be streamed. */
  finish(terminal: string): { whole: string; rest: string };
}

/** Puts one run's text together. The terminal record repeats the deltas, and decides where the two disagree. */
export function replyText(): ReplyText {
  const replies: { text: string; retried: boolean }[] = [];
  let open: (typeof replies)[number] | undefined;

  function add(delta: string): string {
    if (!delta) return "";
    const gap = !open && replies.length > 0 ? BETWEEN_REPLIES : "";
    if (!open) replies.push((open = { text: "", retried: false }));
    open.text += delta;
    return gap + delta;
  }

  const texts = (all: typeof replies): string[] => all.map((reply) => reply.text);

  return {
    add,
    nextReply: () => (open = undefined),
    retried() {
      if (open) open.retried = true;
      open = undefined;
    },
    finish(terminal) {
      const streamed = texts(replies).join("");
      if (terminal.startsWith(streamed)) {
        const rest = add(terminal.slice(streamed.length));
        return { whole: texts(replies).join(BETWEEN_REPLIES), rest };
      }
      const standing = texts(replies.filter((reply) => !reply.retried));
      const agrees = !terminal || terminal === standing.join("") || terminal === standing.at(-1);
      return { whole: agrees ? standing.join(BETWEEN_REPLIES) : terminal, rest: "" };
    },
  };
}
