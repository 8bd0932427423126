import { type ChildProcess, execFile } from "node:child_process";
import type { Lab } from "./lab.ts";
import { CLI } from "./launch.ts";

export type CommandResult = { exit: number | string; stdout: string; stderr: string };

/** Runs the command in the lab's project, as from another terminal. The promise also has the `child`. */
export function stamina(lab: Lab, ...args: string[]): Promise<CommandResult> & { child: ChildProcess } {
  const { promise, resolve } = Promise.withResolvers<CommandResult>();
  const child = execFile(
    process.execPath,
    [lab.scenario.cli ?? CLI, ...args],
    { cwd: lab.path("project"), env: { ...lab.env, ...lab.scenario.env } },
    (error, stdout, stderr) => resolve({ exit: error?.code ?? error?.signal ?? 0, stdout, stderr }),
  );
  child.stdin?.end();
  return Object.assign(promise, { child });
}

/** `pi-stamina run`, with these options of ours and these arguments for Pi, on the lab's model. */
export function run(lab: Lab, options: string[], ...args: string[]) {
  return stamina(lab, "run", ...options, "--", "--model", "mock/big", "--session-dir", "../sessions", ...args);
}
