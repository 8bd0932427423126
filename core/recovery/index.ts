import type { Entry } from "../../ports/transcript.ts";
import { liveHolder } from "./holder.ts";
import type { History, OpenSession, RecoveryPorts } from "./ports.ts";
import type { Running } from "./running.ts";

export type { RecoveryPorts } from "./ports.ts";

export type StartReason = "startup" | "reload" | "new" | "resume" | "fork";

export interface RecoveryRequest {
  /** The path or the start of the id of another session. Default: this session. */
  target?: string;
  /** Saves the report and nothing more. */
  dry?: boolean;
}

export interface RecoveryOutcome {
  /** One line for the user. */
  summary: string;
  /** Absent when there was nothing to report. */
  reportPath?: string;
  /** The message to send in the user's role. What it covers counts as recovered once the model has answered it. */
  prompt?: string;
}

/** Recovery for one open session. Work that `close` cuts short resolves with nothing. */
export interface Recovery {
  /** Tells the user what an earlier run left undone, or which agents a reload has ended. Never starts a turn. */
  hint(reason: StartReason): Promise<void>;
  /** Saves a report unasked and gives its path, or undefined when none is due. Rejects when it cannot be saved. */
  checkpoint(cause: "limit" | "gave-up"): Promise<string | undefined>;
  /** One line for each agent or job that is still running. */
  openWork(): Promise<string[]>;
  /** For when a run has settled: tells the user when to recover a subagent that a limit has stopped. */
  idle(): Promise<void>;
  /** Saves a report and writes the recovery prompt. Rejects, with a message for the user, on a bad target. */
  recover(request?: RecoveryRequest): Promise<RecoveryOutcome | undefined>;
  /** Stops what is under way. No port is touched afterwards. */
  close(): void;
}

/** Tools that are over when they return. A session that has called no others has no agents or jobs to look for. */
const SELF_CONTAINED = /^(?:read|write|edit|bash|grep|find|ls|watchdog_answer|stamina_recall)$/;

/** Call it as the session opens: what the session holds at that moment belongs to earlier runs. */
export function createRecovery(ports: RecoveryPorts): Recovery {
  const closing = new AbortController();
  const history = (): History => ports.history?.() ?? historyOf(ports);
  const atStart = history();
  const open: OpenSession = { ports, history, boundary: atStart.length, closed: closing.signal };
  const isNew = !hasConversation(atStart);
  const { id, path } = ports.session;
  const holds = path !== undefined && ports.host.audience?.() !== "child" && !liveHolder(id, ports);
  const release = holds ? ports.hold?.(id, open.boundary) : undefined;
  let running: Promise<Running> | undefined;
  let checked: Entry | undefined;
  let delegates = false;

  /** The rules are loaded on first use, so that a launch does not pay for them. */
  async function use<T>(work: (loaded: Running) => Promise<T>): Promise<T | undefined> {
    try {
      running ??= import("./running.ts").then(({ runningRecovery }) => runningRecovery(open));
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
      delegates = entry?.kind === "reply" && entry.calls.some(({ tool }) => !SELF_CONTAINED.test(tool));
    }
    checked = branch.at(-1);
    return delegates;
  }

  return {
    hint: async (reason) => (isNew ? undefined : use((loaded) => loaded.hint(reason))),
    checkpoint: (cause) => use((loaded) => loaded.checkpoint(cause)),
    openWork: async () => (mayHaveThreads() && (await use((loaded) => loaded.openWork()))) || [],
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
