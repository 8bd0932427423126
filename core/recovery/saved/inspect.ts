import type { SavedSession, SessionArchive } from "../../../ports/session-archive.ts";
import { createAnalysis, type Replay, type Viewpoint } from "../analysis/analysis.ts";
import { type Findings, type Inspection, inspectionOf } from "../analysis/findings.ts";
import { liveHolder } from "../holder.ts";
import { withLiveThreads } from "../analysis/liveness.ts";
import type { Machine, Vocabulary } from "../ports.ts";

export type { Call, Inspection, Result } from "../analysis/findings.ts";

/** What a saved session has left undone, from the file alone. Rejects a file that is not a session. */
export async function inspect(archive: SessionArchive, path: string, vocabulary: Vocabulary): Promise<Inspection> {
  return inspectionOf(await analyseSaved(archive, path, vocabulary));
}

/** What a saved session has left undone, given what is running on this machine now. */
export async function examineSaved(
  { id, path }: SavedSession,
  world: Machine & { archive: SessionArchive },
  options: Pick<Viewpoint, "receipts"> & { signal?: AbortSignal } = {},
): Promise<Findings> {
  const holder = liveHolder(id, world);
  const findings = await analyseSaved(world.archive, path, world, { ...options, boundary: holder?.boundary });
  return withLiveThreads({ ...findings, openIn: holder?.pid }, id, world);
}

async function analyseSaved(
  archive: SessionArchive,
  path: string,
  vocabulary: Vocabulary,
  { signal, ...viewpoint }: Viewpoint & { signal?: AbortSignal } = {},
): Promise<Findings> {
  const analysis = createAnalysis(vocabulary);
  await analysis.follow(vocabulary.companions);
  const replay = ((onEntry) =>
    archive.read(path, { readsResultsOf: analysis.readsResultsOf, onEntry }, signal)) satisfies Replay;
  const { malformedLines } = await replay(analysis.add);
  return { ...(await analysis.findings(replay, viewpoint)), malformedLines };
}
