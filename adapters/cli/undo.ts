import { relative, resolve, sep } from "node:path";
import { createInterface } from "node:readline/promises";
import { parseArgs } from "node:util";
import { count, liveHolder, oneLine, shellWord, supervisorOf } from "../../core/index.ts";
import {
  changesNow,
  differencesOf,
  planUndo,
  stepsOf,
  type TaskChanges,
  type UndoPlan,
  type WorkRecord,
} from "../../core/work.ts";
import type { FileEdit, TreePosition, WorkTree } from "../../ports/work-tree.ts";
import { type CommandPorts, Refusal, UsageError, warn } from "./console.ts";
import { soleRun } from "./live-runs.ts";
import { trackedTaskOf } from "./work-records.ts";
import { SESSION_FLAGS } from "./run-options.ts";

/** `pi-stamina undo`: puts the files that the latest task has changed back as they were. Exits 1 if that failed for any. */
export async function undo(args: string[], ports: CommandPorts): Promise<number> {
  const { values, positionals: paths } = parseArgs({ args, options: SESSION_FLAGS, allowPositionals: true });
  const { session: target, "session-dir": sessionDir } = values;
  if (paths.includes("")) throw new UsageError("A path is empty");
  const session = await soleRun({ target, sessionDir }, ports);
  const refuseIfLive = (): void => {
    const holder = supervisorOf(session.id, ports) ?? liveHolder(session.id, ports);
    if (holder)
      throw new Refusal(
        `Session ${session.id} is live, in process ${holder.pid}. End it first, as with pi-stamina stop`,
      );
  };
  refuseIfLive();

  const { record, tree } = await trackedTaskOf(session, sessionDir, ports);
  const position = await tree.position();
  const whyPaths = paths.length === 0 && whyPathsAreNeeded(record, position);
  if (whyPaths)
    throw new Refusal(`${whyPaths}. Name the files or folders to put back; pi-stamina diff --stat lists them`);
  const task = record.end?.task ?? (await changesNow(record, tree));
  const isWanted = await selectionOf(paths, task, tree, ports.cwd);

  let plan = await planUndo(task, isWanted, tree);
  if (plan.edits.length > 0 && process.stdin.isTTY && process.stderr.isTTY) {
    if (!(await confirm(plan))) throw new Error("Nothing was undone");
    // The question may have stood for hours.
    refuseIfLive();
    const agreed = new Set([...plan.edits, ...plan.spared].map(({ path }) => path));
    plan = await planUndo(task, (path) => agreed.has(path), tree);
  }

  const { keptIn, failures } = await tree.restore(plan.edits);
  const failed = new Set(failures.map(({ path }) => path));
  const done = plan.edits.filter(({ path }) => !failed.has(path));
  const lines = [
    ...done.map((edit) => `${edit.before ? "Put back" : "Removed "}  ${nameOf(edit)}`),
    ...[...plan.spared, ...failures].map((file) => `Left      ${nameOf(file)}: ${oneLine(file.reason, 1000)}`),
    done.length === 0 && "Nothing was undone.",
    keptIn && `What this replaced is kept for 30 days. To get it back: ${commandToCopy(keptIn, tree.root)}`,
    paths.length === 0 && howToDropCommits(record, task, position),
  ];
  process.stdout.write(`${lines.filter(Boolean).join("\n")}\n`);
  if (failures.length > 0) warn(`${count(failures.length, "file")} could not be put back.`);
  return failures.length > 0 ? 1 : 0;
}

function whyPathsAreNeeded({ end, hasCrashed, start }: WorkRecord, { branch }: TreePosition): string | undefined {
  if (!end || hasCrashed) return "The run crashed, so its edits cannot be told from any of yours since";
  if (branch === start.branch) return undefined;
  const nameOfBranch = (name: string | null): string => (name === null ? "no branch" : `the branch ${name}`);
  return `The run started on ${nameOfBranch(start.branch)}, and you are on ${nameOfBranch(branch)}`;
}

/** A path is taken from the working folder, and failing that from the root, as `diff` and `report` print it. */
async function selectionOf(written: readonly string[], task: TaskChanges, tree: WorkTree, cwd: string) {
  const { root } = tree;
  const changed = stepsOf(task).flat();
  const covers = (wanted: string, path: string): boolean => wanted === "" || `${path}/`.startsWith(`${wanted}/`);
  const wanted = written.map((path) => {
    const readings = /^\.\.?(?:[/\\]|$)/.test(path) ? [cwd] : [cwd, root];
    const found = readings
      .map((folder) => relative(root, resolve(folder, path)).replaceAll(sep, "/"))
      .find((each) => changed.some((edit) => covers(each, edit.path)));
    if (found === undefined) throw new Refusal(`The run has not changed ${path}. See pi-stamina diff --stat`);
    return found;
  });
  if (wanted.length === 0) return (): boolean => true;
  const isNamed = (path: string): boolean => wanted.some((each) => covers(each, path));
  // Removing a renamed file without putting it back under its old name would leave the user with neither.
  const oldNames = new Set(
    (await differencesOf(task, tree)).filter(({ path }) => isNamed(path)).map(({ from }) => from),
  );
  return (path: string): boolean => isNamed(path) || oldNames.has(path);
}

async function confirm({ edits, spared }: UndoPlan): Promise<boolean> {
  for (const edit of edits) process.stderr.write(`${edit.before ? "put back" : "remove  "}  ${nameOf(edit)}\n`);
  for (const file of spared) process.stderr.write(`leave     ${nameOf(file)}: ${file.reason}\n`);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  // Ctrl-C and Ctrl-D reject the question, and mean no.
  const answer = await terminal.question(`Undo ${count(edits.length, "file")}? [y/N] `).catch(() => "");
  terminal.close();
  return /^y(?:es)?$/i.test(answer.trim());
}

/** Not `cp`, which writes through a link that has been put back, and so over the file that it leads to. */
function commandToCopy(from: string, to: string): string {
  return `tar -C ${shellWord(from)} -cf - . | tar -C ${shellWord(to)} -xmpf -`;
}

function howToDropCommits(
  { start, hasUsersCommits }: WorkRecord,
  task: TaskChanges,
  now: TreePosition,
): string | undefined {
  if (task.commits === 0 || now.commit === start.commit) return undefined;
  const stay = `No branch was moved, so the run's ${count(task.commits, "commit")} can still be seen in git log.`;
  if (hasUsersCommits || now.commit !== task.position.commit)
    return `${stay} You have made others since. To choose which to drop: git rebase -i ${start.commit ?? "--root"}`;
  const command = start.commit ? `git reset ${start.commit}` : "git update-ref -d HEAD && git reset";
  return `${stay} To drop ${task.commits === 1 ? "it" : "them"} and keep the files as they are now: ${command}`;
}

function nameOf({ path }: Pick<FileEdit, "path">): string {
  return oneLine(path, 1000);
}
