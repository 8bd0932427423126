import type { Entry, ToolCall, ToolResult } from "../../ports/transcript.ts";
import { type Message, messagesOf } from "../context.ts";
import { isObject } from "../unknown.ts";
import { CLIPPED } from "../own-names.ts";

/**
 * Every message of a branch that the model was meant to see, before our clips and whatever the compactions.
 * What the user kept private, and what others have hidden or replaced, stays so.
 */
export function historyOf(branch: readonly Entry[]): Message[] {
  const announced = new Set<unknown>();
  const ours = new Set<Entry>();
  for (const entry of branch) {
    if (entry.kind === "record" && entry.type === CLIPPED && isObject(entry.data) && Array.isArray(entry.data.ids)) {
      for (const id of entry.data.ids) announced.add(id);
    }
    if (entry.kind === "edit" && announced.delete(entry.targetId)) ours.add(entry);
  }
  return messagesOf(branch, (edit) => !ours.has(edit));
}

/** Each result with the call that it answers. Some providers reuse call ids, so the latest call counts. */
export function callsByResult(history: readonly Message[]): Map<ToolResult, ToolCall> {
  const latest = new Map<string, ToolCall>();
  const calls = new Map<ToolResult, ToolCall>();
  for (const message of history) {
    if (message.kind === "reply") for (const call of message.calls) latest.set(call.id, call);
    const call = message.kind === "result" && latest.get(message.callId);
    if (call) calls.set(message, call);
  }
  return calls;
}

/** A message's text, with the calls or the command that belong to it. `part` may shorten each piece. */
export function fullText(message: Message, part: (text: string) => string = (text) => text): string {
  if (message.kind === "shell") return `$ ${part(message.command)}\n${part(message.text)}`;
  if (message.kind !== "reply") return part(message.text);
  const calls = message.calls.map((call) => `${call.tool} ${part(JSON.stringify(call.args))}`);
  return [part(message.text), ...calls].filter(Boolean).join("\n");
}

/** Who a message is from, in a word. */
export function senderOf(message: Message, isUsers: (entry: Entry) => boolean): string {
  if (message.kind === "reply") return "assistant";
  if (message.kind === "result") return message.isError ? "failed-tool" : "tool";
  if (message.kind === "shell") return "user-shell";
  return isUsers(message) ? "user" : "software";
}

export function commandOf({ args }: ToolCall): string | undefined {
  return typeof args.command === "string" ? args.command : undefined;
}

export function pathOf({ args }: ToolCall): string | undefined {
  const path = args.path ?? args.file_path;
  return typeof path === "string" ? path : undefined;
}
