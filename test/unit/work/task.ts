// A task's record as `run` and `resume` keep it, on any work tree.
import { memoryFiles } from "../../../composition/testing.ts";
import { recordIn } from "../../../core/work/record.ts";
import { patchOf, stepsOf } from "../../../core/work/task-changes.ts";
import { recordRunStart, carryOver, recordRunEnd } from "../../../core/work/tracking.ts";
import { planUndo } from "../../../core/work/undo-plan.ts";

export function taskOn(tree) {
  const tracked = { tree, folder: "/record", files: memoryFiles() };
  const saved = () => recordIn(tracked.folder, tracked.files).read();
  let runs = 0;

  async function begin(terms = {}) {
    const earlier = await saved();
    const carried = earlier && (await carryOver(earlier, tree));
    return recordRunStart({ startedAt: ++runs, protect: [], ...terms }, carried, tracked);
  }

  return {
    ...tracked,
    begin,

    /** One whole run, the task's first or a later one. Gives the record of its end, and each changed file as a line. */
    async run(work, terms = {}) {
      const { record, unmatched } = await begin(terms);
      await work();
      await recordRunEnd(record, runs, tracked);
      const { end } = await saved();
      return { ...end, unmatched, changed: end.files.map(({ status, path }) => `${status} ${path}`) };
    },

    async diff() {
      const { parts } = await patchOf(stepsOf((await saved()).end.task), tree);
      return Buffer.concat(parts).toString();
    },

    /** `left` gives the reason for each file that was not put back. */
    async undo() {
      const { edits, spared } = await planUndo((await saved()).end.task, () => true, tree);
      const { keptIn, failures } = await tree.restore(edits);
      return { keptIn, left: Object.fromEntries([...spared, ...failures].map(({ path, reason }) => [path, reason])) };
    },
  };
}
