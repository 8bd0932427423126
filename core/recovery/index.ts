import type { History } from "../../ports/host-profile.ts";
import type { Entry } from "../../ports/transcript.ts";
import { onFirstUse } from "../on-first-use.ts";
import type { Recovery } from "./api.ts";
import { liveHolder } from "./holder.ts";
import type { OpenSession, RecoveryPorts } from "./ports.ts";
import type { Running } from "./open/running.ts";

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
  const companionTools = new Set(ports.companions.flatMap(({ tools }) => tools));
  let running: Promise<Running> | undefined;
  let checked: Entry | undefined;
  let delegates = false;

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

  function mayHaveThreads(): boolean {
    if (closing.signal.aborted) return false;
    const branch = ports.session.branch();
    for (let at = branch.length - 1; at >= 0 && !delegates && branch[at] !== checked; at--) {
      const entry = branch[at];
      delegates = entry?.kind === "reply" && entry.calls.some(({ tool }) => companionTools.has(tool));
    }
    checked = branch.at(-1);
    return delegates;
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
  return { length: entries.length, at: (index) => entries[index], leafId: session.branch().at(-1)?.id ?? null };
}

function hasConversation(history: History): boolean {
  for (let index = 0; index < history.length; index++) {
    const kind = history.at(index)?.kind;
    if (kind !== "other" && kind !== "record") return true;
  }
  return false;
}
