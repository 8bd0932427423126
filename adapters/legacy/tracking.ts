// The tracking of pi-compaction-continue, with its settings files, variables and formats.
import { createHash } from "node:crypto";
import * as v from "valibot";
import { isObject, messageOf, readSettingsFile, validKeys } from "../../core/index.ts";
import type { Clock } from "../../ports/clock.ts";
import type { FileSystem } from "../../ports/file-system.ts";
import type { Places } from "../../ports/places.ts";
import type { SessionStore } from "../../ports/session-store.ts";
import { type TrackedEvent, type Tracker, TRACKING_OFF, type TrackingConfig } from "../../ports/tracker.ts";

const MOST_DIAGNOSTICS = 10;
const HASH_CHARS = 16;

const TRACKING_KEYS = v.strictObject({
  enabled: v.boolean(),
  appendSessionEntries: v.boolean(),
  log: v.boolean(),
  maxRecentEvents: v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(100)),
});

export interface TrackingPorts {
  session: SessionStore;
  clock: Clock;
  files: FileSystem;
  places: Places;
  /** Tells the user of a key or a file that was left out. */
  warn(text: string): void;
}

/** Reads the settings files once. Tracking is off unless one of them turns it on. */
export async function openTracking(ports: TrackingPorts): Promise<Tracker> {
  const { session, clock, files } = ports;
  const tracking = await readConfig(ports);
  for (const problem of tracking.diagnostics) ports.warn(problem);
  let recentEvents: TrackedEvent[] = [];

  return {
    state: async () => ({ tracking, recentEvents }),

    async track(kind, fields) {
      if (!tracking.enabled) return;
      const event = {
        version: 1,
        kind: `watchdog_${kind}`,
        timestamp: new Date(clock.now()).toISOString(),
        sessionId: session.id,
        repoRoot: session.cwd,
        ...fields,
      };
      recentEvents = [...recentEvents, event].slice(-tracking.maxRecentEvents);
      if (tracking.appendSessionEntries) session.record(`compaction-continue:watchdog-${kind}`, event);
      if (tracking.log) await files.appendText(tracking.logPath, `${JSON.stringify(withoutNote(event))}\n`);
    },
  };
}

/** A later file wins. A key may stand at the top level or under `tracking`. */
async function readConfig({ files, places, session }: TrackingPorts): Promise<TrackingConfig> {
  const named = places.env.PI_COMPACTION_CONTINUE_CONFIG;
  const usual = [`${places.agentDir}/compaction-continue.json`, `${session.cwd}/.pi/compaction-continue.json`];
  const config = { ...TRACKING_OFF, logPath: logPathOf(places, session.id) };
  const loadedPaths: string[] = [];
  const diagnostics: string[] = [];
  for (const path of named ? [named, ...usual] : usual) {
    const saved = await readSettingsFile(files, path).catch((error) => void diagnostics.push(messageOf(error)));
    if (!saved) continue;
    const { tracking, ...topLevel } = saved;
    const given = { ...topLevel, ...(isObject(tracking) ? tracking : {}) };
    const reject = (key: string, problem: string): void =>
      void diagnostics.push(`${path}: ignored ${key} (${problem})`);
    Object.assign(config, validKeys(TRACKING_KEYS, given, reject));
    loadedPaths.push(path);
  }
  return { ...config, loadedPaths, diagnostics: diagnostics.slice(0, MOST_DIAGNOSTICS) };
}

function logPathOf({ env, home }: Places, sessionId: string): string {
  const folder = env.PI_COMPACTION_CONTINUE_DIR || `${env.XDG_CACHE_HOME || `${home}/.cache`}/pi-compaction-continue`;
  return env.PI_COMPACTION_CONTINUE_LOG || `${folder}/${sessionId.replace(/[^\w.-]/g, "_")}.jsonl`;
}

/** The log lies outside the session, so it holds none of the model's words. */
function withoutNote({ note, ...event }: TrackedEvent): TrackedEvent {
  if (note === undefined) return event;
  const noteHash = createHash("sha256").update(note).digest("hex").slice(0, HASH_CHARS);
  return { ...event, noteLength: note.length, noteHash };
}
