import { type Journal, messageOf } from "../../core/index.ts";
import { readCheckOutput, type WorkReport } from "../../core/work.ts";
import type { SavedSession } from "../../ports/session-archive.ts";
import { type CommandPorts, warn } from "./console.ts";
import { checkOutputFile, findRecord, type FoundRecord, openTracked } from "./work-records.ts";

type InFolder = Pick<SavedSession, "cwd">;

/** What the session's latest task has changed. Only a live or crashed run makes this read the tree. Never rejects. */
export async function workOf(
  { cwd }: InFolder,
  journal: Journal,
  ports: CommandPorts,
): Promise<Omit<WorkReport, "review">> {
  try {
    const found = await findRecord(cwd, journal, ports);
    // The user may since have given the session another task, without `run`. The time alone would mislead, if the
    // clock was set back in the run, and the order alone would, if `say` reopened the run with a new task.
    const isLaterTask = !journal.wasSupervised && journal.tallies.task.startedAt > (found?.record.end?.at ?? Infinity);
    if (!found || isLaterTask) return { lookAt: [] };
    const { files, task, lookAt } = found.record.end ?? (await lookNow(cwd, found, ports));
    return { changes: { files, commits: task.commits }, lookAt };
  } catch (error) {
    warn(`The changes cannot be shown: ${messageOf(error)}.`);
    return { lookAt: [] };
  }
}

/** What the latest failed check of the session's last run printed. No redactor has seen it, so it is for a screen only. */
export async function checkOutputOf(
  { cwd }: InFolder,
  { launch }: Journal,
  ports: CommandPorts,
): Promise<string | undefined> {
  return launch && readCheckOutput(checkOutputFile(cwd, launch.runStartedAt, ports), ports.files);
}

async function lookNow(cwd: string, found: FoundRecord, ports: CommandPorts) {
  const { workNow } = await import("../../core/work.ts");
  return workNow(found.record, await openTracked(cwd, found, ports));
}
