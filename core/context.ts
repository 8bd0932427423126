import type { Draft, Edit, Entry, EntryOf } from "../ports/transcript.ts";

/** An entry that the model is shown. */
export type Message = EntryOf<"user" | "reply" | "result" | "note" | "shell" | "summary">;

/**
 * What the model is shown of a branch: the latest summary, then the messages that it kept and those that came after,
 * with their edits applied. Failed and aborted replies are left out. Takes time by the context, not by the session.
 */
export function contextOf(branch: readonly Entry[]): Message[] {
  const summaryAt = branch.findLastIndex((entry) => entry.kind === "summary");
  const summary = branch[summaryAt];
  if (summary?.kind !== "summary") return messagesOf(branch);
  const { firstKeptId } = summary;
  const keptAt = firstKeptId === null ? -1 : branch.findLastIndex((entry) => entry.id === firstKeptId);
  return [summary, ...messagesOf(branch.slice(keptAt < 0 ? summaryAt : Math.min(keptAt, summaryAt)))];
}

/** The messages among `entries`, without summaries, as the edits that `applies` accepts leave them. */
export function messagesOf(entries: readonly Entry[], applies: (edit: Entry) => boolean = () => true): Message[] {
  const edits = new Map<string, Edit>();
  for (const entry of entries) if (entry.kind === "edit" && applies(entry)) edits.set(entry.targetId, entry);

  const messages: Message[] = [];
  for (const entry of entries) {
    if (!isShown(entry)) continue;
    const edit = edits.get(entry.id);
    if (!edit) messages.push(entry);
    else if (edit.text !== null) messages.push(withContent(entry, edit.text, edit.images));
  }
  return messages;
}

export function withContent(message: Message, text: string, images?: Edit["images"]): Message {
  if (message.kind === "reply") return { ...message, text, thinking: undefined };
  return message.kind === "shell" || message.kind === "summary" ? { ...message, text } : { ...message, text, images };
}

function isShown(entry: Entry): entry is Message {
  if (entry.kind === "reply") return succeeded(entry);
  if (entry.kind === "shell") return !entry.private;
  return entry.kind === "user" || entry.kind === "result" || entry.kind === "note";
}

export function succeeded(reply: EntryOf<"reply">): boolean {
  return reply.stop !== "error" && reply.stop !== "aborted" && reply.stop !== "refusal";
}

/** The branch as it will be once `pending` has been appended. */
export function withPending(branch: readonly Entry[], pending: readonly Draft[]): readonly Entry[] {
  if (pending.length === 0) return branch;
  return [...branch, ...pending.map((draft, index) => ({ ...draft, id: `pending-${index}`, parentId: null, at: 0 }))];
}
