import type { Entry, EntryOf, Summary, ToolCall } from "../../../ports/transcript.ts";
import { type Message, messagesOf } from "../../session/context.ts";
import { isObject } from "../../support/unknown.ts";
import { CLIPPED } from "../../session/own-names.ts";

export const AUTHOR = "pi-stamina";

export function isOurs(summary: Summary): boolean {
  return isObject(summary.details) && summary.details.by === AUTHOR;
}

/**
 * Every message of a branch that the model was meant to see, before our clips and whatever the compactions.
 * What the user kept private, and what others have hidden or replaced, stays so.
 */
export function historyOf(branch: readonly Entry[]): Message[] {
  const announced = new Set<unknown>();
  const ours = new Set<Entry>();
  for (const entry of branch) {
    for (const id of clippedBy(entry)) announced.add(id);
    if (entry.kind === "edit" && announced.delete(entry.targetId)) ours.add(entry);
  }
  return messagesOf(branch, (edit) => !ours.has(edit));
}

/** The ids of the messages whose edits this entry announces as ours. */
export function clippedBy(entry: Entry): unknown[] {
  const ids = entry.kind === "record" && entry.type === CLIPPED && isObject(entry.data) && entry.data.ids;
  return Array.isArray(ids) ? ids : [];
}

/** Each result with the call that it answers. Some providers reuse call ids, so the latest call counts. */
export function callsByResult(history: readonly Message[]): Map<EntryOf<"result">, ToolCall> {
  const latest = new Map<string, ToolCall>();
  const calls = new Map<EntryOf<"result">, ToolCall>();
  for (const message of history) {
    if (message.kind === "reply") for (const call of message.calls) latest.set(call.id, call);
    const call = message.kind === "result" && latest.get(message.callId);
    if (call) calls.set(message, call);
  }
  return calls;
}

/** A message's text, with the calls or the command that belong to it. */
export function fullText(message: Message): string {
  if (message.kind === "shell") return `$ ${message.command}\n${message.text}`;
  if (message.kind !== "reply") return message.text;
  const calls = message.calls.map((call) => `${call.tool} ${JSON.stringify(call.args)}`);
  return [message.text, ...calls].filter(Boolean).join("\n");
}

/** Who a message is from, in a word. */
export function senderOf(message: Message, isUsers: (entry: Entry) => boolean): string {
  if (message.kind === "reply") return "assistant";
  if (message.kind === "result") return message.isError ? "failed-tool" : "tool";
  if (message.kind === "shell") return "user-shell";
  return isUsers(message) ? "user" : "software";
}
