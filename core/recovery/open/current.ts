import type { History } from "../../../ports/host-profile.ts";
import type { Entry } from "../../../ports/transcript.ts";
import { createAnalysis } from "../analysis/analysis.ts";
import { type Findings, withLiveThreads } from "../analysis/findings.ts";
import { liveHolder } from "../holder.ts";
import { type OpenSession, toolsOf } from "../ports.ts";
import type { Receipt } from "../analysis/receipts.ts";

/** How long reading may keep the host from its own work. */
const SLICE_MS = 15;

type Visitor = (entry: Entry, index: number) => void;

/** The open session, read from the entries that the host has loaded. Each look costs only what was added since the last. */
export interface CurrentSession {
  /** As of now, or as of an `earlier` history if no later one has been read yet. */
  findings(earlier?: History): Promise<Findings>;
  /** The answered receipts, as of the last look. */
  readonly receipts: readonly Receipt[];
}

export function currentSession(open: OpenSession): CurrentSession {
  const { ports, closed } = open;
  const analysis = createAnalysis(ports.session, ports);
  let unreadFrom = 0;
  let lastLook: Promise<unknown> = Promise.resolve();

  /** Visits these entries, and lets the host have its turn every so often. */
  async function visit(history: History, indexes: Iterable<number>, onEntry: Visitor): Promise<void> {
    let sliceEnd = ports.clock.now() + SLICE_MS;
    for (const index of indexes) {
      const entry = history.at(index);
      if (!entry) continue;
      const unfollowed = analysis.unfollowedIn(entry);
      if (unfollowed.length > 0) await analysis.follow(unfollowed);
      onEntry(entry, index);
      if (ports.clock.now() < sliceEnd) continue;
      // The soonest time that is sure to be in the future when the clock reads it.
      await ports.clock.sleepUntil(ports.clock.now() + 2, closed);
      sliceEnd = ports.clock.now() + SLICE_MS;
    }
  }

  async function look(earlier?: History): Promise<Findings> {
    closed.throwIfAborted();
    const history = earlier && unreadFrom <= earlier.length ? earlier : open.history();
    const active = history.active();
    await visit(history, history.outline(unreadFrom, toolsOf(ports.companions)), (entry, index) => {
      unreadFrom = index + 1;
      analysis.add(entry, index);
    });
    const replay = (onEntry: Visitor): Promise<void> => visit(history, active.keys(), onEntry);
    const holder = liveHolder(ports.session.id, ports);
    const boundary = Math.min(open.atStart.length, holder?.boundary ?? Infinity);
    const occupant = { openIn: holder?.pid, boundaryIn: () => boundary };
    const findings = await analysis.findings({ active, replay }, { occupant, isOwn: !holder, now: ports.clock.now() });
    const found = await withLiveThreads(findings, ports.session.id, ports);
    closed.throwIfAborted();
    return found;
  }

  return {
    receipts: analysis.receipts,
    findings(earlier) {
      // Looks take turns, as they share one analysis.
      const next = (): Promise<Findings> => look(earlier);
      return (lastLook = lastLook.then(next, next));
    },
  };
}
