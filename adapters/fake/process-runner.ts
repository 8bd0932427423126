import type { Command, Finished, ProcessRunner } from "../../ports/process-runner.ts";

/** What a command does. "hang" runs until it is cancelled or has a timeout; undefined is a command nobody scripted. */
export type ProcessScript = (command: Command & { input?: string }) => Partial<Finished> | "hang" | undefined;

export interface ScriptedProcesses extends ProcessRunner {
  readonly commands: (Command & { input?: string })[];
  /** The ids of the processes that count as running. */
  readonly alive: Set<number>;
}

/** Starts nothing. Records each command, and throws on one that the script does not know. */
export function scriptedProcesses(script: ProcessScript = () => undefined): ScriptedProcesses {
  const commands: Command[] = [];
  const alive = new Set<number>();

  const hanging = new Map<Command, AbortController>();

  /** A hanging command also ends when it is killed by its mark. */
  async function hangUntilKilled(command: Command): Promise<Partial<Finished>> {
    const kill = new AbortController();
    hanging.set(command, kill);
    const signal = command.signal ? AbortSignal.any([command.signal, kill.signal]) : kill.signal;
    const ended = await hang({ ...command, signal });
    hanging.delete(command);
    return kill.signal.aborted ? { exit: { kind: "killed", signal: "SIGKILL" } } : ended;
  }

  async function run(command: Command): Promise<Finished> {
    commands.push(command);
    const outcome = script(command);
    if (!outcome) throw new Error(`Unscripted command: ${[command.program, ...command.args].join(" ")}`);
    const {
      exit = { kind: "exited", code: 0 },
      stdout = "",
      stderr = "",
    } = outcome === "hang" ? await hangUntilKilled(command) : outcome;
    const from = -(command.keepsLast ?? Infinity);
    return { exit, stdout: stdout.slice(from), stderr: stderr.slice(from) };
  }

  return {
    commands,
    alive,
    run,
    isAlive: (pid) => alive.has(pid),
    async killMarked(variables) {
      const marked = [...hanging].filter(([{ env }]) => variables.some((name) => env?.[name] !== undefined));
      for (const [, kill] of marked) kill.abort();
      return marked.length;
    },
    attach: async ({ stop, ...command }) => (await run({ ...command, signal: stop })).exit,
    async stream(command, onLine) {
      const { stdout, exit, stderr } = await run(command);
      if (stdout) for (const line of stdout.replace(/\r?\n$/, "").split(/\r?\n/)) onLine(line);
      return { exit, stderr };
    },
  };
}

async function hang({ signal, timeoutMs }: Command): Promise<Partial<Finished>> {
  if (timeoutMs !== undefined && !signal?.aborted) return { exit: { kind: "timed-out" } };
  if (!signal?.aborted) await new Promise((resolve) => signal?.addEventListener("abort", resolve));
  return { exit: { kind: "cancelled" } };
}
