import type { SavedSession, SessionArchive } from "../../ports/session-archive.ts";
import { readOutcome } from "../journal/outcome.ts";
import { type Report, reportOf, type ReportViewpoint } from "../journal/report.ts";
import { occupantOf, type SupervisorsView } from "../recovery/holder.ts";
import type { Machine } from "../recovery/ports.ts";
import { readActiveBranch } from "../session/active-branch.ts";
import { type Chronicle, newChronicle } from "./chronicle.ts";

export type ReportPorts = Pick<Machine, "profile" | "companions" | "processes" | "clock"> & { archive: SessionArchive };

export interface SavedReport {
  report: Report;
  chronicle: Chronicle;
  /** The id of another process that has the session open. */
  openIn?: number;
  malformedLines: number;
}

/** How the latest task on a saved session's active branch went. Rejects a file that is not a session. */
export async function readChronicle(
  session: SavedSession,
  ports: ReportPorts,
  { isSupervised = false, supervisorsEnd, wasAbandoned }: SupervisorsView = {},
): Promise<SavedReport> {
  const occupant = await occupantOf(session, ports);
  const start = (): Chronicle => newChronicle(ports.profile, ports.companions);
  const { reader: chronicle, malformedLines } = await readActiveBranch(ports.archive, session.path, start);
  const isLive = isSupervised || chronicle.movedIndex >= occupant.boundaryIn(chronicle.journal);
  const now = ports.clock.now();
  const viewpoint = {
    sessionId: session.id,
    cwd: session.cwd,
    isLive,
    isSupervised,
    now,
    supervisorsEnd,
    wasAbandoned,
  };
  return { report: await reportFrom(chronicle, viewpoint), chronicle, openIn: occupant.openIn, malformedLines };
}

/** Where no outcome is on record and one is inferred, its reason says so. */
export async function reportFrom({ journal }: Chronicle, viewpoint: ReportViewpoint): Promise<Report> {
  const found = await readOutcome(journal, viewpoint);
  const isInferred = !found.isRecorded && found.endedAt !== undefined;
  const reason = isInferred ? `${found.reason}, to judge by how the session ends` : found.reason;
  return reportOf(journal, viewpoint, { ...found, reason });
}
