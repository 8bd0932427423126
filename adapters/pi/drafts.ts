import type { SessionBoundaryDraft } from "@earendil-works/pi-coding-agent";
import type { SessionStore } from "../../ports/session-store.ts";
import type { Draft, Summary } from "../../ports/transcript.ts";
import { toEntry } from "./entries.ts";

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
