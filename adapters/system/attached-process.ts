import { type ChildProcess, spawn } from "node:child_process";
import type { AttachedCommand, Exit } from "../../ports/process-runner.ts";

/** Long enough for a Pi to close its subagents and servers. */
const KILL_AFTER_MS = 6000;

/** Runs a child that prints straight to this process's stdout and stderr. */
export async function attach(command: AttachedCommand): Promise<Exit> {
  const { input, stop, kill } = command;
  let child: ChildProcess;
  try {
    const start = await starter();
    if (stop.aborted) return { kind: "cancelled" };
    child = start(command);
  } catch (error) {
    // Node throws some failures, such as arguments that are too long, and emits the others.
    return notStarted(error as NodeJS.ErrnoException);
  }
  // A child may end before it has read this, and its exit then tells why.
  child.stdin?.on("error", () => {}).end(input);

  const killChild = (): void => void child.kill("SIGKILL");
  let lastResort: NodeJS.Timeout | undefined;
  function forward(): void {
    child.kill(process.platform === "win32" ? "SIGTERM" : (stop.reason as NodeJS.Signals));
    if (!kill) lastResort = setTimeout(killChild, KILL_AFTER_MS);
  }
  stop.addEventListener("abort", forward);
  kill?.addEventListener("abort", killChild);
  const exit = await new Promise<Exit>((resolve) => {
    // A signal that cannot be sent is an error too, and the child then runs on.
    child.on("error", (error) => child.pid === undefined && resolve(notStarted(error)));
    child.on("exit", (code, signal) =>
      resolve(signal ? { kind: "killed", signal } : { kind: "exited", code: code ?? 1 }),
    );
  });
  stop.removeEventListener("abort", forward);
  kill?.removeEventListener("abort", killChild);
  clearTimeout(lastResort);
  return stop.aborted ? { kind: "cancelled" } : exit;
}

/** Loading execa adds a sixth to a short run. Only Windows needs it here, where Node starts no batch file such as pi.cmd. */
async function starter(): Promise<(command: AttachedCommand) => ChildProcess> {
  const execa = process.platform === "win32" ? (await import("execa")).execa : undefined;
  return ({ program, args, cwd, env }) =>
    execa
      ? execa(program, args, { cwd, env, stdout: "inherit", stderr: "inherit", reject: false }).nodeChildProcess
      : spawn(program, args, { cwd, env: { ...process.env, ...env }, stdio: ["pipe", "inherit", "inherit"] });
}

function notStarted({ code, message }: NodeJS.ErrnoException): Exit {
  return { kind: "not-started", missing: code === "ENOENT", reason: message };
}
