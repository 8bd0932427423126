import { oneLine } from "../../text/quoting.ts";
import { LIST_CONFIG_KEYS, optionsWithoutFilters, SAFE_GIT_ENV, SAFE_GIT_OPTIONS } from "../../work/safe-git.ts";
import type { Machine } from "../ports.ts";

export interface Repository {
  path: string;
  /** The branch with its upstream and how far apart they are, then the changed files. Absent when git failed. */
  status?: string;
  commits?: string;
  /** It has filters, and the status was taken without them. */
  hasFilters: boolean;
  /** Its other worktrees. */
  worktrees: string[];
}

export interface Probe {
  repositories: Repository[];
  /** Why the list may be incomplete. */
  problem?: string;
}

interface ProbeOptions {
  signal?: AbortSignal;
  /** Whether a worktree was made for an agent, and so is to be looked at too. */
  isAgents?: (worktree: string) => boolean;
}

const MAX_PATHS = 96;
const MAX_REPOSITORIES = 12;
const COMMAND_MS = 10_000;
const BUDGET_MS = 29_000;
const STATUS_LINES = 40;

type Git = (folder: string, args: readonly string[]) => Promise<string | undefined>;

/** Looks at the repositories that hold these paths, and changes nothing. A file does not stand for its folder. */
export async function probeRepositories(
  paths: readonly string[],
  machine: Pick<Machine, "clock" | "files" | "processes">,
  { signal, isAgents }: ProbeOptions = {},
): Promise<Probe> {
  const { clock, files, processes } = machine;
  const deadline = clock.now() + BUDGET_MS;
  const probe: Probe = { repositories: [] };

  const git: Git = async (folder, args) => {
    const timeoutMs = Math.min(COMMAND_MS, deadline - clock.now());
    if (timeoutMs <= 0) probe.problem ??= "The time for git ran out.";
    if (probe.problem) return undefined;
    const command = { program: "git", args: ["-C", folder, ...SAFE_GIT_OPTIONS, ...args], env: SAFE_GIT_ENV };
    const { exit, stdout } = await processes.run({ ...command, timeoutMs, signal });
    if (exit.kind === "not-started") probe.problem = `git could not be run: ${exit.reason}`;
    return exit.kind === "exited" && exit.code === 0 ? stdout.replace(/\n$/, "") : undefined;
  };

  const queue = [...new Set(paths)].slice(0, MAX_PATHS);
  for (const path of queue) {
    if (probe.problem || probe.repositories.length === MAX_REPOSITORIES) break;
    signal?.throwIfAborted();
    // A word that only looks like a path may be too long for one, or lead where we may not look.
    const info = await files.info(path).catch(() => undefined);
    const root = info?.kind === "folder" && (await git(path, ["rev-parse", "--show-toplevel"]));
    if (!root || probe.repositories.some((known) => known.path === root)) continue;
    const repository = await describe(path, root, git);
    probe.repositories.push(repository);
    // An agent whose call never returned has no id by which to find its worktree.
    const ofAgents = repository.worktrees.filter((other) => isAgents?.(other) && !queue.includes(other));
    queue.push(...ofAgents.slice(0, MAX_PATHS - queue.length));
  }
  return probe;
}

async function describe(folder: string, root: string, git: Git): Promise<Repository> {
  const configKeys = await git(folder, LIST_CONFIG_KEYS);
  const noFilters = configKeys === undefined ? undefined : optionsWithoutFilters(configKeys);
  const statusArgs = ["status", "--porcelain=v1", "--branch", "--no-renames", "--ignore-submodules=all"];
  const [status, commits, worktrees = ""] = [
    noFilters && (await git(folder, [...noFilters, ...statusArgs])),
    await git(folder, ["log", "-3", "--no-show-signature", "--no-color", "--format=%h %s"]),
    await git(folder, ["worktree", "list", "--porcelain"]),
  ];
  return {
    path: root,
    status: status && firstLines(status, STATUS_LINES),
    hasFilters: Boolean(noFilters?.length),
    commits: commits && firstLines(commits, 3),
    worktrees: [...worktrees.matchAll(/^worktree (.+)/gm)].flatMap(([, path]) => (path && path !== root ? path : [])),
  };
}

function firstLines(text: string, limit: number): string {
  const lines = text.split("\n");
  const kept = lines.slice(0, limit).map((line) => (line.length > 300 ? oneLine(line, 300) : line));
  return [...kept, ...(lines.length > limit ? [`… and ${lines.length - limit} more`] : [])].join("\n");
}
