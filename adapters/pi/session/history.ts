import type { ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { activeAmong } from "../../../core/index.ts";
import type { History } from "../../../ports/host-profile.ts";
import { contentOf, toEntry } from "./entries.ts";

type SessionManager = ExtensionContext["sessionManager"];

/**
 * The entries that Pi has loaded. Nearly all of a long session is ordinary steps, and telling them by a look at Pi's
 * own objects is many times quicker than translating them.
 */
export function piHistory(manager: SessionManager): History {
  const stored = manager.getEntries();
  const leafId = manager.getLeafId();
  return {
    length: stored.length,
    at: (index) => stored[index] && toEntry(stored[index]),
    outline: (from, tools) => outline(stored, from, tools),
    active: () => activeAmong(stored, leafId),
  };
}

/**
 * A stretch of ordinary steps is kept from its last reply on. Replies need not be opened to see what they call: one that
 * calls a followed tool is the last of its stretch, since that tool's result ends it, or after a crash the next message.
 */
function outline(stored: readonly SessionEntry[], from: number, tools: ReadonlySet<string>): number[] {
  const indexes: number[] = [];

  function keep(start: number, lastReply: number, end: number): void {
    let lastText = lastReply;
    while (lastText >= start && !hasText(stored[lastText])) lastText--;
    if (lastText >= start && lastText < lastReply) indexes.push(lastText);
    for (let index = lastReply; index < end; index++) indexes.push(index);
  }

  let start = from;
  let lastReply = from;
  for (let index = from; index < stored.length; index++) {
    const entry = stored[index]!;
    // Pi loads whatever a file holds, so the message may be missing.
    const message = entry.type === "message" ? entry.message : undefined;
    if (message?.role === "toolResult" && !tools.has(message.toolName)) continue;
    if (entry.type === "context_edit" || entry.type === "compaction") continue;
    if (message?.role === "assistant" && message.stopReason === "toolUse") {
      lastReply = index;
    } else {
      keep(start, lastReply, index + 1);
      start = lastReply = index + 1;
    }
  }
  keep(start, lastReply, stored.length);
  return indexes;
}

function hasText(entry: SessionEntry | undefined): boolean {
  return (
    entry?.type === "message" && entry.message?.role === "assistant" && contentOf(entry.message.content).text !== ""
  );
}
