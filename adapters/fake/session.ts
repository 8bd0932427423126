import type { SessionStore } from "../../ports/session-store.ts";
import type { Draft, Entry } from "../../ports/transcript.ts";

export interface MemorySession extends SessionStore {
  /** Appends to the active branch, and returns the entries as placed. */
  append(...drafts: readonly Draft[]): Entry[];
  /** Makes an earlier entry the leaf, so that what follows is a new branch. Null starts a new root. */
  moveTo(id: string | null): void;
}

export interface MemorySessionOptions {
  id?: string;
  cwd?: string;
  path?: string;
  /** Entries saved earlier. The last is the leaf. */
  entries?: readonly Entry[];
  now?: () => number;
  /** Stores new entries elsewhere, before they join the session. If it throws, none of them joins. */
  save?: (entries: readonly Entry[]) => void;
}

/** A session kept in memory: for tests, and for a harness that has no store of its own. */
export function memorySession(options: MemorySessionOptions = {}): MemorySession {
  const { id = crypto.randomUUID(), cwd = process.cwd(), path, now = Date.now } = options;
  const entries = [...(options.entries ?? [])];
  let branch: Entry[] = [];

  const session: MemorySession = {
    id,
    cwd,
    path,
    branch: () => branch,
    entries: () => entries,
    record: (type, data) => void session.append({ kind: "record", type, data }),

    append(...drafts) {
      let parentId = branch.at(-1)?.id ?? null;
      const placed = drafts.map((draft, index) => {
        const entry: Entry = { ...draft, id: `e${entries.length + index + 1}`, parentId, at: now() };
        parentId = entry.id;
        return entry;
      });
      if (placed.length > 0) options.save?.(placed);
      for (const entry of placed) {
        entries.push(entry);
        branch.push(entry);
      }
      return placed;
    },

    moveTo(leafId) {
      branch = [];
      let wanted = leafId;
      for (const entry of entries.toReversed()) {
        if (entry.id !== wanted) continue;
        branch.push(entry);
        wanted = entry.parentId;
      }
      branch.reverse();
    },
  };
  session.moveTo(entries.at(-1)?.id ?? null);
  return session;
}
