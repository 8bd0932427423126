import type { AgentEvent, AgentTurn } from "../../ports/agent-cli.ts";
import type { Clock } from "../../ports/clock.ts";
import type { Command, Exit, ProcessRunner } from "../../ports/process-runner.ts";
import type { RunState } from "./run-state.ts";
import { streamReader } from "./stream.ts";

/** How long Muse may stay after its terminal record, to save its log. */
const LINGER_MS = 5000;

export interface Execution {
  command: Command;
  turn: Pick<AgentTurn, "pulseMs" | "signal">;
  onEvent: (event: AgentEvent) => void;
}

/** Runs one Muse process to its end, and leaves no timer behind. */
export async function execute(
  { processes, clock }: { processes: ProcessRunner; clock: Clock },
  { command, turn, onEvent }: Execution,
): Promise<{ state: Readonly<RunState>; exit: Exit; stderr: string }> {
  const reader = streamReader(onEvent, () => clock.now());
  const ended = new AbortController();
  const lingered = new AbortController();
  const signal = AbortSignal.any([turn.signal, lingered.signal]);

  async function stillRunsAfter(ms: number): Promise<boolean> {
    await clock.sleepUntil(clock.now() + ms, ended.signal);
    return !ended.signal.aborted;
  }
  async function pulse(): Promise<void> {
    while (await stillRunsAfter(turn.pulseMs)) if (reader.isWaiting()) onEvent({ kind: "alive" });
  }
  async function endIfLingering(): Promise<void> {
    if (await stillRunsAfter(LINGER_MS)) lingered.abort();
  }

  const watches = [pulse()];

  try {
    const finished = await processes.stream({ ...command, signal }, (line) => {
      const hadTerminal = reader.state.terminal !== undefined;
      reader.read(line);
      if (!hadTerminal && reader.state.terminal) watches.push(endIfLingering());
    });
    return { ...finished, state: reader.state };
  } finally {
    ended.abort();
    await Promise.allSettled(watches);
  }
}
