import type { History } from "../../ports/host-profile.ts";
import { onFirstUse } from "../support/on-first-use.ts";
import type { Recovery, StartReason } from "./api.ts";
import { endsFinished, hasConversation, usesAnyOf } from "./glance.ts";
import { liveHolder } from "./holder.ts";
import type { OpenSession, RecoveryPorts } from "./ports.ts";
import type { Running } from "./open/running.ts";
import { toolsOf } from "./tools.ts";

export type { RecoveryPorts } from "./ports.ts";
export type * from "./api.ts";

const rules = onFirstUse(() => import("./open/running.ts"));

/** Call it as the session opens: what the session holds at that moment belongs to earlier runs. */
export function createRecovery(ports: RecoveryPorts): Recovery {
  const closing = new AbortController();
  const history = (): History => ports.profile.history?.() ?? historyOf(ports);
  const atStart = history();
  const open: OpenSession = { ports, history, atStart, closed: closing.signal };
  const { id, path } = ports.session;
  const holds = path !== undefined && ports.host.audience?.() !== "child" && !liveHolder(id, ports);
  const release = holds ? ports.profile.holders?.hold(id, atStart.length) : undefined;
  let running: Promise<Running> | undefined;
  let searchedTo = 0;
  let usesCompanions = false;

  /** The rules are loaded on first use, so that a launch does not pay for them. */
  async function use<T>(work: (loaded: Running) => Promise<T>): Promise<T | undefined> {
    if (closing.signal.aborted) return undefined;
    try {
      running ??= rules().then(({ runningRecovery }) => runningRecovery(open));
      return await work(await running);
    } catch (error) {
      if (closing.signal.aborted) return undefined;
      throw error;
    }
  }

  /** A session that has called no companion's tool has no threads, and needs no rules to say so. */
  function searchForThreads(now: History): boolean {
    usesCompanions ||= usesAnyOf(toolsOf(ports.companions), now, searchedTo);
    searchedTo = now.length;
    return usesCompanions;
  }

  /** For the questions that only a session with threads can answer. */
  async function ifThreads<T>(work: (loaded: Running) => Promise<T>): Promise<T | undefined> {
    if (closing.signal.aborted) return undefined;
    return usesCompanions || searchForThreads(history()) ? use(work) : undefined;
  }

  async function hint(reason: StartReason): Promise<void> {
    if (closing.signal.aborted || !hasConversation(atStart)) return;
    const isSettled = endsFinished(atStart) && !ports.profile.spawnedBy?.() && !searchForThreads(atStart);
    if (!isSettled) await use((loaded) => loaded.hint(reason));
  }

  return {
    hint,
    checkpoint: (cause) => use((loaded) => loaded.checkpoint(cause)),
    openWork: async () => (await ifThreads((loaded) => loaded.openWork())) ?? [],
    pendingWork: async () => (await ifThreads((loaded) => loaded.pendingWork())) ?? [],
    limitedThreads: () => ifThreads((loaded) => loaded.limitedThreads()),
    idle: () => ifThreads((loaded) => loaded.idle()),
    recover: (request = {}) => use((loaded) => loaded.recover(request)),
    close() {
      release?.();
      closing.abort();
    },
  };
}

function historyOf({ session }: RecoveryPorts): History {
  const entries = session.entries();
  const { length } = entries;
  return {
    length,
    at: (index) => entries[index],
    outline: (from) => Array.from({ length: length - from }, (_, offset) => from + offset),
    active() {
      const onBranch = new Set(session.branch().map(({ id }) => id));
      return Uint8Array.from(entries.slice(0, length), ({ id }) => Number(onBranch.has(id)));
    },
  };
}
