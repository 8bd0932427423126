/** How tracking is set up, and what was wrong in the files that say so. */
export interface TrackingConfig {
  enabled: boolean;
  appendSessionEntries: boolean;
  log: boolean;
  maxRecentEvents: number;
  loadedPaths: string[];
  diagnostics: string[];
  logPath: string;
}

export type TrackedEvent = Record<string, unknown> & { /** The model's own words. */ note?: string };

/** Keeps a local account of what the watchdog saw and did, for a user who has asked for one. */
export interface Tracker {
  /** Does nothing while tracking is off. Rejects when the event cannot be saved. */
  track(kind: "candidate" | "nudge" | "skip" | "answer", fields: TrackedEvent): Promise<void>;
  /** The latest events come last. Never rejects. */
  state(): Promise<{ tracking: TrackingConfig; recentEvents: TrackedEvent[] }>;
}

/** What holds where no file says otherwise, and on a host that has no tracker. */
export const TRACKING_OFF: Readonly<TrackingConfig> = {
  enabled: false,
  appendSessionEntries: true,
  log: true,
  maxRecentEvents: 20,
  loadedPaths: [],
  diagnostics: [],
  logPath: "",
};
