import * as v from "valibot";
import type { Clock } from "../../ports/clock.ts";
import type { FileSystem } from "../../ports/file-system.ts";
import type { HostProfile } from "../../ports/host-profile.ts";
import type { SessionStore } from "../../ports/session-store.ts";
import { readSettingsFile, validKeys } from "../settings/file.ts";
import { TRACKING } from "../settings/schema.ts";
import { isObject, messageOf } from "../support/unknown.ts";

export interface TrackingPorts {
  session: SessionStore;
  clock: Clock;
  files: FileSystem;
  profile: HostProfile;
}

export interface TrackingConfig {
  enabled: boolean;
  appendSessionEntries: boolean;
  log: boolean;
  maxRecentEvents: number;
  loadedPaths: string[];
  diagnostics: string[];
  logPath: string;
}

export type TrackedEvent = Record<string, unknown>;

/** A local account of what the watchdog saw and did. Off unless a config file turns it on. */
export interface Tracking {
  config(): Promise<TrackingConfig>;
  recent(): TrackedEvent[];
  /** Rejects when the event cannot be saved. */
  track(kind: "candidate" | "nudge" | "skip" | "answer", fields: TrackedEvent & { note?: string }): Promise<void>;
}

export function createTracking(ports: TrackingPorts, warn: (text: string) => void): Tracking {
  const { session, clock, files } = ports;
  let recent: TrackedEvent[] = [];
  let loading: Promise<TrackingConfig> | undefined;
  const config = (): Promise<TrackingConfig> => (loading ??= loadConfig(ports, warn));

  return {
    config,
    recent: () => recent,

    async track(kind, fields) {
      const { enabled, appendSessionEntries, log, maxRecentEvents, logPath } = await config();
      if (!enabled) return;
      const event = {
        version: 1,
        kind: `watchdog_${kind}`,
        timestamp: new Date(clock.now()).toISOString(),
        sessionId: session.id,
        repoRoot: session.cwd,
        ...fields,
      };
      recent = [...recent, event].slice(-maxRecentEvents);
      if (appendSessionEntries) session.record(`compaction-continue:watchdog-${kind}`, event);
      if (log) await files.appendText(logPath, `${JSON.stringify(await withoutNote(event))}\n`);
    },
  };
}

async function loadConfig({ files, profile }: TrackingPorts, warn: (text: string) => void): Promise<TrackingConfig> {
  const { configs = [], log: logPath = "" } = profile.trackingFiles?.() ?? {};
  const config: TrackingConfig = { ...v.parse(TRACKING, {}), loadedPaths: [], diagnostics: [], logPath };
  for (const path of configs) {
    const saved = await readSettingsFile(files, path).catch((error) => void config.diagnostics.push(messageOf(error)));
    if (!saved) continue;
    const { tracking, ...topLevel } = saved;
    const given = { ...topLevel, ...(isObject(tracking) ? tracking : {}) };
    const reject = (key: string, problem: string): void =>
      void config.diagnostics.push(`${path}: ignored ${key} (${problem})`);
    Object.assign(config, validKeys(TRACKING, given, reject));
    config.loadedPaths.push(path);
  }
  config.diagnostics.splice(10);
  config.diagnostics.forEach(warn);
  return config;
}

/** The log lies outside the session, so it holds none of the model's words. */
async function withoutNote({ note, ...event }: TrackedEvent & { note?: string }): Promise<TrackedEvent> {
  if (note === undefined) return event;
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(note)));
  const noteHash = Array.from(digest.subarray(0, 8), (byte) => byte.toString(16).padStart(2, "0")).join("");
  return { ...event, noteLength: note.length, noteHash };
}
