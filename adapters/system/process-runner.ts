import type { ChildProcess } from "node:child_process";
import type { Options, Result } from "execa";
import type { Command, Exit, ProcessRunner } from "../../ports/process-runner.ts";
import { attach } from "./attached-process.ts";
import { isAlive } from "./liveness.ts";

const MAX_OUTPUT_CHARS = 16_000_000;
const STREAMED_STDERR_CHARS = 1_000_000;
const SIGKILL_AFTER_MS = 4000;
/** Before the SIGKILL: once a process is gone, nothing leads to its descendants. */
const KILL_TREE_AFTER_MS = 2000;
const CLOSE_PIPES_AFTER_MS = 1000;

/** execa is imported on first use: most sessions start no process of ours, and it would slow every launch. */
export const systemProcesses: ProcessRunner = {
  async run(command) {
    const { execa } = await import("execa");
    const ends = command.keepsLast && { stdout: endKeeper(command.keepsLast), stderr: endKeeper(command.keepsLast) };
    const unbuffered = ends && { buffer: false, stdout: ends.stdout.sink, stderr: ends.stderr.sink };
    const child = execa(command.program, command.args, { ...optionsFor(command), ...unbuffered });
    const result = await child.finally(leaveNothing(child.nodeChildProcess, command));
    const output = (name: "stdout" | "stderr"): string => (ends ? ends[name].text() : String(result[name] ?? ""));
    return { exit: exitOf(result), stdout: output("stdout"), stderr: output("stderr") };
  },

  async stream(command, onLine) {
    const { execa } = await import("execa");
    const stderr = endKeeper(STREAMED_STDERR_CHARS);
    const child = execa(command.program, command.args, {
      ...optionsFor(command),
      buffer: false,
      // oxlint-disable-next-line require-yield -- a transform that yields nothing is how execa hands over lines
      *stdout(line: unknown) {
        onLine(String(line));
      },
      stderr: stderr.sink,
    });
    const result = await child.finally(leaveNothing(child.nodeChildProcess, command));
    return { exit: exitOf(result), stderr: stderr.text() };
  },

  attach,

  killMarked: async (variables) => (await import("./marked-processes.ts")).killMarked(variables),

  isAlive,
};

/** Takes an output in whatever pieces it comes, and keeps only its end. */
function endKeeper(maxChars: number) {
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  let kept = "";
  // oxlint-disable-next-line require-yield -- a transform that yields nothing is how execa hands over pieces
  function* transform(piece: unknown): Generator<never, void, void> {
    kept += decoder.decode(piece as Uint8Array, { stream: true });
    if (kept.length > 2 * maxChars) kept = kept.slice(-maxChars);
  }
  return { sink: { transform, binary: true }, text: () => (kept + decoder.decode()).slice(-maxChars) };
}

/**
 * execa signals only the child's process group, and waits for its pipes. So this kills the other groups of a child that
 * ignores SIGTERM, and closes pipes that a stray process keeps open. Returns what to call when the run is over.
 */
function leaveNothing(child: ChildProcess, { signal, endsLeftovers }: Command): () => void {
  const timers: NodeJS.Timeout[] = [];
  const closePipes = (): void => child.stdio.forEach((pipe) => pipe?.destroy());
  const onAbort = (): void => void timers.push(setTimeout(() => void killDescendants(child), KILL_TREE_AFTER_MS));
  // What the child wrote last is read before an immediate runs, however late the timer is.
  child.once("exit", () => timers.push(setTimeout(() => setImmediate(closePipes), CLOSE_PIPES_AFTER_MS).unref()));
  signal?.addEventListener("abort", onAbort);
  return () => {
    signal?.removeEventListener("abort", onAbort);
    timers.forEach(clearTimeout);
    if (endsLeftovers) killGroup(child);
  };
}

/** execa's `killDescendants` makes each child the leader of a process group, which lasts while it has members. */
function killGroup({ pid }: ChildProcess): void {
  try {
    if (pid !== undefined) process.kill(-pid, "SIGKILL");
  } catch {
    // Nothing was left, or this is Windows, which has no such groups.
  }
}

async function killDescendants({ pid, exitCode, signalCode }: ChildProcess): Promise<void> {
  if (pid === undefined || exitCode !== null || signalCode !== null) return;
  const { default: pidtree } = await import("pidtree");
  // Any of them may have ended in the meantime.
  const descendants = await pidtree(pid).catch(() => []);
  await Promise.allSettled(descendants.map(async (descendant) => process.kill(descendant, "SIGKILL")));
}

function optionsFor({ cwd, env, input, timeoutMs, signal }: Command) {
  return {
    cwd,
    env,
    timeout: timeoutMs,
    cancelSignal: signal,
    input,
    stdin: input === undefined ? "ignore" : "pipe",
    reject: false,
    stripFinalNewline: false,
    maxBuffer: MAX_OUTPUT_CHARS,
    killDescendants: true,
    forceKillAfterDelay: SIGKILL_AFTER_MS,
  } as const satisfies Options;
}

type ProcessResult = Pick<Result, "isCanceled" | "timedOut" | "signal" | "exitCode" | "code" | "originalMessage">;

function exitOf(result: ProcessResult): Exit {
  if (result.isCanceled) return { kind: "cancelled" };
  if (result.timedOut) return { kind: "timed-out" };
  if (result.signal) return { kind: "killed", signal: result.signal };
  if (result.exitCode !== undefined) return { kind: "exited", code: result.exitCode };
  return { kind: "not-started", missing: result.code === "ENOENT", reason: result.originalMessage ?? "unknown" };
}
