import type { Message } from "../context.ts";
import { oneLine } from "../text/quoting.ts";
import { callsByResult, commandOf, pathOf } from "./history.ts";
import { evenCap, newestThatFit, sum, weighText } from "./weight.ts";

const CHANGING_TOOL = /edit|write|patch|create|replace/i;
const READING_TOOL = /read|view/i;
const FRAME_WEIGHT = 20;

/** Facts that code carries better than a model does, by title, within `budget`. The newest of each list stay. */
export function carryLists(
  history: readonly Message[],
  openWork: readonly string[],
  budget: number,
): [string, string][] {
  const changed = new Set<string>();
  const read = new Set<string>();
  const failed = new Map<string, string>();
  for (const [result, call] of callsByResult(history)) {
    const command = commandOf(call);
    if (command !== undefined) {
      failed.delete(command);
      if (result.isError) failed.set(command, `${oneLine(command, 200)} → ${oneLine(result.text.slice(-160))}`);
    }
    const path = pathOf(call);
    const files = CHANGING_TOOL.test(call.tool) ? changed : READING_TOOL.test(call.tool) ? read : undefined;
    if (path === undefined || result.isError || !files) continue;
    files.delete(path);
    files.add(path);
  }

  const lists = Object.entries({
    "still-running": openWork,
    "files-changed": [...changed],
    "files-read": [...read].filter((path) => !changed.has(path)),
    "commands-that-failed": [...failed.values()],
  })
    .filter(([, lines]) => lines.length > 0)
    .map(([title, lines]) => ({ title, lines: lines.map((line) => oneLine(line, 400)) }));

  const weights = lists.map(({ lines }) => sum(lines, (line) => weighText(line) + 1));
  const share = evenCap(weights, budget - lists.length * FRAME_WEIGHT);
  return lists.map(({ title, lines }) => {
    const shown = newestThatFit(lines, share);
    const earlier = shown.length < lines.length ? [`(${lines.length - shown.length} earlier ones left out)`] : [];
    return [title, [...earlier, ...shown].join("\n")];
  });
}
