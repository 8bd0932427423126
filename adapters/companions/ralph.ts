import * as v from "valibot";
import { oneLine, readSettingsFile } from "../../core/index.ts";
import type { FileSystem } from "../../ports/file-system.ts";
import type { LoopCompanion, WorkLoop } from "../../ports/work-loop.ts";

const HEADED_PROMPT = /RALPH LOOP: ([^|\n]{1,200})\| Iteration (\d+)/;
const PLAIN_PROMPT = /You are in a Ralph loop \(iteration (\d+)/;
const TASK_FILE = /\.ralph\/([^\s/]{1,200})\.md/;
const MOST_STATE_FILES = 200;

const LoopState = v.object({
  name: v.string(),
  taskFile: v.string(),
  iteration: v.fallback(v.number(), 0),
  maxIterations: v.fallback(v.number(), 0),
  status: v.optional(v.string()),
  active: v.optional(v.boolean()),
});

const COMPLETE = "<promise>COMPLETE</promise>";

/** The Ralph extension, which prompts the model again and again until it says that the task is complete. */
export function ralph(files: FileSystem): LoopCompanion {
  return {
    name: "Ralph",
    reminder: `You are in a Ralph loop: end an iteration with ralph_done, and write ${COMPLETE} only when the whole loop is truly finished.`,
    iterationIn: parsePrompt,
    endsIteration: (entry) =>
      (entry.kind === "result" && entry.tool === "ralph_done" && !entry.isError) ||
      (entry.kind === "reply" && entry.text.includes(COMPLETE)),
    saved: (cwd) => readLoops(files, cwd),
  };
}

function parsePrompt(text: string): ReturnType<LoopCompanion["iterationIn"]> {
  const [, name, headedIteration] = HEADED_PROMPT.exec(text) ?? [];
  const iteration = headedIteration ?? (text.includes("ralph_done") ? PLAIN_PROMPT.exec(text)?.[1] : undefined);
  if (iteration === undefined) return undefined;
  return { loop: oneLine(name ?? TASK_FILE.exec(text)?.[1] ?? "unnamed"), iteration: Number(iteration) };
}

/** The loops that have a state file in the project, newest first. Files that are not a loop's state are passed over. */
async function readLoops(files: FileSystem, cwd: string): Promise<WorkLoop[]> {
  const listed = await files.list(`${cwd}/.ralph`).catch(() => []);
  const newest = listed.filter(({ name }) => name.endsWith(".state.json")).sort((a, b) => b.modifiedAt - a.modifiedAt);
  const loops: WorkLoop[] = [];
  for (const file of newest.slice(0, MOST_STATE_FILES)) {
    const saved = await readSettingsFile(files, `${cwd}/.ralph/${file.name}`).catch(() => undefined);
    const state = v.safeParse(LoopState, saved);
    if (!state.success) continue;
    const { name, taskFile, iteration, maxIterations, status, active } = state.output;
    const isActive = status === undefined ? active === true : status === "active";
    loops.push({ name: oneLine(name), taskFile: oneLine(taskFile), iteration, maxIterations, active: isActive });
  }
  return loops;
}
