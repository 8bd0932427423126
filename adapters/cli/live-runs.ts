import { supervisorOf } from "../../core/index.ts";
import { addressOf, optionsOf } from "../../core/report.ts";
import type { SavedSession } from "../../ports/session-archive.ts";
import { allChannels, type RunChannel } from "./channel.ts";
import { type CommandPorts, Refusal, warn } from "./console.ts";
import { chosenSession, foldersAround, printedAddress, repositoryAround } from "./named-session.ts";
import { runOf } from "./saved-runs.ts";

export interface LiveRun {
  session: SavedSession;
  channel: RunChannel;
}

/** The runs of other processes that are live now, and have saved their session. */
export async function liveRuns(ports: CommandPorts): Promise<LiveRun[]> {
  const found = [];
  for (const { channel, status } of await allChannels(ports)) {
    if (!supervisorOf(status.session.id, ports)) continue;
    const session = await ports
      .archive()
      .describe(status.session.path)
      .catch(() => undefined);
    if (session) found.push({ session, channel });
  }
  return found;
}

/**
 * The session for a command that must not act on the wrong run: the one that is named, or else the live run of this
 * folder or one around it, or else the newest. Refuses, and lists them, where several are live.
 */
export async function soleRun(
  choice: { target?: string; sessionDir?: string },
  ports: CommandPorts,
): Promise<SavedSession> {
  if (choice.target !== undefined) return chosenSession(choice, ports);
  const folders = await foldersAround(ports);
  const live = (await liveRuns(ports)).map(({ session }) => session).filter(({ cwd }) => folders.includes(cwd));
  const here = choice.sessionDir ? await savedIn(choice.sessionDir, live, ports) : live;
  if (here.length <= 1) return here[0] ?? chosenSession(choice, ports);

  for (const session of here) {
    const [first] = (await runOf(session, ports))?.prompts.filter(({ isAutomatic }) => !isAutomatic) ?? [];
    warn(`${await sessionOptions(session, ports)}${first ? `: ${(first.text || first.piped)?.slice(0, 80)}` : ""}`);
  }
  throw new Refusal(`${here.length} runs are live here. Name one with --session`);
}

/** The options that name this session to any of our commands, from any folder. */
export async function sessionOptions(session: SavedSession, ports: CommandPorts): Promise<string> {
  return optionsOf(await printedAddress(session, ports));
}

/** Two agents in one work tree overwrite each other's files, and each one's changes count as the other's too. */
export async function warnOfSharedTree(cwd: string, ports: CommandPorts): Promise<void> {
  const treeOf = async (folder: string): Promise<string> => (await repositoryAround(folder, ports)) ?? folder;
  const others = await liveRuns(ports);
  const tree = others.length > 0 && (await treeOf(cwd));
  for (const { session } of others) {
    if ((await treeOf(session.cwd)) !== tree) continue;
    warn(
      `Another run (session ${session.id}) is at work in ${tree}. The two may overwrite each other's files, and diff and undo will mix their changes. Give each a git worktree of its own.`,
    );
  }
}

async function savedIn(sessionDir: string, sessions: SavedSession[], ports: CommandPorts): Promise<SavedSession[]> {
  const archive = ports.archive(sessionDir);
  const isListed = await Promise.all(
    sessions.map(async (session) => (await addressOf(session, archive)).sessionDir === undefined),
  );
  return sessions.filter((_session, index) => isListed[index]);
}
