import * as v from "valibot";
import { Spending } from "../journal/launch.ts";

/*
 * A live run has a channel: a private folder that the supervisor, the host, `say` and `stop` all reach. Files serve
 * better than a socket here, as a message must outlast a host that is killed, and the start of the next one.
 */
/** A line of JSON for each change of the status, of which the last counts. The host touches it every second. */
export const STATUS_FILE = "status.jsonl";
/** The user wants the run to end after the step in hand, or at once. */
export const STOP_FILE = "stop";
export const STOP_NOW_FILE = "stop-now";
export const STOPPED_BY_COMMAND = "you stopped it with pi-stamina stop";

/** Each message of the user's is a file, which goes once the session holds it. The names sort oldest first. */
export function messageFile(at: number, unique: string): string {
  return `say-${String(at).padStart(16, "0")}-${unique}.txt`;
}

export function messagesAmong(names: readonly string[]): string[] {
  return names.filter((name) => name.startsWith("say-") && name.endsWith(".txt")).sort();
}

/** What one launch of the host has to tell that its session cannot. */
export const LaunchStatus = v.object({
  /** The session that the host has open. It may not be saved yet. */
  session: v.object({ id: v.string(), path: v.string() }),
  /** Which of the run's prompts is in hand. Those before it are done, though a command leaves no trace of that. */
  prompt: v.optional(v.number()),
  /** The prompt during which an extension last moved the host to another session, and what had been spent by then. */
  switchedIn: v.optional(v.number()),
  spent: v.optional(Spending),
  /** The model has been given a prompt, and the run is under way. */
  hasStarted: v.optional(v.boolean()),
  /** The marks of the shell commands that are running. */
  marks: v.optional(v.array(v.string())),
  /** The latest file of `say` or `stop` that the host has seen, and what the run was doing then. */
  heard: v.optional(v.object({ file: v.string(), during: v.string() })),
  /** An extension ended the process on purpose, with this code. */
  exitedWith: v.optional(v.number()),
  /** Why the host ended itself in order to be started again. */
  stuck: v.optional(v.string()),
  /** The supervisor adds this: it will start no further host. */
  isOver: v.optional(v.boolean()),
});
export type LaunchStatus = v.InferOutput<typeof LaunchStatus>;

/** It starts with a line break, so that a line which a kill has torn does not spoil it. */
export function statusLine(status: LaunchStatus): string {
  return `\n${JSON.stringify({ version: 1, ...status })}`;
}
