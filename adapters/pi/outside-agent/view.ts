import type { Message as LlmMessage } from "@earendil-works/pi-ai";
import type { Filters } from "../../../core/handoff.ts";
import { edited, type Message } from "../../../core/index.ts";
import { pairWithCopies, type PiMessage } from "../requests/outgoing.ts";
import { contentOf } from "../session/entries.ts";
import type { SessionContext } from "./agent.ts";

/**
 * The session's messages as this request has them. `context` handlers clip, redact, drop and add messages for one
 * request, and Pi may block images. None of that is in the session.
 */
export function viewOf(request: readonly LlmMessage[], { ctx, session }: SessionContext): Filters["view"] {
  const contentIn = (copy: PiMessage) => contentOf((copy as LlmMessage).content);
  return (messages) => {
    const { pairs, added } = pairWithCopies(session.branch(), request, ctx.sessionManager);
    const copies = new Map(pairs.map(({ stored, copy }) => [stored.id, copy]));
    const shown = messages.flatMap((message): Message[] => {
      const copy = copies.get(message.id);
      if (!copy) return [];
      const { text, images } = contentIn(copy);
      // Pi's text for a shell run names the command.
      return [message.kind === "shell" ? { ...message, command: "", text } : edited(message, text, { images })];
    });
    const notes = added.map((copy): Message => ({
      kind: "note",
      type: "added",
      id: "",
      parentId: null,
      at: copy.timestamp,
      ...contentIn(copy),
    }));
    return [...shown, ...notes];
  };
}
