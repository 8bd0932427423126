import { oneLine } from "../../text/quoting.ts";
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

/** A repository's own configuration can name programs, and a folder in a session is not one that the user trusts. */
const SAFE_OPTIONS = ["--no-pager", "--no-optional-locks", "-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null"];
const SAFE_ENV = {
  // A partial clone fetches what it lacks, through a transport that it configures.
  GIT_NO_LAZY_FETCH: "1",
  GIT_ALLOW_PROTOCOL: "none",
  GIT_TERMINAL_PROMPT: "0",
  // Set when the host was started from a git hook, and they would point every command at that repository.
  GIT_DIR: undefined,
  GIT_WORK_TREE: undefined,
  GIT_COMMON_DIR: undefined,
  GIT_INDEX_FILE: undefined,
  GIT_CONFIG: undefined,
  PI_STAMINA_EMPTY: "",
};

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
    const command = { program: "git", args: ["-C", folder, ...SAFE_OPTIONS, ...args], env: SAFE_ENV };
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
  const noFilters = await withoutFilters(folder, git);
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

/** `git status` runs a file's clean filter to compare it. These options blank every filter; undefined if they cannot. */
async function withoutFilters(folder: string, git: Git): Promise<string[] | undefined> {
  const keys = (await git(folder, ["config", "--list", "--name-only", "-z"]))?.split("\0");
  const filters = keys?.filter((key) => key.startsWith("filter."));
  // A name that is not UTF-8 would not be the same name when passed back.
  if (!filters || filters.some((key) => key.includes("\uFFFD"))) return undefined;
  // Unlike `-c`, this takes a name with an equals sign in it.
  return [...new Set(filters)].map((key) => `--config-env=${key}=PI_STAMINA_EMPTY`);
}

function firstLines(text: string, limit: number): string {
  const lines = text.split("\n");
  const kept = lines.slice(0, limit).map((line) => (line.length > 300 ? oneLine(line, 300) : line));
  return [...kept, ...(lines.length > limit ? [`… and ${lines.length - limit} more`] : [])].join("\n");
}
