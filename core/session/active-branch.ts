import type { HostProfile } from "../../ports/host-profile.ts";
import type { SessionArchive } from "../../ports/session-archive.ts";
import type { Entry, Reply } from "../../ports/transcript.ts";
import { createBranches } from "./branches.ts";

const PLAIN_USES = ["shell", "read", "change", "search"];

/** Takes the entries of one branch, oldest first. */
export interface BranchReader {
  /** These two are as for a `SessionVisitor`. */
  readsResultsOf(tool: string): boolean;
  mayNeedAnyText?: boolean;
  /** `index` counts the entries of every branch, in the order written. */
  add(entry: Entry, index: number): void;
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
  let index = 0;
  const { malformedLines } = await archive.read(path, {
    readsResultsOf: (tool) => !hasBranched && reader.readsResultsOf(tool),
    mayNeedAnyText: reader.mayNeedAnyText,
    onEntry(entry) {
      branches.add(entry);
      hasBranched ||= lastId !== undefined && entry.parentId !== lastId;
      lastId = entry.id;
      if (!hasBranched) reader.add(entry, index++);
    },
  });
  if (!hasBranched) return { reader, malformedLines };

  const active = branches.active();
  [reader, index] = [start(), 0];
  await archive.read(path, {
    readsResultsOf: (tool) => active[index] === 1 && reader.readsResultsOf(tool),
    mayNeedAnyText: reader.mayNeedAnyText,
    onEntry(entry) {
      if (active[index]) reader.add(entry, index);
      index++;
    },
  });
  return { reader, malformedLines };
}

/** Whether the reply called this tool for something that spends nothing on models, so that its result is only text. */
export function hasPlainResult(tool: string, reply: Reply | undefined, profile: HostProfile): boolean {
  return reply?.calls.some((call) => call.tool === tool && PLAIN_USES.includes(profile.useOf(call).kind)) ?? false;
}
