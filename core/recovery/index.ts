import type { History } from "../../ports/host-profile.ts";
import { onFirstUse } from "../on-first-use.ts";
import type { Recovery } from "./api.ts";
import { liveHolder } from "./holder.ts";
import type { OpenSession, RecoveryPorts } from "./ports.ts";
import type { Running } from "./open/running.ts";
import { toolsIn, toolsOf } from "./tools.ts";

export type { RecoveryPorts } from "./ports.ts";
export type * from "./api.ts";

const rules = onFirstUse(() => import("./open/running.ts"));

/** Call it as the session opens: what the session holds at that moment belongs to earlier runs. */
export function createRecovery(ports: RecoveryPorts): Recovery {
  const closing = new AbortController();
  const history = (): History => ports.profile.history?.() ?? historyOf(ports);
  const atStart = history();
  const open: OpenSession = { ports, history, boundary: atStart.length, closed: closing.signal };
  const isNew = !hasConversation(atStart);
  const { id, path } = ports.session;
  const holds = path !== undefined && ports.host.audience?.() !== "child" && !liveHolder(id, ports);
  const release = holds ? ports.profile.holders?.hold(id, open.boundary) : undefined;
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
  function mayHaveThreads(): boolean {
    if (closing.signal.aborted) return false;
    if (usesCompanions) return true;
    const now = history();
    const tools = toolsOf(ports.companions);
    usesCompanions = now
      .outline(searchedTo, tools)
      .some((index) => toolsIn(now.at(index)).some((tool) => tools.has(tool)));
    searchedTo = now.length;
    return usesCompanions;
  }

  return {
    hint: async (reason) => (isNew ? undefined : use((loaded) => loaded.hint(reason))),
    checkpoint: (cause) => use((loaded) => loaded.checkpoint(cause)),
    openWork: async () => (mayHaveThreads() && (await use((loaded) => loaded.openWork()))) || [],
    pendingWork: async () => (mayHaveThreads() && (await use((loaded) => loaded.pendingWork()))) || [],
    limitedThreads: async () => (mayHaveThreads() ? use((loaded) => loaded.limitedThreads()) : undefined),
    idle: async () => (mayHaveThreads() ? use((loaded) => loaded.idle()) : undefined),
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
      return Uint8Array.from(entries, ({ id }) => Number(onBranch.has(id)));
    },
  };
}

function hasConversation(history: History): boolean {
  for (let index = 0; index < history.length; index++) {
    const kind = history.at(index)?.kind;
    if (kind !== "other" && kind !== "record") return true;
  }
  return false;
}
