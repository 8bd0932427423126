import type { History, HostProfile } from "../../ports/host-profile.ts";
import { foldCourse, newCourse, type RunCourse } from "../journal/course.ts";
import { outcomeOf } from "../journal/outcome.ts";
import { activeAmong } from "../session/branches.ts";
import { onFirstUse } from "../support/on-first-use.ts";
import type { Recovery, StartReason } from "./api.ts";
import { liveHolder } from "./holder.ts";
import { type OpenSession, type RecoveryPorts, toolsIn, toolsOf } from "./ports.ts";
import type { Running } from "./open/running.ts";

export type { RecoveryPorts } from "./ports.ts";
export type * from "./api.ts";

const rules = onFirstUse(() => import("./open/running.ts"));

/** Call it as the session opens: what the session holds at that moment belongs to earlier runs. */
export function createRecovery(ports: RecoveryPorts): Recovery {
  const closing = new AbortController();
  const history = (): History => ports.profile.history?.() ?? historyOf(ports);
  const atStart = history();
  const open: OpenSession = { ports, history, atStart, closed: closing.signal };
  const { id, path } = ports.session;
  const holds = path !== undefined && ports.host.audience?.() !== "child" && !liveHolder(id, ports);
  const release = holds ? ports.profile.holders?.hold(id, atStart.length) : undefined;
  let running: Promise<Running> | undefined;
  let searchedTo = 0;
  let usesCompanions = false;

  /** The rules are loaded on first use, so that a launch does not pay for them. */
  async function use<T>(work: (loaded: Running) => Promise<T>): Promise<T | undefined> {
    if (closing.signal.aborted) return undefined;
    try {
      running ??= rules().then(({ runningRecovery }) => runningRecovery(open));
      return await work(await running);
    } catch (error) {
      if (closing.signal.aborted) return undefined;
      throw error;
    }
  }

  /** A session that has called no companion's tool has no threads, and needs no rules to say so. */
  function searchForThreads(now: History): boolean {
    const tools = toolsOf(ports.companions);
    usesCompanions ||= now
      .outline(searchedTo, tools)
      .some((index) => toolsIn(now.at(index)).some((tool) => tools.has(tool)));
    searchedTo = now.length;
    return usesCompanions;
  }

  /** For the questions that only a session with threads can answer. */
  async function ifThreads<T>(work: (loaded: Running) => Promise<T>): Promise<T | undefined> {
    if (closing.signal.aborted) return undefined;
    return usesCompanions || searchForThreads(history()) ? use(work) : undefined;
  }

  async function hint(reason: StartReason): Promise<void> {
    const lastMessage = lastMessageIn(atStart);
    if (closing.signal.aborted || lastMessage < 0) return;
    // This quick look shows, for most sessions, that the rules need not be loaded.
    const isSettled =
      endsFinished(atStart, lastMessage, ports.profile) && !ports.profile.spawnedBy?.() && !searchForThreads(atStart);
    if (!isSettled) await use((loaded) => loaded.hint(reason));
  }

  return {
    hint,
    checkpoint: (cause) => use((loaded) => loaded.checkpoint(cause)),
    openWork: async () => (await ifThreads((loaded) => loaded.openWork())) ?? [],
    pendingWork: async () => (await ifThreads((loaded) => loaded.pendingWork())) ?? [],
    limitedThreads: () => ifThreads((loaded) => loaded.limitedThreads()),
    idle: () => ifThreads((loaded) => loaded.idle()),
    recover: (request = {}) => use((loaded) => loaded.recover(request)),
    close() {
      release?.();
      closing.abort();
    },
  };
}

/** The index of the last entry that is part of the conversation, or -1. */
function lastMessageIn(history: History): number {
  let index = history.length - 1;
  while (index >= 0 && ["other", "record", "expense", "summary"].includes(history.at(index)?.kind ?? "other")) index--;
  return index;
}

/** Whether the records after the last message say that the run has finished, or a session made without us ends on an answer. */
function endsFinished(history: History, lastMessage: number, profile: HostProfile): boolean {
  function courseOver(indexes: readonly number[]): RunCourse {
    const course = newCourse();
    for (const entry of indexes.map((index) => history.at(index)))
      if (entry) foldCourse(course, entry, undefined, profile);
    return course;
  }
  const tail = courseOver(Array.from({ length: history.length - lastMessage }, (_, offset) => lastMessage + offset));
  const { outcome, isRecorded } = outcomeOf(tail, { isLive: false, now: 0 });
  if (outcome !== "finished" || isRecorded) return outcome === "finished";
  // Where we keep records, an answer with no outcome after it may be the last thing before a crash.
  return tail.turn === "answered" && !courseOver(history.outline(0, new Set())).keepsRecords;
}

function historyOf({ session }: RecoveryPorts): History {
  const entries = session.entries();
  const { length } = entries;
  return {
    length,
    at: (index) => entries[index],
    outline: (from) => Array.from({ length: length - from }, (_, offset) => from + offset),
    active: () => activeAmong(entries.slice(0, length), session.branch().at(-1)?.id ?? null),
  };
}
