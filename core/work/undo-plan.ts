import type { FileEdit, WorkTree } from "../../ports/work-tree.ts";
import { nameOfFile } from "./conventions.ts";
import type { TaskChanges } from "./record.ts";
import { isSameVersion, stepsOf, whyNotKept } from "./task-changes.ts";

export interface UndoPlan {
  /** The edits to take back. Each file is still as the run left it. */
  edits: FileEdit[];
  /** The files that stay as they are. `reason` is a clause. */
  spared: { path: string; reason: string }[];
}

/** Which of the task's edits can be taken back without losing anything of the user's. */
export async function planUndo(
  task: TaskChanges,
  isWanted: (path: string) => boolean,
  tree: WorkTree,
): Promise<UndoPlan> {
  const plan: UndoPlan = { edits: [], spared: [] };
  const users = new Set(task.usersFiles);
  const own = new Set(task.edits);
  const edits = new Map(
    stepsOf(task)
      .flat()
      .map((edit) => [edit.path, edit]),
  );
  // After `gzip big.csv`, the added file is all that is left of one that cannot be put back.
  const stemOf = (path: string): string => nameOfFile(path).replace(/(?<=.)\..*/, "");
  const lost = new Set(
    task.edits.filter(({ before, after }) => before?.notKept && !after).map(({ path }) => stemOf(path)),
  );

  for (const [path, edit] of edits) {
    if (!isWanted(path)) continue;
    // Where a later run has changed the user's version, this edit leads back to that version.
    const obstacle = users.has(path) && !own.has(edit) ? "you changed it between two runs" : whyNotKept(edit);
    if (obstacle) {
      plan.spared.push({ path, reason: obstacle });
      continue;
    }
    if (!edit.before && lost.has(stemOf(path))) {
      plan.spared.push({
        path,
        reason: "it may be all that is left of a deleted file of its name, which was not kept",
      });
      continue;
    }
    const now = await tree.versionOf(path);
    if (isSameVersion(now, edit.after)) plan.edits.push(edit);
    else if (!isSameVersion(now, edit.before)) plan.spared.push({ path, reason: "it has changed since the run ended" });
  }
  return plan;
}
