import type { ExtensionAPI, ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import type { SessionStore } from "../../../ports/session-store.ts";
import type { Entry } from "../../../ports/transcript.ts";
import { toEntry } from "./entries.ts";

/** The entries that Pi has already loaded. Each is translated once, and a turn costs only what it added. */
export function piSession(
  manager: ExtensionContext["sessionManager"],
  appendEntry: ExtensionAPI["appendEntry"],
): SessionStore {
  const translated = new Map<SessionEntry, Entry>();
  let branch: Entry[] = [];

  function translate(stored: SessionEntry): Entry {
    let entry = translated.get(stored);
    if (!entry) translated.set(stored, (entry = toEntry(stored)));
    return entry;
  }

  return {
    id: manager.getSessionId(),
    cwd: manager.getCwd(),
    path: manager.getSessionFile(),

    branch() {
      const knownLeaf = branch.at(-1)?.id;
      const added: Entry[] = [];
      let stored = manager.getLeafEntry();
      for (
        ;
        stored && stored.id !== knownLeaf;
        stored = stored.parentId ? manager.getEntry(stored.parentId) : undefined
      ) {
        added.push(translate(stored));
      }
      if (!stored) branch = [];
      for (const entry of added.reverse()) branch.push(entry);
      return branch;
    },

    entries: () => manager.getEntries().map(translate),
    record: appendEntry,
  };
}
