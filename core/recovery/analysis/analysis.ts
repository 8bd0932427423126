import type { Companion, Thread, Tracked } from "../../../ports/companion.ts";
import type { Entry } from "../../../ports/transcript.ts";
import { readOutcome } from "../../journal/outcome.ts";
import { activityOf } from "../../journal/report.ts";
import type { Occupant, SupervisorsView } from "../holder.ts";
import { toolsIn, type Vocabulary } from "../ports.ts";
import type { Findings, Result } from "./findings.ts";
import { createLedger } from "./ledger.ts";
import { coverage, createReceipts, type Receipt, type SessionName } from "./receipts.ts";
import { followTurn, type LastTurn, newTurn, restsOn } from "./turn.ts";

/** The session as a whole, for when the entries that were added are not enough. */
export interface AnalysisSource {
  /** For each entry, 1 when it is on the active branch. */
  active: Uint8Array;
  /** Hands over every entry again, from the first. */
  replay: (onEntry: (entry: Entry, index: number) => void) => Promise<unknown>;
}

/** What the entries cannot tell. The defaults describe a file whose process is gone. */
export interface Viewpoint extends SupervisorsView {
  /** Epoch ms. */
  now: number;
  /** The process that has the session open. Without `openIn`, that may be this one. */
  occupant?: Occupant;
  /** The session is open in this process. */
  isOwn?: boolean;
  /** Answered receipts for this session that another session holds. */
  receipts?: readonly Receipt[];
}

/** Takes a session's entries one at a time, and keeps little of them. More may be added after a look at the findings. */
export interface Analysis {
  /** Loads the companions' rules. Must come before the first entry that names one of their tools. */
  follow(companions: readonly Companion[]): Promise<void>;
  /** The companions whose tools this entry names, and that are not followed yet. */
  unfollowedIn(entry: Entry): Companion[];
  /** In the order written. The entries that an outline leaves out need not be added. */
  add(entry: Entry, index: number): void;
  findings(source: AnalysisSource, viewpoint: Viewpoint): Promise<Findings>;
  readonly receipts: readonly Receipt[];
}

export function createAnalysis(session: SessionName, vocabulary: Vocabulary): Analysis {
  const ledger = createLedger();
  const receipts = createReceipts(session);
  const latest = newTurn();
  const span = { from: 0, to: 0 };
  const followed = new Set<Companion>();

  async function follow(companions: readonly Companion[]): Promise<void> {
    for (const companion of companions) {
      if (!followed.has(companion)) ledger.follow(companion, await companion.load());
      followed.add(companion);
    }
  }

  function unfollowedIn(entry: Entry): Companion[] {
    const named = toolsIn(entry);
    return vocabulary.companions.filter(
      (each) => !followed.has(each) && each.tools.some((tool) => named.includes(tool)),
    );
  }

  function add(entry: Entry, index: number): void {
    ledger.add(entry, index);
    receipts.add(entry, index);
    followTurn(latest, entry, index, vocabulary);
    span.from ||= entry.at;
    span.to = entry.at || span.to;
  }

  async function findings(source: AnalysisSource, viewpoint: Viewpoint): Promise<Findings> {
    const { now, occupant, isOwn, isSupervised = false, supervisorsEnd, receipts: elsewhere = [] } = viewpoint;
    const { active } = source;
    const turn = restsOn(active, latest) ? latest : await turnAlong(source, vocabulary);
    const { course, indexes } = turn;
    const boundary = occupant?.boundaryIn(course) ?? Infinity;
    const isLive = isSupervised || indexes.moved >= boundary;
    const found = await readOutcome(course, {
      isLive,
      isSupervised,
      now,
      supervisorsEnd,
      wasAbandoned: viewpoint.wasAbandoned,
    });
    const isRunning = isLive && (course.turn === "unanswered" || course.turn === "calling");
    // A checkpoint is read only if this process dies, so to the process itself a failed turn counts as cut off.
    const hasFailedHere = isOwn === true && isLive && course.turn === "failed" && !found.isRecorded;
    const settledElsewhere = elsewhere.some(({ at }) => at >= (course.movedBy?.at ?? 0));
    const isCovered = coverage([
      ...receipts.answered.filter(({ external }) => !external),
      ...elsewhere.map((receipt) => ({ ...receipt, index: Infinity })),
    ]);

    function threadOf(tracked: Tracked): Thread {
      const thread = { ...tracked.thread, abandoned: !active[tracked.index] };
      const isOpen = thread.state === "loose" || thread.state === "failed";
      if (thread.state === "loose" && tracked.index >= boundary) thread.state = "live";
      else if (isOpen && isCovered(thread.callId, tracked.changedAt)) thread.state = "superseded";
      return thread;
    }

    function isUnacted(tracked: Tracked): boolean {
      const { thread, delivered, changedAt } = tracked;
      if (thread.state !== "finished" || isCovered(thread.callId, changedAt)) return false;
      // While its process lives, a companion still delivers what it holds.
      return delivered ? ledger.unanswered.has(tracked) && !isRunning : changedAt < boundary;
    }

    const threads: Thread[] = [];
    const unactedResults: Result[] = [];
    const unannounced: Thread[] = [];
    for (const tracked of ledger.threads) {
      const thread = threadOf(tracked);
      threads.push(thread);
      const { result: text, delivered } = tracked;
      if (text !== undefined && isUnacted(tracked)) unactedResults.push({ thread, text, delivered });
      const hasEnded = thread.state === "finished" || thread.state === "failed";
      if (hasEnded && !delivered && thread.id !== undefined && tracked.changedAt >= boundary) unannounced.push(thread);
    }
    const unfinished = indexes.reply < boundary ? course.runningCalls : [];
    return {
      threads,
      rulesOf: ledger.rulesOf,
      unactedResults,
      interruptedCalls: settledElsewhere
        ? []
        : [...turn.aborted, ...unfinished].filter((call) => !ledger.startsThread(call)),
      ...found,
      turnCutOff: (found.turnCutOff || hasFailedHere) && !settledElsewhere,
      now: activityOf(course, found),
      course,
      wasRefused: turn.wasRefused,
      unannounced,
      openIn: occupant?.openIn,
      lastRequest: turn.lastRequest,
      lastReply: turn.lastReply,
      span: { ...span },
      malformedLines: 0,
    };
  }

  return { follow, unfollowedIn, add, findings, receipts: receipts.answered };
}

async function turnAlong({ active, replay }: AnalysisSource, vocabulary: Vocabulary): Promise<LastTurn> {
  const turn = newTurn();
  await replay((entry, index) => {
    if (active[index]) followTurn(turn, entry, index, vocabulary);
  });
  return turn;
}
