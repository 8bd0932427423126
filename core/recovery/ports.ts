import type { Clock } from "../../ports/clock.ts";
import type { Companion, Surroundings } from "../../ports/companion.ts";
import type { History, HostProfile } from "../../ports/host-profile.ts";
import type { LlmHost } from "../../ports/llm-host.ts";
import type { SessionArchive } from "../../ports/session-archive.ts";
import type { SessionStore } from "../../ports/session-store.ts";
import type { Entry } from "../../ports/transcript.ts";

/** What it takes to understand a session's entries. */
export interface Vocabulary {
  profile: HostProfile;
  companions: readonly Companion[];
}

/** The machine that a session ran on, where its work has left traces. */
export interface Machine extends Surroundings, Vocabulary {
  clock: Clock;
}

export interface RecoveryPorts extends Machine {
  session: SessionStore;
  host: LlmHost;
  archive: SessionArchive;
}

/** What the parts of recovery share while one session is open. */
export interface OpenSession {
  ports: RecoveryPorts;
  history(): History;
  /** What the session held when it was opened. Work started by later entries runs in this process. */
  atStart: History;
  closed: AbortSignal;
}

export function toolsOf(companions: readonly Companion[]): Set<string> {
  return new Set(companions.flatMap(({ tools }) => tools));
}

/** The tools that a reply calls, or the one that gave a result. */
export function toolsIn(entry: Entry | undefined): string[] {
  if (entry?.kind === "reply") return entry.calls.map(({ tool }) => tool);
  return entry?.kind === "result" ? [entry.tool] : [];
}
