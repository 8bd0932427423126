import type { ContextEvent } from "@earendil-works/pi-coding-agent";
import {
  imagesOf,
  isObject,
  NO_SIGNATURE,
  restrict,
  type Restrictions,
  restrictsAnything,
} from "../../../core/index.ts";
import type { Entry } from "../../../ports/transcript.ts";
import { editedContent } from "./drafts.ts";
import { toEntry } from "./entries.ts";

type ContextMessage = ContextEvent["messages"][number];
type Pairs = () => readonly { stored: Entry; copy?: ContextMessage }[];

/**
 * The messages of a request as the selected model takes them. It works on what the `context` handlers have left, so
 * that no text comes back which a redactor took out. `pairs` tells which entry each message stands for.
 */
export function restricted(messages: ContextMessage[], restrictions: Restrictions, pairs: Pairs): ContextMessage[] {
  if (!restrictsAnything(restrictions)) return messages;
  const ids = new Map(pairs().map(({ stored, copy }) => [copy, stored.id]));
  const context = messages.flatMap((copy) => {
    const entry = toEntry({ type: "message", message: copy, id: ids.get(copy) });
    const hasFailed = entry.kind === "reply" && (entry.stop === "error" || entry.stop === "aborted");
    return copy.role === "system" || hasFailed ? [] : [{ ...entry, copy }];
  });
  const before = new Map<ContextMessage, Entry>(context.map((entry) => [entry.copy, entry]));
  const after = new Map<ContextMessage, Entry>(restrict(context, restrictions).map((entry) => [entry.copy, entry]));
  return messages.flatMap((copy) => {
    const entry = after.get(copy);
    if (entry === before.get(copy) || entry?.kind === "reply") return [copy];
    if (!entry || !("text" in entry) || entry.text === null) return [];
    const edit = { kind: "edit", targetId: entry.id, text: entry.text, images: imagesOf(entry) } as const;
    return [{ ...copy, content: editedContent(copy, edit, entry.text) } as ContextMessage];
  });
}

/**
 * In OpenAI's Responses, Pi's id of a call ends in the id of an item, which is valid only beside the reasoning that led
 * to it. An edit cannot shorten the id in the call's result, so that is done here for calls whose reasoning is gone.
 */
export function withoutOrphanedItemIds(messages: ContextMessage[]): ContextMessage[] {
  const orphans = new Set<string>();
  for (const message of messages) {
    if (message.role !== "assistant") continue;
    for (const part of message.content)
      if (part.type === "toolCall" && part.thoughtSignature === NO_SIGNATURE) orphans.add(part.id);
  }
  if (orphans.size === 0) return messages;
  const shortened = (id: string): string => (orphans.has(id) ? (id.split("|")[0] ?? id) : id);
  return messages.map((message) => {
    if (message.role === "toolResult") return { ...message, toolCallId: shortened(message.toolCallId) };
    if (message.role !== "assistant") return message;
    const content = message.content.map((part) =>
      part.type === "toolCall" ? { ...part, id: shortened(part.id) } : part,
    );
    return { ...message, content };
  });
}

/**
 * Gives each call that has no thinking an empty one, in place. Pi drops empty thinking from messages, so this can only
 * be done in the body: DeepSeek's `reasoning_content` in Chat Completions, and the signature of Gemini's calls.
 */
export function addEmptyThinking(body: unknown): void {
  if (!isObject(body)) return;
  for (const message of objectsIn(body.messages)) if (message.tool_calls) message.reasoning_content ??= "";
  for (const { parts } of objectsIn(body.contents)) {
    const firstCall = objectsIn(parts).find((part) => part.functionCall);
    if (firstCall) firstCall.thoughtSignature ??= NO_SIGNATURE;
  }
}

function objectsIn(list: unknown): Record<string, unknown>[] {
  return Array.isArray(list) ? list.filter(isObject) : [];
}
