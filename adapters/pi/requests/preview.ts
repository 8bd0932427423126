import { getCurrentSystemMessage, type Message as LlmMessage } from "@earendil-works/pi-ai";
import { filteredText, shownOf, withPending } from "../../../core/index.ts";
import type { Draft, Edit, Entry } from "../../../ports/transcript.ts";
import { editedContent, toCustomMessage } from "../session/drafts.ts";
import { type Copied, hasFailed, type PiMessage } from "./outgoing.ts";

/**
 * The messages of a request as they will be once `drafts` are in the session. Pi takes no entries just before a request,
 * so that request is changed on its way out. It must come out as the next one will, or the cache and the signatures of
 * thinking would break.
 */
export function preview(
  messages: readonly PiMessage[],
  { branch, copied, drafts }: { branch: readonly Entry[]; copied: readonly Copied[]; drafts: readonly Draft[] },
): PiMessage[] {
  const summary = drafts.findLast((draft) => draft.kind === "summary");
  const edits = new Map(drafts.flatMap((draft) => (draft.kind === "edit" ? [[draft.targetId, draft] as const] : [])));
  const staying = new Set(shownOf(withPending(branch, drafts)).map(({ id }) => id));
  const pairs = new Map(copied.map((pair) => [pair.copy, pair]));

  // A compaction also folds every system message into one, at the start.
  const rest = summary ? messages.filter((message) => message.role !== "system" && !hasFailed(message)) : messages;
  const kept = rest.flatMap((message) => {
    const pair = pairs.get(message);
    if (pair && !staying.has(pair.stored.id)) return [];
    const edit = pair && edits.get(pair.stored.id);
    return edit ? [edited(message, edit, pair)] : [message];
  });
  for (const note of drafts.filter((draft) => draft.kind === "note"))
    kept.push({ role: "custom", ...toCustomMessage(note), timestamp: Date.now() });
  if (!summary) return kept;

  const system = getCurrentSystemMessage(messages as LlmMessage[]);
  // What an extension puts before the conversation, it will put before the summary.
  const start = Math.max(
    0,
    rest.findIndex((message) => pairs.has(message)),
  );
  const written: PiMessage = {
    role: "compactionSummary",
    summary: summary.text,
    tokensBefore: 0,
    timestamp: Date.now(),
  };
  return [...(system ? [system] : []), ...kept.toSpliced(start, 0, written)];
}

/** A repair is made from the stored message, so what the `context` handlers took out of that is taken out of it too. */
function edited(copy: PiMessage, edit: Edit, pair: Copied): PiMessage {
  const { sent } = pair;
  const sentImages = new Set(sent && "images" in sent ? sent.images?.map(({ data }) => data) : []);
  const images = edit.images?.filter(({ data }) => sentImages.has(data));
  return { ...copy, content: editedContent(copy, { ...edit, images }, filteredText(edit, pair)) } as PiMessage;
}
