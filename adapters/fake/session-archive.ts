import type { SavedSession, SessionArchive, SessionVisitor } from "../../ports/session-archive.ts";
import type { Entry } from "../../ports/transcript.ts";

export interface ArchivedSession extends SavedSession {
  entries: readonly Entry[];
  malformedLines?: number;
}

export interface MemoryArchive extends SessionArchive {
  /** Adds a session, or replaces the one at its path. It becomes the newest. */
  save(session: ArchivedSession): void;
}

/** Saved sessions in a map, given oldest first. Like a real archive, it holds back the results that nobody reads. */
export function memoryArchive(initial: readonly ArchivedSession[] = []): MemoryArchive {
  const sessions = new Map(initial.map((session) => [session.path, session]));

  function sessionAt(path: string): ArchivedSession {
    const session = sessions.get(path);
    if (!session) throw new Error(`${path} does not exist`);
    return session;
  }

  return {
    save(session) {
      sessions.delete(session.path);
      sessions.set(session.path, session);
    },

    list: async () => [...sessions.keys()].map((path, modifiedAt) => ({ path, modifiedAt })).reverse(),

    async describe(path) {
      const { id, cwd, spawnedBy } = sessionAt(path);
      return { path, id, cwd, spawnedBy };
    },

    async read(path, visitor, signal) {
      const { entries, malformedLines = 0 } = sessionAt(path);
      signal?.throwIfAborted();
      for (const entry of entries) visit(entry, visitor);
      return { malformedLines };
    },

    async follow(path, visitor, start) {
      const isStart = (entry: Entry) => entry.kind === "record" && entry.type === start?.type && start.accepts(entry);
      let read = Math.max(0, sessionAt(path).entries.findLastIndex(isStart));
      return async () => {
        const added = sessionAt(path).entries.slice(read);
        read += added.length;
        for (const entry of added) visit(entry, visitor);
      };
    },
  };
}

function visit(entry: Entry, visitor: SessionVisitor): void {
  const isUnread = entry.kind === "result" && !entry.isError && !visitor.readsResultsOf(entry.tool);
  visitor.onEntry(
    isUnread && !visitor.mayNeedAnyText ? { ...entry, text: "", images: undefined, details: undefined } : entry,
  );
}
