import { rm } from "node:fs/promises";
import type { Journal } from "../../core/index.ts";
import { readActiveBranch } from "../../core/recovery.ts";
import { newChronicle } from "../../core/report.ts";
import { recordIn, type TrackedTask, type WorkRecord } from "../../core/work.ts";
import type { SavedSession } from "../../ports/session-archive.ts";
import type { CommandPorts } from "./console.ts";
import { digest, KEPT_FOR_MS } from "./saved-runs.ts";

export interface FoundRecord {
  folder: string;
  record: WorkRecord;
}

/** The folder for a task that starts now. A session has no id yet at that point, but it will record the time. */
export function taskFolder(cwd: string, startedAt: number, ports: CommandPorts): string {
  return `${recordsFolder(ports)}/${digest(cwd)}-${startedAt}`;
}

export function checkOutputFile(cwd: string, runStartedAt: number, ports: CommandPorts): string {
  return `${taskFolder(cwd, runStartedAt, ports)}.check`;
}

/** The record of the task that the session's latest run belongs to. */
export async function findRecord(
  cwd: string,
  { launch }: Journal,
  ports: CommandPorts,
): Promise<FoundRecord | undefined> {
  if (!launch) return undefined;
  const prefix = `${digest(cwd)}-`;
  const starts = (await ports.files.list(recordsFolder(ports)))
    .filter(({ name, kind }) => kind === "folder" && name.startsWith(prefix))
    .map(({ name }) => Number(name.slice(prefix.length)));
  // Most runs are their task's first, and a later one is most often of the task that began just before it.
  const distance = (start: number): number => Math.abs(start - launch.runStartedAt);
  for (const start of starts.sort((a, b) => distance(a) - distance(b))) {
    const folder = taskFolder(cwd, start, ports);
    // Another task's record that cannot be read is no concern of this one.
    const record = await recordIn(folder, ports.files)
      .read()
      .catch((error: unknown) => {
        if (start === launch.runStartedAt) throw error;
      });
    if (record?.runs.includes(launch.runStartedAt)) return { folder, record };
  }
  return undefined;
}

/** Opens the tree of a record. Rejects when the folder is no longer in that repository. */
export async function openTracked(
  cwd: string,
  { folder, record }: FoundRecord,
  ports: CommandPorts,
): Promise<TrackedTask> {
  const tree = await ports.openWorkTree({ cwd, store: folder });
  if (typeof tree === "string") throw new Error(`The run's repository cannot be read (${tree})`);
  if (tree.root !== record.root) throw new Error(`The run's repository was ${record.root}, and is now ${tree.root}`);
  return { tree, folder, files: ports.files };
}

/** For `diff` and `undo`. Rejects, in words for the user, when the session has no record. */
export async function trackedTaskOf(session: SavedSession, sessionDir: string | undefined, ports: CommandPorts) {
  const found = await findRecord(session.cwd, await journalOf(session, sessionDir, ports), ports);
  if (!found)
    throw new Error(
      `Session ${session.id} has no record of changes. One is kept for 30 days, of each pi-stamina run in a git repository`,
    );
  return { ...(await openTracked(session.cwd, found, ports)), record: found.record };
}

export async function journalOf(
  session: SavedSession,
  sessionDir: string | undefined,
  ports: CommandPorts,
): Promise<Journal> {
  const { reader } = await readActiveBranch(ports.archive(sessionDir), session.path, () => newChronicle(ports.profile));
  return reader.journal;
}

/** Deletes the records that nothing has written to for 30 days. */
export async function pruneRecords(ports: CommandPorts): Promise<void> {
  for (const { name, modifiedAt } of await ports.files.list(recordsFolder(ports))) {
    if (/^[\da-f]{16}-\d/.test(name) && modifiedAt < ports.clock.now() - KEPT_FOR_MS)
      await rm(`${recordsFolder(ports)}/${name}`, { recursive: true, force: true });
  }
}

function recordsFolder({ places }: CommandPorts): string {
  return `${places.agentDir}/stamina-work`;
}
