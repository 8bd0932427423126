import type { SessionArchive } from "../../ports/session-archive.ts";
import { createAnalysis, type Replay, type Viewpoint } from "./analysis.ts";
import { isCompanionTool } from "./companions/index.ts";
import { type Findings, type Inspection, inspectionOf } from "./findings.ts";

export type { Call, Inspection, Result, Thread, ThreadState } from "./findings.ts";

/** What a saved session has left undone, from the file alone. Rejects a file that is not a session. */
export async function inspect(archive: SessionArchive, path: string): Promise<Inspection> {
  return inspectionOf(await analyseSaved(archive, path));
}

export async function analyseSaved(
  archive: SessionArchive,
  path: string,
  { signal, ...viewpoint }: Pick<Viewpoint, "receipts"> & { signal?: AbortSignal } = {},
): Promise<Findings> {
  const replay = ((onEntry) =>
    archive.read(path, { readsResultsOf: isCompanionTool, onEntry }, signal)) satisfies Replay;
  const analysis = createAnalysis();
  const { malformedLines } = await replay(analysis.add);
  return { ...(await analysis.findings(replay, viewpoint)), malformedLines };
}
