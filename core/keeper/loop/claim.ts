import type { SessionStore, WritableSession } from "../../../ports/session-store.ts";
import type { ReadJournal } from "../../journal/reader.ts";
import { outcomeOf } from "../../journal/outcome.ts";
import { type Report, reportOf } from "../../journal/report.ts";

/* A session serves one run at a time. Whether a run has it also tells a run that is under way from one that was killed. */

const sessionsInUse = new WeakSet<SessionStore>();

/** By id, the sessions whose run has ended, and which stay held until its last entries are saved. */
const closing = new Map<string, Promise<void>>();

/** What to wait for before `claimSession`, if a run of this process has only just ended. */
export function whenFreed(session: SessionStore): Promise<void> | undefined {
  return closing.get(session.id);
}

/** Takes the session for one run, and returns what frees it. Throws if another run has it. */
export function claimSession(session: WritableSession): () => void {
  const release = sessionsInUse.has(session) ? undefined : session.hold ? session.hold() : () => {};
  if (!release)
    throw new Error(
      "This session is in the middle of a run, and serves one at a time. Wait for that run, read its stream to the end or abort it. Another conversation needs a session of its own.",
    );
  sessionsInUse.add(session);
  return () => {
    sessionsInUse.delete(session);
    const saving = session.saved?.();
    if (!saving) return release();
    // The run has nobody left to tell of a failure. A lock that could not be freed refuses the next run.
    const freed = Promise.allSettled([saving.then(release, release)]).then(() => {
      if (closing.get(session.id) === freed) closing.delete(session.id);
    });
    closing.set(session.id, freed);
  };
}

/** How the session's latest task went, or is going, whichever process runs it. */
export function latestReport(
  session: SessionStore & Pick<WritableSession, "isHeld">,
  journal: ReadJournal,
  now: number,
): Report {
  // This comes first, as it also reads what another process has saved.
  const isLive = sessionsInUse.has(session) || session.isHeld?.() === true;
  const viewpoint = { sessionId: session.id, cwd: session.cwd, isLive, now };
  // The loop records every outcome. An answer with none was never judged: it may be a stall, or have failed its check.
  const course = journal().ending ? journal() : { ...journal(), awaitsOutcome: true };
  const report = reportOf(journal(), viewpoint, outcomeOf(course, viewpoint));
  return isLive || session.branch().length > 0
    ? report
    : { ...report, outcome: "stopped", reason: "no run has started" };
}
