import type { SavedSession, SessionArchive, SessionVisitor } from "../../../ports/session-archive.ts";
import type { Entry } from "../../../ports/transcript.ts";
import { createBranches } from "../../session/branches.ts";
import { createAnalysis, type Viewpoint } from "../analysis/analysis.ts";
import { type Findings, type Inspection, inspectionOf, withLiveThreads } from "../analysis/findings.ts";
import { occupantOf, type SupervisorsView } from "../holder.ts";
import { type Machine, toolsOf, type Vocabulary } from "../ports.ts";

/** What a saved session has left undone, from the file alone. Rejects a file that is not a session. */
export async function inspect(archive: SessionArchive, path: string, vocabulary: Vocabulary): Promise<Inspection> {
  // The time matters only while a process lives.
  return inspectionOf(await readSaved(await archive.describe(path), { ...vocabulary, archive }, { now: 0 }));
}

/** What a saved session has left undone, given what is running on this machine now. */
export async function examineSaved(
  session: SavedSession,
  ports: Machine & { archive: SessionArchive },
  { signal, ...known }: SupervisorsView & Pick<Viewpoint, "receipts"> & { signal?: AbortSignal } = {},
): Promise<Findings> {
  const viewpoint = { ...known, occupant: await occupantOf(session, ports), now: ports.clock.now() };
  return withLiveThreads(await readSaved(session, ports, viewpoint, signal), session.id, ports);
}

async function readSaved(
  session: SavedSession,
  ports: Vocabulary & { archive: SessionArchive },
  viewpoint: Viewpoint,
  signal?: AbortSignal,
): Promise<Findings> {
  const analysis = createAnalysis(session, ports);
  await analysis.follow(ports.companions);
  const tools = toolsOf(ports.companions);
  const branches = createBranches();

  function replay(onEntry: (entry: Entry, index: number) => void): Promise<{ malformedLines: number }> {
    let index = 0;
    const visitor: SessionVisitor = {
      readsResultsOf: (tool) => tools.has(tool),
      onEntry: (entry) => onEntry(entry, index++),
    };
    return ports.archive.read(session.path, visitor, signal);
  }

  const { malformedLines } = await replay((entry, index) => {
    branches.add(entry);
    analysis.add(entry, index);
  });
  return { ...(await analysis.findings({ active: branches.active(), replay }, viewpoint)), malformedLines };
}
