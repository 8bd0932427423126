import type { EntryOf, ToolCall, ToolResult } from "../../../ports/transcript.ts";
import { isObject } from "../../unknown.ts";
import type { Thread } from "../findings.ts";
import type { HostKnowledge, Machine } from "../ports.ts";

/** How to read one extension's records. Its data is outside data: no field may be taken on trust. */
export interface Companion {
  name: string;
  /** The tools whose calls and results it reads. */
  tools: readonly string[];
  /** The types of its notes that start a turn. */
  wakes: readonly string[];
  /** The thread that a call starts, if it starts one. */
  launch(call: ToolCall): Launch | undefined;
  /** A reader for one session. */
  reader(book: Book): Reader;
  /** What to do about a loose or failed thread, in a sentence or two. */
  advice(thread: Thread): string;
  /** Why a thread with no end on record must be taken to be running, if it must. */
  stillRunning?(thread: Thread, world: Machine & HostKnowledge): Promise<string | undefined>;
  /** What a thread has left on the machine. */
  traces(thread: Thread, machine: Machine): Promise<Trace[]>;
}

export const MAX_LABEL_CHARS = 120;

export type Launch = Pick<Thread, "kind" | "label" | "prompt" | "options" | "cwd" | "resumes">;

export interface Reader {
  onLaunch?(tracked: Tracked): void;
  /** `tracked` is the thread that the call opened, if any. */
  onResult(result: ToolResult, call: ToolCall, tracked: Tracked | undefined): void;
  onEntry(entry: EntryOf<"note" | "record">): void;
}

export interface Tracked {
  thread: Thread;
  /** The indexes of the entries that opened it and that last changed its state. */
  index: number;
  changedAt: number;
  /** Kept until the model has answered it. */
  result?: string;
  delivered: boolean;
}

export interface ThreadEnding extends Pick<Thread, "state" | "evidence" | "error"> {
  /** What the model has to hear. Absent when it needs no answer. */
  result?: string;
}

/** One companion's page of the ledger. */
export interface Book {
  open(callId: string, launch: Launch): Tracked;
  started(tracked: Tracked, id: string): void;
  /** The latest thread with this id that `accepts` takes. */
  find(id: string, accepts?: (tracked: Tracked) => boolean): Tracked | undefined;
  end(tracked: Tracked, ending: ThreadEnding): void;
  /** Notes that the ending has been put before the model. */
  deliver(tracked: Tracked): void;
}

export interface Trace {
  /** One line. */
  note: string;
  /** Text to quote below it. */
  excerpt?: string;
  /** A folder whose repository should be looked at. */
  folder?: string;
}

/** The ending of a call that gave no sign of a start. If it was aborted, it may have started all the same. */
export function refusal({ text, isError }: ToolResult): ThreadEnding {
  const wasAborted = isError && /\b(?:aborted|cancell?ed)\b/i.test(text.slice(0, 200));
  return { state: wasAborted ? "failed" : "not-started", evidence: text };
}

export function stringOf(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}

export function fieldsOf(value: unknown): Record<string, unknown> {
  return isObject(value) ? value : {};
}

export function objectsIn(value: unknown): Record<string, unknown>[] {
  return Array.isArray(value) ? value.filter(isObject) : [];
}

/** What follows `<name>: ` on a line of its own. */
export function labelled(text: string, name: string): string | undefined {
  return new RegExp(`^${name}: (.+)`, "m").exec(text)?.[1];
}
