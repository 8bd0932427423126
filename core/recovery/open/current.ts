import type { History } from "../../../ports/host-profile.ts";
import type { Entry } from "../../../ports/transcript.ts";
import { createAnalysis } from "../analysis/analysis.ts";
import type { Findings } from "../analysis/findings.ts";
import { liveHolder } from "../holder.ts";
import { withLiveThreads } from "../analysis/liveness.ts";
import type { OpenSession } from "../ports.ts";
import type { Receipt } from "../analysis/receipts.ts";

/** How long reading may keep the host from its own work. */
const SLICE_MS = 15;
const ENTRIES_BETWEEN_LOOKS = 128;

/** The open session, read from the entries that the host has loaded. Each look costs only what was added since the last. */
export interface CurrentSession {
  findings(): Promise<Findings>;
  /** The answered receipts, as of the last look. */
  readonly receipts: readonly Receipt[];
}

export function currentSession(open: OpenSession): CurrentSession {
  const { ports, closed } = open;
  const analysis = createAnalysis(ports.session, ports);
  let read = 0;
  let lastLook: Promise<unknown> = Promise.resolve();

  async function feed(history: History, from: number, onEntry: (entry: Entry) => void): Promise<void> {
    let sliceEnd = ports.clock.now() + SLICE_MS;
    for (let index = from; index < history.length; index++) {
      const entry = history.at(index, analysis.readsResultsOf);
      if (entry) onEntry(entry);
      if (index % ENTRIES_BETWEEN_LOOKS > 0 || ports.clock.now() < sliceEnd) continue;
      // The soonest time that is sure to be in the future when the clock reads it.
      await ports.clock.sleepUntil(ports.clock.now() + 2, closed);
      sliceEnd = ports.clock.now() + SLICE_MS;
    }
  }

  async function look(): Promise<Findings> {
    closed.throwIfAborted();
    const history = open.history();
    await analysis.follow(ports.companions);
    await feed(history, read, (entry) => {
      read++;
      analysis.add(entry);
    });
    const replay = (onEntry: (entry: Entry) => void): Promise<void> => feed(history, 0, onEntry);
    const holder = liveHolder(ports.session.id, ports);
    const boundary = Math.min(open.boundary, holder?.boundary ?? Infinity);
    const findings = await analysis.findings(replay, { boundary, openIn: holder?.pid, leafId: history.leafId });
    const found = await withLiveThreads(findings, ports.session.id, ports);
    closed.throwIfAborted();
    return found;
  }

  return {
    receipts: analysis.receipts,
    // Looks take turns, as they share one analysis.
    findings: () => (lastLook = lastLook.then(look, look)),
  };
}
