import type { ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import type { History } from "../../ports/host-profile.ts";
import { toEntry } from "./entries.ts";

type SessionManager = ExtensionContext["sessionManager"];

/** What an entry is to a reader that follows certain tools. A "step" is a good reply that calls none of them. */
type Role = "notable" | "step" | "step with text" | "other";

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
    active: () => activeAmong(stored, leafId, manager),
  };
}

function outline(stored: readonly SessionEntry[], from: number, tools: ReadonlySet<string>): number[] {
  const indexes: number[] = [];
  let lastText = -1;
  // The last step of the stretch that is being passed, or the start of a stretch that has none so far.
  let keptFrom = from;
  for (let index = from; index <= stored.length; index++) {
    const entry = stored[index];
    const role = entry ? roleOf(entry, tools) : "notable";
    if (role === "step with text") lastText = index;
    if (role === "step" || role === "step with text") keptFrom = index;
    if (role !== "notable") continue;
    if (lastText >= 0 && lastText < keptFrom) indexes.push(lastText);
    for (; keptFrom <= index && keptFrom < stored.length; keptFrom++) indexes.push(keptFrom);
    lastText = -1;
  }
  return indexes;
}

/** Pi loads whatever a file holds, so a message or its parts may be missing. */
function roleOf(entry: SessionEntry, tools: ReadonlySet<string>): Role {
  if (entry.type === "context_edit" || entry.type === "compaction") return "other";
  if (entry.type !== "message") return "notable";
  const { message } = entry;
  if (message?.role === "toolResult") return tools.has(message.toolName) ? "notable" : "other";
  if (message?.role !== "assistant" || message.stopReason !== "toolUse" || !Array.isArray(message.content))
    return "notable";
  let role: Role = "step";
  for (const part of message.content) {
    if (part?.type === "toolCall" && tools.has(part.name)) return "notable";
    if (part?.type === "text" && part.text) role = "step with text";
  }
  return role;
}

function activeAmong(stored: readonly SessionEntry[], leafId: string | null, manager: SessionManager): Uint8Array {
  const active = new Uint8Array(stored.length);
  let wanted = leafId;
  for (let index = stored.length - 1; index >= 0 && wanted !== null; index--) {
    const entry = stored[index]!;
    // A parent that was lost to a bad line does not make all that came before it an abandoned branch.
    if (entry.id !== wanted && manager.getEntry(wanted)) continue;
    active[index] = 1;
    wanted = entry.parentId;
  }
  return active;
}
