import type { FileSystem } from "../../ports/file-system.ts";
import type { WorkTree } from "../../ports/work-tree.ts";
import { protectionOf } from "./protection.ts";
import { recordIn, type TaskChanges, type WorkRecord } from "./record.ts";
import { firstForEachPath, suspicionsAbout } from "./suspicions.ts";
import { differencesOf, noChanges, withoutUsersEdits, withRun } from "./task-changes.ts";

/** A work tree, and the folder that holds the record of one task in it. */
export interface TrackedTask {
  tree: WorkTree;
  folder: string;
  files: FileSystem;
}

export interface RunStart {
  /** Epoch ms. */
  startedAt: number;
  check?: string;
  protect: string[];
}

/** What a task that is taken up again brings with it. */
export type CarriedWork = Pick<WorkRecord, "runs" | "start" | "earlier" | "hasCrashed" | "hasUsersCommits">;

/** Settles what the task's runs have changed and what the user has since. Call it before the tree is marked anew. */
export async function carryOver(record: WorkRecord, tree: WorkTree): Promise<CarriedWork> {
  const now = await changesNow(record, tree);
  const atEnd = record.end?.task ?? now;
  return {
    runs: record.runs,
    start: record.start,
    earlier: withoutUsersEdits(atEnd, now),
    hasCrashed: record.hasCrashed || !record.end,
    hasUsersCommits: record.hasUsersCommits || atEnd.position.commit !== now.position.commit,
  };
}

/** Records the tree at the start of a run. Gives the record, and the globs that match no file. */
export async function recordRunStart(
  run: RunStart,
  carried: CarriedWork | undefined,
  { tree, folder, files }: TrackedTask,
) {
  const { startedAt, check, protect } = run;
  const protection = protectionOf(protect, tree);
  const notKept = new Map(
    carried?.earlier.edits.flatMap(({ path, after }) => (after?.notKept ? [[path, after.notKept] as const] : [])),
  );
  const [paths, start] = await Promise.all([tree.mark({ ...protection.markOptions, notKept }), tree.position()]);
  const task = carried ?? { runs: [], start, earlier: noChanges(start), hasCrashed: false, hasUsersCommits: false };
  const record: WorkRecord = { version: 1, ...task, runs: [...task.runs, startedAt], root: tree.root, check, protect };
  await recordIn(folder, files).write(record);
  const changedBefore = task.earlier.edits.map(({ path }) => path);
  return { record, unmatched: protection.unmatched([...paths, ...changedBefore]) };
}

export async function changesNow({ earlier }: WorkRecord, tree: WorkTree): Promise<TaskChanges> {
  return withRun(earlier, await tree.changes());
}

/** The protected files that the task has changed, what puts a pass of `check` in doubt, and what is worth a look. */
export async function concernsAbout(
  task: TaskChanges,
  { check, protect }: Pick<WorkRecord, "check" | "protect">,
  { tree, folder, files }: TrackedTask,
) {
  const protection = protectionOf(protect, tree);
  // A file that the user has taken over since the failure is no change of the run's.
  const own = new Set(task.edits.map(({ path }) => path));
  const users = new Set(task.usersFiles);
  const atFailure = (await recordIn(folder, files).readAtFailure())?.filter(
    ({ path }) => own.has(path) || !users.has(path),
  );
  const suspicions = await suspicionsAbout({ ...protection, edits: task.edits, atFailure, check }, tree);
  return { breaches: protection.breachesIn(task), ...suspicions };
}

/** How the task's work stands, for a report. */
export async function workNow(
  record: WorkRecord,
  tracked: TrackedTask,
): Promise<Omit<NonNullable<WorkRecord["end"]>, "at">> {
  const task = await changesNow(record, tracked.tree);
  const { breaches, doubts, others } = await concernsAbout(task, record, tracked);
  const files = (await differencesOf(task, tracked.tree)).map(({ path, status, from, notKept }) => ({
    path,
    status,
    ...(from !== undefined && { from }),
    ...(notKept !== undefined && { notKept }),
  }));
  return { task, files, lookAt: firstForEachPath([...breaches, ...doubts, ...others]) };
}

/** Records the tree at the end of a run, at the time `at`. Whatever changes from now on is the user's. */
export async function recordRunEnd(record: WorkRecord, at: number, tracked: TrackedTask): Promise<void> {
  await recordIn(tracked.folder, tracked.files).write({ ...record, end: { at, ...(await workNow(record, tracked)) } });
}
