import { createHash } from "node:crypto";
import { rm } from "node:fs/promises";
import * as v from "valibot";
import { Spending, supervisorOf } from "../../core/index.ts";
import type { Prompt } from "../../core/supervisor.ts";
import type { FileInfo } from "../../ports/file-system.ts";
import type { SavedSession } from "../../ports/session-archive.ts";
import type { CommandPorts } from "./console.ts";
import { findPinned, type Pin, type Whereabouts } from "./pin.ts";
import { RunOptions } from "./run-options.ts";

const MAX_BYTES = 200_000_000;
/** A session that is missing may be one that Pi has yet to save, or lie on a disk that is not mounted today. */
export const KEPT_FOR_MS = 30 * 24 * 3_600_000;
/** Pi's `--api-key`, and an extension's flag that is named like it. */
const SECRET_OPTION = /^--(?:[\w-]*-)?(?:api-?key|key|token|secret|password)(?==|$)/i;

/** All that it takes to start a run, or to take it up again. */
export interface Run extends Whereabouts {
  /** Epoch ms. */
  startedAt: number;
  options: RunOptions;
  /** What every launch of Pi gets, apart from the session and the agent folder. */
  piOptions: string[];
  prompts: Prompt[];
  /** The names of the options that were left out of the saved copy, as they hold secrets. */
  withheld?: string[];
  /** How many of the prompts were still to be sent when this was saved. A run of 0.2 has no count. */
  unsent?: number;
  /** The prompts from this one on were left by an earlier run, and wait for a `resume` with no message. */
  heldFrom?: number;
  /** The check and the review wait for the last of those prompts. */
  defersGates?: boolean;
  /** What a crashed run had spent, where this one goes on with its budget. */
  spentBefore?: Spending;
  /** The user wrote the first prompt knowing how the session ends. */
  isReply?: boolean;
  /** `--detach` has started this process, and waits to hear that the run is under way. */
  isDetached?: boolean;
  /** The user has given `resume` a message, which ends a wait as one from `say` does. */
  endsWait?: boolean;
  hasNewModel?: boolean;
  /** Agents or jobs of the session ended with an earlier process, and the model has not been told. */
  hasLostWork?: boolean;
}

const strings = v.array(v.string());
const SavedRun = v.object({
  version: v.literal(1),
  cwd: v.string(),
  sessionDir: v.optional(v.string()),
  pin: v.union([v.object({ path: v.string() }), v.object({ id: v.string() })]),
  startedAt: v.number(),
  options: RunOptions,
  piOptions: strings,
  withheld: v.optional(strings),
  unsent: v.optional(v.number()),
  spentBefore: v.optional(Spending),
  prompts: v.array(
    v.object({
      text: v.string(),
      piped: v.optional(v.string()),
      files: v.optional(strings),
      isAutomatic: v.optional(v.boolean()),
    }),
  ),
});

/** Runs are kept in the agent folder and never in the session: they name commands, and a session may be anyone's. */
export async function saveRun(run: Run, ports: CommandPorts): Promise<void> {
  const piOptions: string[] = [];
  const withheld = new Set(run.withheld);
  const rest = [...run.piOptions];
  for (let option = rest.shift(); option !== undefined; option = rest.shift()) {
    const secret = SECRET_OPTION.exec(option)?.[0];
    if (!secret) piOptions.push(option);
    else withheld.add(secret);
    if (secret === option && (option === "--api-key" || !rest[0]?.startsWith("-"))) rest.shift();
  }
  const saved = v.parse(SavedRun, { ...run, version: 1, piOptions, withheld: [...withheld] });
  await ports.files.writeText(fileOf(run, ports), JSON.stringify(saved));
}

/** Makes `earlier` the session's newest run again, in place of one that never began. */
export async function restoreRun(earlier: Run, unbegun: Run, ports: CommandPorts): Promise<void> {
  await saveRun(earlier, ports);
  if (fileOf(unbegun, ports) !== fileOf(earlier, ports)) await rm(fileOf(unbegun, ports), { force: true });
}

