import type { Clock } from "../../ports/clock.ts";
import type { HostProfile } from "../../ports/host-profile.ts";
import type { ProcessRunner } from "../../ports/process-runner.ts";
import type { SavedSession, SessionArchive } from "../../ports/session-archive.ts";
import { readActiveBranch } from "../session/active-branch.ts";
import { type Report, reportOf, type ReportViewpoint } from "../journal/report.ts";
import { liveHolder } from "../recovery/holder.ts";
import { type Chronicle, newChronicle } from "./chronicle.ts";
import { inferOutcome } from "./inferred.ts";

export interface ReportPorts {
  archive: SessionArchive;
  profile: HostProfile;
  processes: ProcessRunner;
  clock: Clock;
}

type Saved = Pick<SavedSession, "id" | "path">;

/** How the latest task on a saved session's active branch went. Rejects a file that is not a session. */
export async function readReport(session: Saved, ports: ReportPorts): Promise<Report> {
  return (await readChronicle(session, ports)).report;
}

/** The report, with the chronicle that it was made from. `openIn` is another process that has the session open. */
export async function readChronicle(
  { id, path }: Saved,
  { archive, profile, processes, clock }: ReportPorts,
): Promise<{ report: Report; chronicle: Chronicle; openIn?: number; malformedLines: number }> {
  // Asked before the file is read, so that a run which ends meanwhile is not taken for one that crashed.
  const holder = liveHolder(id, { profile, processes });
  const isLive = holder !== undefined;
  const { reader: chronicle, malformedLines } = await readActiveBranch(archive, path, () => newChronicle(profile));
  const report = await reportFrom(chronicle, { sessionId: id, isLive, now: clock.now() }, profile);
  return { report, chronicle, openIn: holder?.pid, malformedLines };
}

/** An outcome is inferred only where none is on record. Its reason then says so. */
export async function reportFrom(
  chronicle: Chronicle,
  viewpoint: ReportViewpoint,
  profile: HostProfile,
): Promise<Report> {
  const { journal, lastAt } = chronicle;
  const report = reportOf(journal, viewpoint);
  const inferred = journal.ending ? undefined : await inferOutcome(chronicle, viewpoint.isLive, profile);
  if (!inferred) return report;
  const endedAt = new Date(lastAt || viewpoint.now).toISOString();
  return { ...report, ...inferred, reason: `${inferred.reason}, to judge by how the session ends`, endedAt };
}
