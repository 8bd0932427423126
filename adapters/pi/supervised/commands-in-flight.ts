import type { ChildProcess } from "node:child_process";
import { subscribe } from "node:diagnostics_channel";
import { mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { COMMAND_MARK, WANTS_MARK } from "../../../core/supervisor/orders.ts";

/** What Node hands to a child process as it starts it. */
interface SpawnOptions {
  args?: string[];
  envPairs?: string[];
  detached?: boolean;
}
type Unstarted = ChildProcess & { spawn(options: SpawnOptions): unknown };

export interface CommandWatch {
  /** The text of each shell command that is about to run, or running. */
  expected: () => string[];
  /** Where the marks are listed. Undefined until the run has begun. */
  file: () => string | undefined;
  onFailure: (error: unknown) => void;
}

/**
 * A shell command leads a process group of its own, so it outlives a Pi that is killed. This gives each one a mark in
 * its environment, and lists the marks of those that are running, for the supervisor to end them by. A process id
 * would not do: it is known only once the command runs, which may be too late, and ids are reused.
 */
export function markCommands({ expected, file, onFailure }: CommandWatch): void {
  const running = new Set<string>();

  function list(): void {
    const path = file();
    if (!path) return;
    try {
      if (running.size === 0) return rmSync(path, { force: true });
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      writeFileSync(`${path}.new`, [...running].join("\n"), { mode: 0o600 });
      renameSync(`${path}.new`, path);
    } catch (error) {
      onFailure(error);
    }
  }

  function mark(child: ChildProcess, { args = [], envPairs, detached }: SpawnOptions): void {
    if (!detached || !envPairs) return;
    if (!envPairs.includes(`${WANTS_MARK}=1`) && !expected().some((command) => args.at(-1)?.includes(command))) return;
    // Each mark is a variable of its own, so a command of a nested run carries the outer command's mark too.
    const name = COMMAND_MARK + crypto.randomUUID().replaceAll("-", "");
    envPairs.push(`${name}=1`);
    running.add(name);
    list();
    child.once("exit", () => {
      running.delete(name);
      list();
    });
  }

  // Node announces a child before it starts it, and without its options. They come with the call of `spawn`.
  subscribe("child_process", (message) => {
    const { process: child } = message as { process: Unstarted };
    const start = child.spawn.bind(child);
    child.spawn = (options) => {
      mark(child, options);
      return start(options);
    };
  });
}
