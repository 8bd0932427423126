import type { SavedSession, SessionArchive } from "../../ports/session-archive.ts";
import { createAnalysis, type Replay, type Viewpoint } from "./analysis.ts";
import { isCompanionTool } from "./companions/index.ts";
import { type Findings, type Inspection, inspectionOf } from "./findings.ts";
import { liveHolder } from "./holder.ts";
import { withLiveThreads } from "./liveness.ts";
import type { HostKnowledge, Machine } from "./ports.ts";

export type { Call, Inspection, Result, Thread, ThreadState } from "./findings.ts";

/** What a saved session has left undone, from the file alone. Rejects a file that is not a session. */
export async function inspect(archive: SessionArchive, path: string): Promise<Inspection> {
  return inspectionOf(await analyseSaved(archive, path));
}

/** What a saved session has left undone, given what is running on this machine now. */
export async function examineSaved(
  { id, path }: SavedSession,
  world: Machine & HostKnowledge & { archive: SessionArchive },
  options: Pick<Viewpoint, "receipts"> & { signal?: AbortSignal } = {},
): Promise<Findings> {
  const holder = liveHolder(id, world);
  const findings = await analyseSaved(world.archive, path, { ...options, boundary: holder?.boundary });
  return withLiveThreads({ ...findings, openIn: holder?.pid }, world);
}

async function analyseSaved(
  archive: SessionArchive,
  path: string,
  { signal, ...viewpoint }: Viewpoint & { signal?: AbortSignal } = {},
): Promise<Findings> {
  const replay = ((onEntry) =>
    archive.read(path, { readsResultsOf: isCompanionTool, onEntry }, signal)) satisfies Replay;
  const analysis = createAnalysis();
  const { malformedLines } = await replay(analysis.add);
  return { ...(await analysis.findings(replay, viewpoint)), malformedLines };
}
