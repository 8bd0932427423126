import type { Entry } from "./transcript.ts";

export interface SessionFile {
  path: string;
  /** Epoch ms. */
  modifiedAt: number;
}

export interface SavedSession {
  /** Absolute, with links resolved, so that two names for one session compare equal. */
  path: string;
  id: string;
  /** The folder that the agent worked in. */
  cwd: string;
  /** For a subagent's session, the path of the session that started it. */
  spawnedBy?: string;
}

export interface SessionVisitor {
  /** The successful results of other tools may come without text, images and details, which saves reading them. */
  readsResultsOf(tool: string): boolean;
  /** Those other results keep their text and images after all, but the text may be read only when it is looked at. */
  mayNeedAnyText?: boolean;
  onEntry(entry: Entry): void;
}

/** The last record of this type that `accepts` takes. */
export interface StartingRecord {
  type: string;
  accepts(record: Entry): boolean;
}

/** Saved sessions. Nothing here changes one. A path may be relative to the working folder, or start with `~`. */
export interface SessionArchive {
  /** What may be sessions, newest first; `describe` tells. With `cwd`, it may leave out those of other folders. */
  list(cwd?: string): Promise<SessionFile[]>;
  /** Rejects, naming the path, when it is missing or is no session. Quick whatever the size. */
  describe(path: string): Promise<SavedSession>;
  /** Hands over every entry in the order written, and keeps none. Rejects as `describe` does, or when aborted. */
  read(path: string, visitor: SessionVisitor, signal?: AbortSignal): Promise<{ malformedLines: number }>;
  /**
   * For a session that is still being written. Each call of the function returned hands over the entries that are
   * whole and that no earlier call has, and reads nothing else. They begin at `start`, or with the first entry if there
   * is no such record. Absent where sessions are not written by other processes.
   */
  follow?(path: string, visitor: SessionVisitor, start?: StartingRecord): Promise<() => Promise<void>>;
}
