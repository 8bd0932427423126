import type { AgentEvent, AgentTurn } from "../../ports/agent-cli.ts";
import type { Clock } from "../../ports/clock.ts";
import type { Command, Exit, ProcessRunner } from "../../ports/process-runner.ts";
import { killDescendants } from "./descendants.ts";
import { type RunState, streamReader } from "./stream.ts";

/** How long Muse may stay after its terminal record, to save its log. */
const LINGER_MS = 5000;
/** Muse takes about a second to obey SIGTERM. This is past that, and before the runner's SIGKILL. */
const STUCK_AFTER_MS = 2200;

export interface Execution {
  command: Command;
  promptFile: string;
  turn: Pick<AgentTurn, "pulseMs" | "signal">;
  onEvent: (event: AgentEvent) => void;
}

/** Runs one Muse process to its end, and leaves neither a timer nor a process behind. */
export async function execute(
  { processes, clock }: { processes: ProcessRunner; clock: Clock },
  { command, promptFile, turn, onEvent }: Execution,
): Promise<{ state: Readonly<RunState>; exit: Exit; stderr: string }> {
  const reader = streamReader(onEvent, () => clock.now());
  const exited = new AbortController();
  const lingered = new AbortController();
  const signal = AbortSignal.any([turn.signal, lingered.signal]);

  async function stillRunsAfter(ms: number): Promise<boolean> {
    await clock.sleepUntil(clock.now() + ms, exited.signal);
    return !exited.signal.aborted;
  }
  async function pulse(): Promise<void> {
    while (await stillRunsAfter(turn.pulseMs)) if (reader.isWaiting()) onEvent({ kind: "alive" });
  }
  async function endIfLingering(): Promise<void> {
    if (await stillRunsAfter(LINGER_MS)) lingered.abort();
  }
  async function killIfStuck(): Promise<void> {
    if (await stillRunsAfter(STUCK_AFTER_MS)) await killDescendants(processes, promptFile);
  }

  const watches = [pulse()];
  signal.addEventListener("abort", () => void watches.push(killIfStuck()), { signal: exited.signal });
  try {
    const finished = await processes.stream({ ...command, signal }, (line) => {
      const hadEnded = reader.state.terminal !== undefined;
      reader.read(line);
      if (!hadEnded && reader.state.terminal) watches.push(endIfLingering());
    });
    return { ...finished, state: reader.state };
  } finally {
    exited.abort();
    await Promise.allSettled(watches);
  }
}
