import { dirname, join } from "node:path";
import { parseArgs } from "node:util";
import { shellWord } from "../../core/index.ts";
import { findSession, newestSession } from "../../core/recovery.ts";
import { addressOf, type SessionAddress } from "../../core/report.ts";
import type { SavedSession, SessionArchive } from "../../ports/session-archive.ts";
import { type CommandPorts, Refusal, UsageError, warn } from "./console.ts";
import { absolute } from "./pin.ts";
import { newestRun, startingRun } from "./saved-runs.ts";
import { SESSION_FLAGS } from "./run-options.ts";

type OutputFormat = "json" | "markdown";

export interface NamedSession {
  session: SavedSession;
  archive: SessionArchive;
  format?: OutputFormat;
}

/** Reads `[--session-dir DIR] [--session ID | path | id]`, and a flag for each of the command's formats. */
export async function namedSession(
  command: string,
  args: string[],
  ports: CommandPorts,
  formats: readonly OutputFormat[] = ["json"],
): Promise<NamedSession> {
  const flags = Object.fromEntries(formats.map((name) => [name, { type: "boolean" } as const]));
  const options = { ...flags, ...SESSION_FLAGS };
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const [target, extra] = [...(values.session === undefined ? [] : [values.session]), ...positionals];
  if (extra !== undefined) throw new UsageError(`${command} takes one session. Put a path with spaces in quotes`);
  const [format, another] = formats.filter((name) => name in values);
  if (another) throw new UsageError(`--${format} and --${another} cannot be used together`);

  const sessionDir = values["session-dir"];
  const archive = ports.archive(sessionDir);
  const session = await chosenSession({ target, sessionDir }, ports);
  const newest = target ? undefined : await newestSession(archive, session.cwd);
  if (newest && newest.path !== session.path)
    warn(`This is the folder's newest run. For its newest session, add --session ${shellWord(newest.id)}`);
  return { session, archive, format };
}

/**
 * The session that a command is about. `target` is a path or an id. Without one, it is the newest run of this folder or
 * of one around it, and where there has been no run, the newest session. Rejects when there is none.
 */
export async function chosenSession(
  { target, sessionDir }: { target?: string; sessionDir?: string },
  ports: CommandPorts,
): Promise<SavedSession> {
  if (target === "") throw new UsageError("The path or id is empty");
  const archive = ports.archive(sessionDir);
  if (target) return findSession(archive, target);

  const folders = await foldersAround(ports);
  for (const cwd of folders) {
    // The run before it would otherwise be taken for it, with its outcome and its exit code.
    const pid = await startingRun({ ...ports, cwd });
    if (pid)
      throw new Refusal(`A run is starting here, and has no session yet. Try again, or end it with: kill ${pid}`);
    const found = await newestRun({ ...ports, cwd }, sessionDir && absolute(sessionDir, ports));
    if (found) return found.session;
  }
  for (const cwd of folders) {
    const session = await newestSession(archive, cwd);
    if (session) return session;
  }
  throw new Error(`No session was found for ${ports.cwd}. Give a path or an id, or see pi-stamina scan`);
}

/** How a command that we print names this session. */
export async function printedAddress(session: SavedSession, ports: CommandPorts): Promise<SessionAddress> {
  const agentDir = ports.isOtherAgentDir ? ports.places.agentDir : undefined;
  return { ...(await addressOf(session, ports.archive())), agentDir };
}

/**
 * The working folder and those above it, nearest first, up to the root of its repository. The home folder and the root
 * of the disk count only when the user is in them, or a run there would pass for the run of every project.
 */
export async function foldersAround({ cwd, files, places }: CommandPorts): Promise<string[]> {
  const folders = [cwd];
  // A folder that may not be looked into is no root.
  const isRoot = (folder: string) => files.info(join(folder, ".git")).catch(() => undefined);
  for (let folder = cwd; folder !== places.home && !(await isRoot(folder));) {
    folder = dirname(folder);
    if (folder === places.home || folder === dirname(folder)) break;
    folders.push(folder);
  }
  return folders;
}

/** The root of the repository that holds a folder, to judge by its `.git` alone. */
export async function repositoryAround(cwd: string, ports: CommandPorts): Promise<string | undefined> {
  const outermost = (await foldersAround({ ...ports, cwd })).at(-1);
  return (await ports.files.info(`${outermost}/.git`)) ? outermost : undefined;
}
