import type { Draft, Entry } from "./transcript.ts";

/** The session that is running. Reads come from memory and happen on every turn, so they must be cheap. */
export interface SessionStore {
  readonly id: string;
  /** The folder that the agent works in. */
  readonly cwd: string;
  /** Where the session is saved, or will be. Undefined when it is kept in memory only. */
  readonly path: string | undefined;
  /** The active branch, oldest first. An entry is the same object on every call; the list is good until the next. */
  branch(): readonly Entry[];
  /** Every entry of every branch, in the order written. */
  entries(): readonly Entry[];
  /** Appends a record to the active branch. Throws when it cannot be saved. */
  record(type: string, data: unknown): void;
}

/** A store that other processes use too, such as a file or a database. */
export interface SharedStore {
  /** Returns what frees the lock, or undefined if someone has it. A process that dies must not keep it. */
  lock(): (() => void) | undefined;
  isLocked(): boolean;
  /** The entries that others have saved since this process last read or saved. */
  readNew(): readonly Entry[];
}

/** A session that a run of the library's can write to, as `memorySession` and `fileSession` make. */
export interface WritableSession extends SessionStore {
  /** Appends to the active branch, and returns the entries as placed. Throws when they cannot be saved. */
  append(...drafts: readonly Draft[]): Entry[];
  /** Makes an earlier entry the leaf, so that what follows is a new branch. Null starts a new root. */
  moveTo(id: string | null): void;
  /**
   * For a store that saves in the background: resolves once it has all that was appended, and rejects if it has failed.
   * Undefined when there is nothing to wait for.
   */
  saved?(): Promise<void> | undefined;
  /**
   * Keeps others from running on this session until the function returned is called, and takes in what they have saved
   * so far. Undefined if one of them has it.
   */
  hold?(): (() => void) | undefined;
  /** Whether a run has the session, in this process or another. Also takes in what that run has saved. */
  isHeld?(): boolean;
}
