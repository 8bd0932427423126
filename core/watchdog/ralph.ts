import * as v from "valibot";
import type { FileSystem } from "../../ports/file-system.ts";
import type { Entry } from "../../ports/transcript.ts";
import { isSubstantive, userWordsIn } from "../authorship.ts";
import { readSettingsFile } from "../settings/file.ts";
import { oneLine } from "../text/quoting.ts";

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

export interface Loop {
  name: string;
  taskFile: string;
  iteration: number;
  maxIterations: number;
  active: boolean;
}

export interface RalphPrompt {
  loop: string;
  iteration: number;
  /** Its place on the branch. */
  index: number;
}

/** The prompt of a Ralph iteration that has not ended, and that the user has not moved on from. */
export function unresolvedPrompt(branch: readonly Entry[]): RalphPrompt | undefined {
  const isUsers = userWordsIn(branch);
  for (let index = branch.length - 1; index >= 0; index--) {
    const entry = branch[index];
    if (entry?.kind === "result" && entry.tool === "ralph_done" && !entry.isError) return undefined;
    if (entry?.kind === "reply" && entry.text.includes("<promise>COMPLETE</promise>")) return undefined;
    if (entry?.kind !== "user") continue;
    const prompt = parsePrompt(entry.text);
    if (prompt) return { ...prompt, index };
    if (isUsers(entry) && isSubstantive(entry)) return undefined;
  }
  return undefined;
}

function parsePrompt(text: string): Omit<RalphPrompt, "index"> | undefined {
  const [, name, headedIteration] = HEADED_PROMPT.exec(text) ?? [];
  const iteration = headedIteration ?? (text.includes("ralph_done") ? PLAIN_PROMPT.exec(text)?.[1] : undefined);
  if (iteration === undefined) return undefined;
  return { loop: oneLine(name ?? TASK_FILE.exec(text)?.[1] ?? "unnamed"), iteration: Number(iteration) };
}

/** The loops that have a state file in the project, newest first. Files that are not a loop's state are passed over. */
export async function readLoops(files: FileSystem, cwd: string): Promise<Loop[]> {
  const listed = await files.list(`${cwd}/.ralph`).catch(() => []);
  const newest = listed.filter(({ name }) => name.endsWith(".state.json")).sort((a, b) => b.modifiedAt - a.modifiedAt);
  const loops: Loop[] = [];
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
