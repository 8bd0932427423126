import type { AgentEvent, AgentTurn } from "../../ports/agent-cli.ts";
import type { Clock } from "../../ports/clock.ts";
import type { Command, Exit, ProcessRunner } from "../../ports/process-runner.ts";
import { type RunState, streamReader } from "./stream.ts";

/** How long Muse may stay after its terminal record, to save its log. */
const LINGER_MS = 5000;
/** Past the runner's SIGKILL. What holds Muse's output open after that is not Muse, and may never let go. */
const STOP_WAITING_MS = 4000;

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
  const abandoned = Promise.withResolvers<{ exit: Exit; stderr: string }>();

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
  async function abandonIfHeld(): Promise<void> {
    if (await stillRunsAfter(STOP_WAITING_MS)) abandoned.resolve({ exit: { kind: "cancelled" }, stderr: "" });
  }

  const watches = [pulse()];
  signal.addEventListener("abort", () => void watches.push(abandonIfHeld()), { signal: ended.signal });
  try {
    const running = processes.stream({ ...command, signal }, (line) => {
      if (ended.signal.aborted) return;
      const hadTerminal = reader.state.terminal !== undefined;
      reader.read(line);
      if (!hadTerminal && reader.state.terminal) watches.push(endIfLingering());
    });
    return { ...(await Promise.race([running, abandoned.promise])), state: reader.state };
  } finally {
    ended.abort();
    await Promise.allSettled(watches);
  }
}
