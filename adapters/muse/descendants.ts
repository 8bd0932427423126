import type { ProcessRunner } from "../../ports/process-runner.ts";

/**
 * Kills what a stuck Muse has started. Its commands run in process groups of their own, out of reach of the signals
 * that end Muse, and once Muse is gone nothing leads to them. The run is known by its prompt file, which no other
 * process names. Does nothing where there is no `ps`, as on Windows, where the runner ends the whole tree.
 */
export async function killDescendants(processes: ProcessRunner, promptFile: string): Promise<void> {
  const args = ["-A", "-ww", "-o", "pid=", "-o", "ppid=", "-o", "args="];
  const { stdout } = await processes.run({ program: "ps", args, timeoutMs: 1000 });
  const table = [...stdout.matchAll(/^ *(\d+) +(\d+) (.*)$/gm)].map(([, pid, parent, command = ""]) => ({
    pid: Number(pid),
    parent: Number(parent),
    command,
  }));
  const children = Map.groupBy(table, ({ parent }) => parent);
  const tree = new Set(children.get(process.pid)?.filter(({ command }) => command.includes(promptFile)));
  for (const { pid } of tree) for (const child of children.get(pid) ?? []) tree.add(child);

  for (const { pid } of tree) {
    try {
      process.kill(pid, "SIGKILL");
    } catch {
      // It has ended since the list was made.
    }
  }
}
