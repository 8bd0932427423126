import type { SessionArchive } from "../ports/session-archive.ts";
import type { Entry } from "../ports/transcript.ts";
import { createBranches } from "./branches.ts";

/** Takes the entries of one branch, oldest first. */
export interface BranchReader {
  /** As for a `SessionVisitor`. */
  readsResultsOf(tool: string): boolean;
  add(entry: Entry): void;
}

/**
 * Gives the active branch of a saved session to a reader from `start`, and returns that reader. Most sessions never
 * branch and are read once. One that does is read again by a second reader, as only its end tells which branch is active.
 */
export async function readActiveBranch<Reader extends BranchReader>(
  archive: SessionArchive,
  path: string,
  start: () => Reader,
): Promise<{ reader: Reader; malformedLines: number }> {
  const branches = createBranches();
  let reader = start();
  let lastId: string | undefined;
  let hasBranched = false;
  const { malformedLines } = await archive.read(path, {
    readsResultsOf: (tool) => !hasBranched && reader.readsResultsOf(tool),
    onEntry(entry) {
      branches.add(entry);
      hasBranched ||= lastId !== undefined && entry.parentId !== lastId;
      lastId = entry.id;
      if (!hasBranched) reader.add(entry);
    },
  });
  if (!hasBranched) return { reader, malformedLines };

  const active = branches.active();
  let index = 0;
  reader = start();
  await archive.read(path, {
    readsResultsOf: (tool) => active[index] === 1 && reader.readsResultsOf(tool),
    onEntry: (entry) => void (active[index++] && reader.add(entry)),
  });
  return { reader, malformedLines };
}
