// What tracking, `diff` and `undo` cost in a small repository and in a large one.
import { execFileSync } from "node:child_process";
import { openGitTree } from "../../adapters/git/work-tree.ts";
import { commitProject, inProject } from "../lab/git.ts";
import { bash, CLI, FINAL, type Lab, withLab } from "../lab/index.ts";
import { atMost, type Figure, inTurns } from "./figure.ts";
import { quickest } from "./sessions.ts";

const ROUNDS = 5;
const FILES_IN_FOLDER = 100;
const SIZES = [
  { files: 100, changed: 5, mostForTracking: Infinity },
  { files: 50_000, changed: 1000, mostForTracking: 12 },
];

export async function workFigures(): Promise<Figure[]> {
  const figures = [];
  for (const size of SIZES) figures.push(...(await figuresAt(size)));
  return figures;
}

function figuresAt({ files, changed, mostForTracking }: (typeof SIZES)[number]): Promise<Figure[]> {
  const edit = `git ls-files | head -${changed} | while read -r file; do echo edited >> $file; done`;
  const agent = (_seen: unknown, lab: Lab) => (lab.times(1) ? { calls: [bash(edit)] } : { text: FINAL });

  return withLab({ mode: "run", agent }, async (lab) => {
    for (let index = 0; index < files; index++)
      lab.write(`project/${Math.floor(index / FILES_IN_FOLDER)}/${index}.txt`, `line of file ${index}\n`.repeat(100));
    commitProject(lab);
    // Git reads every file that is as new as its index, until the index is written again.
    inProject(lab, "sleep 1; git status");

    const options = { cwd: lab.path("project"), env: lab.env, maxBuffer: Infinity };
    const git = (...args: string[]) => quickest(() => execFileSync("git", args, options), 1);
    const stamina = (command: string) => quickest(() => execFileSync(process.execPath, [CLI, command], options), 1);
    /** Measures a command that takes the run's edits back, and makes them again. */
    const redoing = (measure: () => Promise<number>) => () => measure().finally(() => inProject(lab, edit));

    const tree = await openGitTree({ cwd: lab.path("project"), store: lab.path("record") });
    if (typeof tree === "string") throw new Error(tree);
    const track = () => quickest(() => tree.mark().then(() => tree.changes()), 1);
    const tracking = await inTurns(ROUNDS, track, () => git("status"));

    await lab.run();
    const diff = await inTurns(
      ROUNDS,
      () => stamina("diff"),
      () => git("diff"),
    );
    const undo = await inTurns(
      ROUNDS,
      redoing(() => stamina("undo")),
      redoing(() => git("restore", ".")),
    );
    const size = `${changed.toLocaleString("en")} of ${files.toLocaleString("en")} files`;
    return [
      atMost(
        mostForTracking,
        `Recording ${files.toLocaleString("en")} files, and finding the changes`,
        "git status",
        tracking,
      ),
      atMost(Infinity, `diff of ${size}`, "git diff", diff),
      atMost(Infinity, `undo of ${size}`, "git restore", undo),
    ];
  });
}