/** Deletes the old files whose sessions are gone. One that cannot be read is left alone. In `scratch`, all that is old goes. */
export async function pruneRuns(scratch: string[], ports: CommandPorts): Promise<void> {
  const isOld = ({ modifiedAt }: FileInfo): boolean => modifiedAt <= ports.clock.now() - KEPT_FOR_MS;
  for (const folder of scratch) {
    for (const { name } of (await ports.files.list(folder)).filter(isOld)) {
      const path = `${folder}/${name}`;
      if ((await ports.files.list(path)).every(isOld)) await rm(path, { recursive: true, force: true });
    }
  }

  const Located = v.pipe(v.string(), v.parseJson(), v.pick(SavedRun, ["cwd", "sessionDir", "pin"]));
  for (const { name, kind } of (await ports.files.list(folderOf(ports))).filter(isOld)) {
    if (kind !== "file") continue;
    const path = `${folderOf(ports)}/${name}`;
    const read = v.safeParse(Located, await ports.files.readText(path, MAX_BYTES));
    if (read.success && !(await findPinned(read.output, ports))) await rm(path, { force: true });
  }
}

/** The newest run started in this folder that got as far as saving a session. With `sessionDir`, one saved there. */
export async function newestRun(ports: CommandPorts, sessionDir?: string) {
  const inDir = sessionDir ? (await ports.archive(sessionDir).list(ports.cwd)).map(({ path }) => path) : undefined;
  for await (const { run, session } of savedRuns(ports, (name) => name.startsWith(digest(ports.cwd)))) {
    if (session && (!inDir || run.sessionDir === sessionDir || inDir.includes(session.path))) return { run, session };
  }
  return undefined;
}

/** The process of this folder's newest run, if that is live and Pi has yet to save its session. */
export async function startingRun(ports: CommandPorts): Promise<number | undefined> {
  for await (const { run, session } of savedRuns(ports, (name) => name.startsWith(digest(ports.cwd))))
    return session ? undefined : supervisorOf(keyOf(run.pin), ports)?.pid;
  return undefined;
}

/** The newest run on this session. Undefined for a session that no run has worked on. */
export async function runOf({ id, path, cwd }: SavedSession, ports: CommandPorts): Promise<Run | undefined> {
  const parts = [digest(cwd), keyOf({ path }), keyOf({ id })];
  for await (const { run, session } of savedRuns(ports, (name) => parts.some((part) => name.includes(part)))) {
    if (session?.path === path) return run;
  }
  return undefined;
}

async function* savedRuns(
  ports: CommandPorts,
  mayMatch: (name: string) => boolean,
): AsyncGenerator<{ run: Run; session?: SavedSession }> {
  const files = (await ports.files.list(folderOf(ports))).filter(
    ({ name }) => name.endsWith(".json") && mayMatch(name),
  );
  for (const { name } of files.sort((a, b) => b.modifiedAt - a.modifiedAt)) {
    const path = `${folderOf(ports)}/${name}`;
    const text = (await ports.files.readText(path, MAX_BYTES)) ?? "";
    const read = v.safeParse(v.pipe(v.string(), v.parseJson(), SavedRun), text);
    // To pass over it could take up a run without its check and its budget.
    if (!read.success) throw new Error(`${path} holds a run's options and cannot be read. Delete it to go on without`);
    yield { run: read.output, session: await findPinned(read.output, ports) };
  }
}

/** A short name for a pinned session, fit for a file. */
export function keyOf(pin: Pin): string {
  return digest("path" in pin ? pin.path : pin.id);
}

export function digest(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 16);
}

function fileOf({ cwd, pin }: Run, ports: CommandPorts): string {
  return `${folderOf(ports)}/${digest(cwd)}-${keyOf(pin)}.json`;
}

export function folderOf({ places }: CommandPorts): string {
  return `${places.agentDir}/stamina-runs`;
}
