import { getCurrentSystemMessage, type Message as PiMessage } from "@earendil-works/pi-ai";
import type { ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { edited, type Message } from "../../../core/session/context.ts";
import type { Filters } from "../../../core/handoff/missed.ts";
import { contentOf } from "../session/entries.ts";

type Manager = Pick<ExtensionContext["sessionManager"], "getEntry" | "getLeafEntry">;

/**
 * The session's messages as this request has them. `context` handlers clip, redact, drop and add messages for one
 * request, and Pi may block images; none of that is in the session. Pi's messages have no ids, so they are matched to
 * entries by role and time.
 */
export function viewOf(request: readonly PiMessage[], manager: Manager): Filters["view"] {
  return (messages) => {
    const unclaimed = new Map<string, PiMessage[]>();
    let unread = request.length;

    /** Reads the request from its end, and only as far as it must. */
    function claim(key: string, text: string): PiMessage | undefined {
      while (unread > 0 && (!unclaimed.get(key)?.length || keyOf(request[unread - 1]!) === key)) {
        const next = request[--unread]!;
        unclaimed.set(keyOf(next), [...(unclaimed.get(keyOf(next)) ?? []), next]);
      }
      const alike = unclaimed.get(key) ?? [];
      const sameAt = alike.length > 1 ? alike.findIndex((one) => contentOf(one.content).text === text) : 0;
      return alike.splice(Math.max(0, sameAt), 1)[0];
    }

    const shown = messages.toReversed().flatMap((message): Message[] => {
      // A summary stands at the far end of the request, so it is looked for from the front.
      const key = entryKey(manager.getEntry(message.id));
      const sent = message.kind === "summary" ? request.find((one) => keyOf(one) === key) : claim(key, message.text);
      if (!sent) return [];
      const { text, images } = contentOf(sent.content);
      // Pi's text for a shell run names the command.
      return [message.kind === "shell" ? { ...message, command: "", text } : edited(message, text, { images })];
    });
    return [...shown.reverse(), ...added(request, manager)];
  };
}

/** What an outside agent can use of the system prompt: not Pi's own account of itself and its tools. */
export function instructionsIn(request: readonly PiMessage[]): string {
  const system = getCurrentSystemMessage(request);
  const { preamble, tools, addendum, project_context } = system?.sections ?? {};
  // Pi lists its tools only under its own preamble. Any other is the user's, or a subagent's.
  return [contentOf(system?.content).text, tools ? "" : preamble, addendum, project_context]
    .filter(Boolean)
    .join("\n\n");
}

/** Messages after the last reply that are in no entry: a handler put them there. */
function added(request: readonly PiMessage[], manager: Manager): Message[] {
  const lastReplyAt = request.findLastIndex((message) => message.role === "assistant");
  const lastReply = request[lastReplyAt];
  const stored = new Set<string>();
  for (
    let entry = manager.getLeafEntry();
    entry;
    entry = entry.parentId ? manager.getEntry(entry.parentId) : undefined
  ) {
    if (lastReply && entryKey(entry) === keyOf(lastReply)) break;
    stored.add(entryKey(entry));
  }
  return request
    .slice(lastReplyAt + 1)
    .filter((message) => message.role === "user" && !stored.has(keyOf(message)))
    .map(({ content, timestamp: at }) => ({
      kind: "note",
      type: "added",
      id: "",
      parentId: null,
      at,
      ...contentOf(content),
    }));
}

function keyOf(message: { role: string; timestamp: number; toolCallId?: string }): string {
  const role = message.role === "bashExecution" || message.role === "custom" ? "user" : message.role;
  return `${role} ${message.toolCallId ?? message.timestamp}`;
}

function entryKey(entry: SessionEntry | undefined): string {
  if (entry?.type === "message") return keyOf(entry.message);
  const isShown = entry?.type === "custom_message" || entry?.type === "compaction" || entry?.type === "branch_summary";
  return isShown ? keyOf({ role: "user", timestamp: Date.parse(entry.timestamp) }) : "";
}
