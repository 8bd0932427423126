import { decisionIn } from "../../core/index.ts";
import type { SharedStore, WritableSession } from "../../ports/session-store.ts";
import type { Entry } from "../../ports/transcript.ts";

export type MemorySession = Required<WritableSession>;

export interface MemorySessionOptions {
  id?: string;
  cwd?: string;
  path?: string;
  /** Entries saved earlier. The last is the leaf. */
  entries?: readonly Entry[];
  now?: () => number;
  /**
   * Stores new entries elsewhere, all of them or none. If it throws, none of them joins the session. If it returns a
   * promise, it is not called again until that has settled, and a run waits for it before each call and before it ends.
   */
  save?: (entries: readonly Entry[]) => unknown;
  /** For a store that other processes run on too. */
  shared?: SharedStore;
}

/** A session kept in memory: for tests, and for a harness that has no store of its own, or saves it through `save`. */
export function memorySession(options: MemorySessionOptions = {}): MemorySession {
  const { id = crypto.randomUUID(), cwd = process.cwd(), path, now = Date.now, shared } = options;
  const entries = [...(options.entries ?? [])];
  const saver = saveInOrder((added) => options.save?.(added));
  // After an abort the chat may be loaded again before the outcome is saved, so that must not take the next run's id.
  const mayBeOvertaken = options.save !== undefined && !shared;
  let branch: Entry[] = [];

  function catchUp(): void {
    const added = shared?.readNew() ?? [];
    for (const entry of added) entries.push(entry);
    if (added.length > 0) session.moveTo(entries.at(-1)?.id ?? null);
  }

  const session: MemorySession = {
    id,
    cwd,
    path,
    branch: () => branch,
    entries: () => entries,
    record: (type, data) => void session.append({ kind: "record", type, data }),
    saved: saver.saved,

    append(...drafts) {
      let parentId = branch.at(-1)?.id ?? null;
      const placed = drafts.map((draft, index) => {
        const entry: Entry = { ...draft, id: `e${entries.length + index + 1}`, parentId, at: now() };
        if (mayBeOvertaken && isStop(entry)) entry.id += "-stop";
        parentId = entry.id;
        return entry;
      });
      if (placed.length > 0) saver.add(placed);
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

    hold() {
      const unlock = shared ? shared.lock() : () => {};
      if (!unlock) return undefined;
      try {
        catchUp();
      } catch (error) {
        unlock();
        throw error;
      }
      saver.retry();
      return unlock;
    },

    isHeld() {
      // In this order, a run that ends in between is seen with its outcome, and never as one that crashed.
      const isLocked = shared?.isLocked() ?? false;
      catchUp();
      return isLocked;
    },
  };
  const isOvertaken = (entry: Entry): boolean =>
    isStop(entry) && entries.some((other) => other !== entry && other.parentId === entry.parentId);
  session.moveTo(entries.findLast((entry) => !isOvertaken(entry))?.id ?? null);
  return session;
}

const isStop = (entry: Entry): boolean => decisionIn(entry)?.outcome === "stopped";

/** After a failure nothing more is saved, so that the store has no gap, until `retry` starts again with what it lacks. */
function saveInOrder(save: (entries: readonly Entry[]) => unknown) {
  let unsaved: Entry[] = [];
  let saving: Promise<void> | undefined;
  let hasFailed = false;

  async function saveAll(begun?: unknown): Promise<void> {
    for (let pending = begun; unsaved.length > 0; pending = undefined) {
      const count = unsaved.length;
      await (pending ?? save([...unsaved]));
      unsaved = unsaved.slice(count);
    }
    saving = undefined;
  }

  function start(begun?: unknown): void {
    hasFailed = false;
    saving = saveAll(begun);
    // Whoever asks `saved` gets the error.
    saving.catch(() => (hasFailed = true));
  }

  return {
    saved: (): Promise<void> | undefined => saving,
    retry: (): void => (hasFailed ? start() : undefined),

    add(entries: readonly Entry[]): void {
      if (saving) return void unsaved.push(...entries);
      const result = save(entries);
      if (!isThenable(result)) return;
      unsaved = [...entries];
      start(result);
    },
  };
}

/** A query builder, such as Knex's or Prisma's, is awaited like a promise without being one. */
function isThenable(value: unknown): boolean {
  return typeof (value as PromiseLike<unknown> | undefined)?.then === "function";
}
