import { parseArgs, styleText } from "node:util";
import { count, oneLine } from "../../core/index.ts";
import { changesNow, differencesOf, patchOf, stepsOf, whyNotKept } from "../../core/work.ts";
import type { FileDifference } from "../../ports/work-tree.ts";
import { type CommandPorts, warn } from "./console.ts";
import { chosenSession } from "./named-session.ts";
import { trackedTaskOf } from "./work-records.ts";
import { SESSION_FLAGS } from "./run-options.ts";

const OPTIONS = { ...SESSION_FLAGS, stat: { type: "boolean" } } as const;
const COLOURS: Record<string, "green" | "red" | "cyan"> = { "+": "green", "-": "red", "@": "cyan" };
/** What a terminal would obey, or would show in another order. Tabs are text. */
const CONTROLS = /(?!\t)[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

/** `pi-stamina diff`: prints what the latest task has changed. */
export async function diff(args: string[], ports: CommandPorts): Promise<number> {
  const { session: target, "session-dir": sessionDir, stat } = parseArgs({ args, options: OPTIONS }).values;
  const session = await chosenSession({ target, sessionDir }, ports);
  const { record, tree } = await trackedTaskOf(session, sessionDir, ports);
  const task = record.end?.task ?? (await changesNow(record, tree));
  if (!record.end) warn("The run has no end on record, so this is the tree as it is now, with any edits of yours.");
  if (task.edits.length + task.handedOver.length === 0) {
    warn("No file has changed.");
    return 0;
  }
  if (stat) {
    process.stdout.write(statOf(await differencesOf(task, tree), task.commits));
    return 0;
  }

  const { parts, notShown } = await patchOf(stepsOf(task), tree);
  // A pipe gets the bytes as they are, so that `git apply` can take them.
  for (const part of parts) process.stdout.write(process.stdout.isTTY ? forTerminal(part) : part);
  for (const edit of notShown) warn(`Not shown, as ${whyNotKept(edit)}: ${edit.path}`);
  return 0;
}

function statOf(differences: readonly FileDifference[], commits: number): string {
  const rows = differences.map(({ status, path, from, lines }) => {
    const name = oneLine(from === undefined ? path : `${from} -> ${path}`, 1000);
    return `${status.padEnd(8)} ${(lines ? `+${lines.added} -${lines.removed}` : "").padStart(13)}  ${name}\n`;
  });
  const total = (key: "added" | "removed"): number =>
    differences.reduce((sum, { lines }) => sum + (lines?.[key] ?? 0), 0);
  const summary = `${count(differences.length, "file")}, +${total("added")} -${total("removed")}, ${count(commits, "commit")}`;
  return `${rows.join("")}${summary}\n`;
}

function forTerminal(patch: Uint8Array): string {
  const lines = new TextDecoder().decode(patch).split(/\r?\n/);
  const shown = lines.map((line) => {
    const text = line.replace(
      CONTROLS,
      (char) => `<U+${char.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}>`,
    );
    const colour = COLOURS[line.charAt(0)];
    return colour ? styleText(colour, text) : text;
  });
  return shown.join("\n");
}
