import type { ContextEvent, ExtensionContext, SessionBoundaryDraft } from "@earendil-works/pi-coding-agent";
import { keepEnds } from "../../core/text.ts";
import type { SessionStore } from "../../ports/session-store.ts";
import type { Draft, Summary } from "../../ports/transcript.ts";
import { contentOf, toEntry } from "./entries.ts";

type PiMessage = ContextEvent["messages"][number];

export function toBoundaryDrafts(drafts: readonly Draft[]): SessionBoundaryDraft[] {
  return drafts.map((draft): SessionBoundaryDraft => {
    switch (draft.kind) {
      case "record":
        return { type: "custom", customType: draft.type, data: draft.data };
      case "note":
        return {
          type: "custom_message",
          customType: draft.type,
          content: draft.text,
          display: false,
          details: draft.details,
        };
      case "edit":
        return {
          type: "context_edit",
          targetId: draft.targetId,
          replacement: draft.text === null ? null : { content: draft.text },
        };
      case "summary":
        return { type: "compaction", summary: draft.text, firstKeptEntryId: draft.firstKeptId, details: draft.details };
      default:
        throw new Error(`Pi takes no ${draft.kind} entry from an extension`);
    }
  });
}

export function fromBoundaryDrafts(drafts: readonly SessionBoundaryDraft[]): Draft[] {
  return drafts.map((draft) => toEntry({ ...draft, fromHook: true }));
}

/** A summary that keeps nothing has to name an entry all the same, where it is not appended at once. */
export function firstKeptIdOf(summary: Summary, session: SessionStore): string {
  if (summary.firstKeptId !== null) return summary.firstKeptId;
  session.record("stamina:cut", { version: 1 });
  return session.branch().at(-1)?.id ?? "";
}

/**
 * The messages of a request as they will be once `drafts` are in the session. Pi takes no entries just before a
 * request, so that request is changed on its way out. What other extensions have done to it stays.
 */
export function preview(messages: readonly PiMessage[], drafts: readonly Draft[], ctx: ExtensionContext): PiMessage[] {
  const summary = drafts.find((draft) => draft.kind === "summary");
  const clips = new Map(
    drafts.flatMap((draft) => (draft.kind === "edit" ? [[draft.targetId, draft.text] as const] : [])),
  );

  const sources = new Map<string, { id: string; text: string; isCovered: boolean }[]>();
  let isCovered = summary !== undefined;
  for (const { sourceEntry, messages: stored } of ctx.sessionManager.buildSessionProjection().entries) {
    isCovered &&= sourceEntry.id !== summary?.firstKeptId;
    for (const message of stored) {
      const alike = sources.get(keyOf(message)) ?? [];
      sources.set(keyOf(message), [...alike, { id: sourceEntry.id, text: textOf(message), isCovered }]);
    }
  }

  const kept = messages.flatMap((message): PiMessage[] => {
    const source = sources.get(keyOf(message))?.shift();
    const clip = source && clips.get(source.id);
    if (source?.isCovered) return [];
    if (!clip) return [message];
    // Our clip was cut from the stored text, and would undo a redaction made for this request.
    const text = textOf(message) === source.text ? clip : keepEnds(textOf(message), clip.length);
    return [{ ...message, content: [{ type: "text", text }] } as PiMessage];
  });
  return summary
    ? [{ role: "compactionSummary", summary: summary.text, tokensBefore: 0, timestamp: Date.now() }, ...kept]
    : kept;
}

/** The event holds copies of the messages, without the ids of their entries. */
function keyOf(message: PiMessage): string {
  return `${message.role} ${message.timestamp} ${message.role === "toolResult" ? message.toolCallId : ""}`;
}

function textOf(message: PiMessage): string {
  return "content" in message ? contentOf(message.content).text : "";
}
