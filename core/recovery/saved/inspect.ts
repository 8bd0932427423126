import type { SavedSession, SessionArchive, SessionVisitor } from "../../../ports/session-archive.ts";
import type { Entry } from "../../../ports/transcript.ts";
import { createBranches } from "../../session/branches.ts";
import { endingReader } from "../../reading/readers.ts";
import { createAnalysis, type Viewpoint } from "../analysis/analysis.ts";
import { type Findings, type Inspection, inspectionOf } from "../analysis/findings.ts";
import { withLiveThreads } from "../analysis/liveness.ts";
import { liveHolder } from "../holder.ts";
import type { Machine, Vocabulary } from "../ports.ts";
import { toolsOf } from "../tools.ts";

/** What a saved session has left undone, from the file alone. Rejects a file that is not a session. */
export async function inspect(archive: SessionArchive, path: string, vocabulary: Vocabulary): Promise<Inspection> {
  const saved = await readSaved(await archive.describe(path), { ...vocabulary, archive });
  return inspectionOf(await saved.findings({}));
}

/** What a saved session has left undone, given what is running on this machine now. */
export async function examineSaved(
  session: SavedSession,
  ports: Machine & { archive: SessionArchive },
  { receipts, signal }: Pick<Viewpoint, "receipts"> & { signal?: AbortSignal } = {},
): Promise<Findings> {
  const holder = liveHolder(session.id, ports);
  const saved = await readSaved(session, ports, signal);
  const boundary = holder?.boundary ?? ((await runsInLiveParent(session, saved.startedAt, ports)) ? 0 : undefined);
  return withLiveThreads(await saved.findings({ receipts, boundary, openIn: holder?.pid }), session.id, ports);
}

/** A subagent runs inside its parent's process, and does not mark its own session as open. */
async function runsInLiveParent(
  { spawnedBy }: SavedSession,
  startedAt: number,
  ports: Machine & { archive: SessionArchive },
): Promise<boolean> {
  // The parent's file may have been deleted.
  const parent = spawnedBy && (await ports.archive.describe(spawnedBy).catch(() => undefined));
  const holder = parent ? liveHolder(parent.id, ports) : undefined;
  return holder !== undefined && holder.since <= startedAt;
}

async function readSaved(
  session: SavedSession,
  ports: Vocabulary & { archive: SessionArchive },
  signal?: AbortSignal,
): Promise<{ startedAt: number; findings(viewpoint: Viewpoint): Promise<Findings> }> {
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
  const source = { active: branches.active(), replay };
  return {
    startedAt: analysis.span.from,
    findings: async (viewpoint) => withQuestion({ ...(await analysis.findings(source, viewpoint)), malformedLines }),
  };
}

/** With no outcome on record, only its wording tells a question from a final answer. */
async function withQuestion(findings: Findings): Promise<Findings> {
  const { outcome, isRecorded, lastReply } = findings;
  if (isRecorded || outcome !== "finished" || !lastReply) return findings;
  const { classifyEnding, questionIn } = await endingReader();
  if (classifyEnding(lastReply) !== "asks-user") return findings;
  const question = questionIn(lastReply);
  return { ...findings, outcome: "asking", reason: "the model asked a question", question };
}
