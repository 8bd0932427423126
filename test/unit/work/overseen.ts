// A supervised run on the fakes, with its real gates over a work tree in memory.
import { memoryWorkTree } from "../../../composition/testing.ts";
import { createOversight } from "../../../core/work/oversight.ts";
import { createHarness, say, step, user } from "../../sim/harness.ts";
import { taskOn } from "./task.ts";

export const CLAIM = say("All done. The tests pass.");
export const FILES = {
  "queue.js": "broken\n",
  "test/queue.test.js": "expects two\nexpects three\n",
  "package.json": '{ "scripts": { "test": "sh ci.sh" } }',
  "ci.sh": "node --test\n",
};
export const FIX = { "queue.js": "mended\n" };
export const DELETE_TEST = { "test/queue.test.js": null };

/** Writes files, and deletes those that are null. */
export function edit(tree, files) {
  for (const [path, text] of Object.entries(files)) {
    if (text === null) tree.contents.delete(path);
    else tree.contents.set(path, text);
  }
}

/** The check fails while the code is broken and the test is as it was. `reviewer` is asked for, if it is given. */
export async function overseen({ check, protect = [], reviewer, isLastPrompt = true, ...options } = {}) {
  const tree = memoryWorkTree(FILES);
  const { folder, files, begin } = taskOn(tree);
  await begin({ check, protect });
  const failures = [];
  const oversight = createOversight(
    { folder, protect, checkOutputFile: "/output" },
    {
      cwd: tree.root,
      files,
      reviewer,
      openWorkTree: async () => tree,
      isLastPrompt: () => isLastPrompt,
      report: (what) => failures.push(what),
    },
  );
  const fails = () => Object.entries(FILES).every(([path, text]) => tree.contents.get(path) === text);
  const command = () => ({ exit: { kind: "exited", code: fails() ? 1 : 0 }, stdout: "1 failing" });
  const harness = createHarness({ audience: "supervised", command, ports: { oversight }, ...options });
  if (check) harness.keeper.setCheck(check);
  harness.session.append(user("Mend the queue."));

  /** Each turn is a reply, or files that the model edits with a call. After the last it claims success. */
  const play = (...turns) =>
    harness.run(() => {
      const turn = turns.shift() ?? CLAIM;
      if (turn.kind) return turn;
      edit(tree, turn);
      return step(harness.requests.length);
    });
  const lastTold = () => harness.requests.at(-1).messages.at(-1).text;
  return { harness, tree, record: files, failures, play, lastTold };
}
