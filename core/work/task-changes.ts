import type {
  FileDifference,
  FileEdit,
  FileVersion,
  TreeChanges,
  TreePosition,
  WorkTree,
} from "../../ports/work-tree.ts";
import type { TaskChanges } from "./record.ts";

export function noChanges(position: TreePosition): TaskChanges {
  return { edits: [], ignoredEdits: [], handedOver: [], usersFiles: [], commits: 0, position };
}

/** The task's changes once a further run has made its own. */
export function withRun(earlier: TaskChanges, run: TreeChanges): TaskChanges {
  return {
    ...earlier,
    edits: joinEdits([...earlier.edits, ...run.edits]),
    ignoredEdits: joinEdits([...earlier.ignoredEdits, ...run.ignoredEdits]),
    commits: earlier.commits + run.commits,
    position: run.position,
  };
}

/**
 * Sets apart what the user has changed since a run ended. `atEnd` and `now` are the task's changes at those two moments.
 * If the run turned A into B and the user then made it C, the step from A to B is still shown, but no gate looks at it.
 */
export function withoutUsersEdits(atEnd: TaskChanges, now: TaskChanges): TaskChanges {
  const users = new Set(pathsThatDiffer(atEnd.edits, now.edits));
  const usersIgnored = new Set(pathsThatDiffer(atEnd.ignoredEdits, now.ignoredEdits));
  const stillChanged = new Set(now.edits.map(({ path }) => path));
  // An edit that the user has simply taken back is gone, and the file is as free as it was at the start.
  const handedOver = atEnd.edits.filter(({ path }) => users.has(path) && stillChanged.has(path));
  return {
    edits: atEnd.edits.filter(({ path }) => !users.has(path)),
    ignoredEdits: atEnd.ignoredEdits.filter(({ path }) => !usersIgnored.has(path)),
    handedOver: handedOver.length > 0 ? [...atEnd.handedOver, handedOver] : atEnd.handedOver,
    usersFiles: [...new Set([...atEnd.usersFiles, ...[...users].filter((path) => stillChanged.has(path))])],
    commits: atEnd.commits,
    position: now.position,
  };
}

/** For two lists of edits made from the same start, the edits that lead from the first one's end to the second's. */
export function editsBetween(first: readonly FileEdit[], second: readonly FileEdit[]): FileEdit[] {
  const undone = first.map(({ path, before, after }) => ({ path, before: after, after: before }));
  return joinEdits([...undone, ...second]);
}

export function pathsThatDiffer(first: readonly FileEdit[], second: readonly FileEdit[]): string[] {
  return editsBetween(first, second).map(({ path }) => path);
}

export function isSameVersion(a: FileVersion | null, b: FileVersion | null): boolean {
  return a?.id === b?.id && a?.mode === b?.mode;
}

/** False for an edit of a file's permissions alone. */
export function changesBytes({ before, after }: FileEdit): boolean {
  return before?.id !== after?.id;
}

/** Why an edit cannot be undone, if it cannot. */
export function whyNotKept({ before, after }: FileEdit): string | undefined {
  return before?.notKept ?? after?.notKept;
}

/** Every edit of the task, oldest first, in lists that each name a file once. */
export function stepsOf({ handedOver, edits }: TaskChanges): FileEdit[][] {
  return [...handedOver, edits];
}

/** Each file that the task has changed, once, with the lines of all its steps. */
export async function differencesOf(task: TaskChanges, tree: WorkTree) {
  const byPath = new Map<string, FileDifference & { notKept?: string }>();
  for (const edits of stepsOf(task)) {
    const notKept = new Map(edits.map((edit) => [edit.path, whyNotKept(edit)]));
    for (const difference of await tree.compare(edits)) {
      const { path, from = path, status, lines } = difference;
      const earlier = byPath.get(path);
      const sum = (key: "added" | "removed"): number => (earlier?.lines?.[key] ?? 0) + (lines?.[key] ?? 0);
      byPath.set(path, {
        ...(earlier && status === "modified" ? earlier : difference),
        lines: lines && { added: sum("added"), removed: sum("removed") },
        notKept: notKept.get(path) ?? notKept.get(from),
      });
    }
  }
  return [...byPath.values()].sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** The steps of a task as unified diffs, and the edits that those cannot show. */
export async function patchOf(steps: readonly FileEdit[][], tree: WorkTree) {
  const parts: Uint8Array[] = [];
  for (const edits of steps) parts.push(await tree.patch(edits));
  const notShown = steps.flat().filter(({ before, after }) => before?.isStored === false || after?.isStored === false);
  return { parts, notShown };
}

/** Joins the edits of each file into one, from its first version to its last. One that changes nothing is dropped. */
function joinEdits(edits: readonly FileEdit[]): FileEdit[] {
  const joined = new Map<string, FileEdit>();
  for (const edit of edits) joined.set(edit.path, { ...edit, before: (joined.get(edit.path) ?? edit).before });
  return [...joined.values()].filter(({ before, after }) => !isSameVersion(before, after));
}
