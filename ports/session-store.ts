import type { Entry } from "./transcript.ts";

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
