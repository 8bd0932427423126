import type { Clock } from "../../ports/clock.ts";
import type { FileSystem } from "../../ports/file-system.ts";
import type { LlmHost } from "../../ports/llm-host.ts";
import type { Places } from "../../ports/places.ts";
import type { ProcessRunner } from "../../ports/process-runner.ts";
import type { SessionArchive } from "../../ports/session-archive.ts";
import type { SessionStore } from "../../ports/session-store.ts";
import type { Entry } from "../../ports/transcript.ts";

/** The machine that a session ran on, where its work has left traces. */
export interface Machine {
  clock: Clock;
  files: FileSystem;
  processes: ProcessRunner;
  places: Places;
}

/** Every entry of the running session, in the order written. */
export interface History {
  length: number;
  /** With `readsResultsOf`, the successful results of other tools may come without their content. */
  at(index: number, readsResultsOf?: (tool: string) => boolean): Entry | undefined;
  /** The end of the active branch. */
  leafId: string | null;
}

/** A process that opened a session. */
export interface Holder {
  pid: number;
  /** How many entries there were then. */
  boundary: number;
  /** Epoch ms. */
  since: number;
}

/** What only some hosts can tell or do. */
export interface HostKnowledge {
  /** Lets a long session be read in slices, where `session.entries()` would translate all of it at once. */
  history?(): History;
  /** When the session is a subagent's, the path of the session that started it. */
  spawnedBy?(): string | undefined;
  /** pi-jobs' snapshots of the jobs that it still holds in this process. */
  heldJobs?(): readonly unknown[];
  /** Tells other processes that this one has the session open, until the function returned is called. Never throws. */
  hold?(sessionId: string, boundary: number): () => void;
  /** The other process that said so, which may have died since. Never throws. */
  holderOf?: (sessionId: string) => Holder | undefined;
  /** Puts a note before the model and the user, without starting a turn. */
  tellModel?(type: string, text: string): void;
}

export interface RecoveryPorts extends Machine, HostKnowledge {
  session: SessionStore;
  host: LlmHost;
  archive: SessionArchive;
}

/** What the parts of recovery share while one session is open. */
export interface OpenSession {
  ports: RecoveryPorts;
  history(): History;
  /** How many entries there were when the session was opened. Work started by later ones runs in this process. */
  boundary: number;
  closed: AbortSignal;
}
