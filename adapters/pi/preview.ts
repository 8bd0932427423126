import type { ContextEvent, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { keepEnds, tagged } from "../../core/text/quoting.ts";
import type { Draft } from "../../ports/transcript.ts";
import { editedContent } from "./drafts.ts";
import { contentOf } from "./entries.ts";

type PiMessage = ContextEvent["messages"][number];

interface Source {
  id: string;
  text: string;
  /** The summary stands for it. */
  isCovered: boolean;
}

/**
 * The messages of a request as they will be once `drafts` are in the session. Pi takes no entries just before a
 * request, so that request is changed on its way out.
 *
 * Our drafts were made from the stored text. Where an earlier extension has changed a message for this request, as a
 * redactor does, they would undo that, so they are remade from its copies.
 */
export function preview(messages: readonly PiMessage[], drafts: readonly Draft[], ctx: ExtensionContext): PiMessage[] {
  const summary = drafts.findLast((draft) => draft.kind === "summary");
  const clips = new Map(drafts.flatMap((draft) => (draft.kind === "edit" ? [[draft.targetId, draft] as const] : [])));
  const sources = sourcesByKey(ctx, summary?.firstKeptId);
  const covered: PiMessage[] = [];
  const kept: PiMessage[] = [];
  let wasChanged = false;

  for (const message of messages) {
    const source = sources.get(keyOf(message))?.shift();
    const clip = source && clips.get(source.id);
    const isAsStored = textOf(message) === source?.text;
    if (source?.isCovered) {
      covered.push(message);
      wasChanged ||= !isAsStored;
    } else if (clip) {
      if (clip.text === null) continue;
      const text = isAsStored ? clip.text : keepEnds(textOf(message), clip.text.length);
      kept.push({ ...message, content: editedContent(message, clip, text) } as PiMessage);
    } else kept.push(message);
  }
  if (!summary) return kept;

  wasChanged ||= [...sources.values()].flat().some(({ isCovered, text }) => isCovered && text);
  const text = wasChanged ? excerptOf(covered, summary.text.length) : summary.text;
  return [{ role: "compactionSummary", summary: text, tokensBefore: 0, timestamp: Date.now() }, ...kept];
}

/** The event holds copies of the messages without the ids of their entries, so they are matched by `keyOf`, in order. */
function sourcesByKey(ctx: ExtensionContext, firstKeptId: string | null | undefined): Map<string, Source[]> {
  const sources = new Map<string, Source[]>();
  let isCovered = firstKeptId !== undefined;
  for (const { sourceEntry, messages } of ctx.sessionManager.buildSessionProjection().entries) {
    isCovered &&= sourceEntry.id !== firstKeptId;
    for (const message of messages.filter(({ role }) => role !== "system")) {
      const alike = sources.get(keyOf(message)) ?? [];
      alike.push({ id: sourceEntry.id, text: textOf(message), isCovered });
      sources.set(keyOf(message), alike);
    }
  }
  return sources;
}

/** Stands in for the summary, for this one request. */
function excerptOf(messages: readonly PiMessage[], chars: number): string {
  const isRequest = ({ role }: PiMessage): boolean => role === "user" || role === "compactionSummary";
  const part = (name: string, some: PiMessage[]): string =>
    tagged("carried", keepEnds(some.map(textOf).join("\n\n"), Math.floor(chars / 2)), `part="${name}"`);
  return `${part("earlier-requests", messages.filter(isRequest))}\n${part(
    "earlier-work",
    messages.filter((message) => !isRequest(message)),
  )}`;
}

function keyOf(message: PiMessage): string {
  return `${message.role} ${message.timestamp} ${message.role === "toolResult" ? message.toolCallId : ""}`;
}

function textOf(message: PiMessage): string {
  if (message.role === "bashExecution")
    return message.excludeFromContext ? "" : `${message.command}\n${message.output}`;
  return "summary" in message ? message.summary : contentOf(message.content).text;
}
