import type { ImageContent, TextContent, ThinkingContent, ToolCall } from "@earendil-works/pi-ai";
import type { ExtensionContext, SessionBoundaryDraft } from "@earendil-works/pi-coding-agent";
import type { Draft, Edit, Note } from "../../../ports/transcript.ts";
import { contentOf, toEntry, toReply } from "./entries.ts";
import { NO_SIGNATURE } from "../../../core/index.ts";

type PiPart = TextContent | ImageContent | ThinkingContent | ToolCall;

export function toBoundaryDrafts(
  drafts: readonly Draft[],
  { sessionManager }: ExtensionContext,
): SessionBoundaryDraft[] {
  return drafts.map((draft): SessionBoundaryDraft => {
    switch (draft.kind) {
      case "record":
        return { type: "custom", customType: draft.type, data: draft.data };
      case "note":
        return { type: "custom_message", ...toCustomMessage(draft) };
      case "edit": {
        const target = sessionManager.getEntry(draft.targetId);
        const content =
          draft.text === null
            ? undefined
            : editedContent(target?.type === "message" ? target.message : {}, draft, draft.text);
        return {
          type: "context_edit",
          targetId: draft.targetId,
          replacement: content ? { content: content as TextContent[] } : null,
        };
      }
      case "summary":
        return { type: "compaction", summary: draft.text, firstKeptEntryId: draft.firstKeptId, details: draft.details };
      default:
        throw new Error(`Pi takes no ${draft.kind} entry from an extension`);
    }
  });
}

/** The text goes in a block, as a tool's output does, since that is where a redacting extension is sure to look. */
export function toCustomMessage({ type, text, details }: Note) {
  return { customType: type, content: [{ type: "text" as const, text }], display: false, details };
}

export function fromBoundaryDrafts(drafts: readonly SessionBoundaryDraft[]): Draft[] {
  return drafts.map((draft) => toEntry({ ...draft, fromHook: true }));
}

/** The content of a message after an edit. The parts of a reply that stay keep their signatures, unless its thinking goes. */
export function editedContent(message: { role?: string; content?: unknown }, edit: Edit, text: string): PiPart[] {
  const written: PiPart[] = text ? [{ type: "text", text }] : [];
  if (message.role !== "assistant" || !Array.isArray(message.content)) {
    return [...written, ...(edit.images ?? []).map((image): PiPart => ({ type: "image", ...image }))];
  }
  const isSameText = contentOf(message.content).text === text;
  const losesThinking = !edit.keepsThinking && toReply(message).thinking !== undefined;
  const parts = message.content as PiPart[];
  const kept = (losesThinking ? parts.map(unsigned) : parts).filter((part) => {
    if (part.type === "toolCall") return edit.callIds?.includes(part.id) ?? true;
    return part.type === "thinking"
      ? edit.keepsThinking
      : isSameText && part.type === "text" && part.text.trim() !== "";
  });
  const callsAt = kept.findIndex(({ type }) => type === "toolCall");
  return isSameText ? kept : kept.toSpliced(callsAt < 0 ? kept.length : callsAt, 0, ...written);
}

/**
 * Gemini signs calls and text with its thinking, and rejects a call with no signature at all. OpenAI's Responses ties
 * the ids of text and calls to a reasoning item: `withoutOrphanedItemIds` finds those calls by the same mark.
 */
function unsigned(part: PiPart): PiPart {
  if (part.type === "text") return { type: "text", text: part.text };
  const isTiedToThinking = part.type === "toolCall" && (part.thoughtSignature !== undefined || part.id.includes("|"));
  return isTiedToThinking ? { ...part, thoughtSignature: NO_SIGNATURE } : part;
}
