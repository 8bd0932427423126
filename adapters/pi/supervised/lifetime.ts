import { utimesSync } from "node:fs";
import { join } from "node:path";
import { ENDING_SIGNALS, STATUS_FILE } from "../../../core/index.ts";
import { exitedOnPurpose, reasonForSignal } from "../../../core/supervisor.ts";
import { onDisposed } from "../undocumented.ts";
import { type Supervision, tellSupervisor } from "./state.ts";

/** Other extensions get this long for their `session_shutdown` handlers. */
const SHUTDOWN_SECONDS = 60;
/** How long a forgotten timer may keep Pi alive after that, and how long a tool gets to obey the last abort. */
const LINGER_SECONDS = 5;

/** Watches every way in which this process can end, and ends it when its supervisor has died. Call it once. */
export function watchLifetime(state: Supervision): void {
  const { supervisorPid, channel } = state.orders;

  for (const signal of ENDING_SIGNALS) {
    process.prependListener(signal, () => {
      if (state.isClosing) return;
      if (state.isIdle?.() === false)
        state.root?.()?.keeper.observe({ type: "interrupted", reason: reasonForSignal(signal) });
      if (signal !== "SIGINT") return beginClosing(state);
      // Pi closes its session on the other two. Left to itself, it dies on this one with nothing recorded.
      process.once("exit", () => (process.exitCode = 130));
      endCleanly(state);
    });
  }

  // After an uncaught error, or when Node has run out of things to wait for, an exit is nobody's wish.
  let isAccident = false;
  process.on("uncaughtExceptionMonitor", () => {
    isAccident = true;
    // The process is still there if an extension handles such errors.
    setImmediate(() => (isAccident = false));
  });
  process.on("beforeExit", () => (isAccident = true));
  process.on("exit", (code) => void (isAccident || state.isClosing || recordExit(state, code)));

  // A wrapper may stand between the two processes. One that is a sandbox hides the supervisor from the start.
  const parent = process.ppid;
  const canSeeSupervisor = isRunning(supervisorPid);
  setInterval(() => {
    if (process.ppid !== parent || (canSeeSupervisor && !isRunning(supervisorPid))) endCleanly(state);
    if (channel) showSignOfLife(join(channel, STATUS_FILE));
  }, 1000).unref();
}

/** Pi is about to close its session. Sees to it that the process does end. Output that is still being read is let through. */
export function beginClosing(state: Supervision): void {
  if (state.isClosing) return;
  state.isClosing = true;
  let seconds = 0;
  let isDisposed = false;
  onDisposed(state.status?.session.id ?? "", () => ([isDisposed, seconds] = [true, 0]));
  setInterval(() => {
    const isInHandlers = !isDisposed && state.isIdle?.() !== false;
    const isOverdue = ++seconds >= (isInHandlers ? SHUTDOWN_SECONDS : LINGER_SECONDS);
    if (isOverdue && process.stdout.writableLength === 0) process.exit();
  }, 1000).unref();
}

/** Ends a Pi that cannot go on, for the supervisor to start another. */
export function exitToRestart(state: Supervision, stuck: string): never {
  state.isClosing = true;
  tellSupervisor(state, { stuck });
  process.exit(1);
}

/** On SIGTERM Pi ends its commands and closes the session. `ctx.shutdown()` does nothing in print mode. */
function endCleanly(state: Supervision): void {
  if (state.isClosing) return;
  beginClosing(state);
  if (process.platform !== "win32") return void process.kill(process.pid, "SIGTERM");
  // Windows would kill the process outright. With its turn aborted and no further prompt let in, Pi ends by itself.
  state.isHalted = true;
  state.root?.()?.host.abort?.();
}

/** Some extension has called `process.exit`. Only what is synchronous still runs, and the keeper records a halt so. */
function recordExit(state: Supervision, code: number): void {
  tellSupervisor(state, { exitedWith: code });
  const attached = state.root?.();
  if (!attached || !state.recorded || (attached.journal().ending?.outcome ?? "waiting") !== "waiting") return;
  void attached.keeper.stopped({ halt: { outcome: "gave-up", reason: exitedOnPurpose(code), giveUpCause: "exited" } });
}

/** By this the supervisor tells a Pi that is quiet from one whose event loop is blocked. */
function showSignOfLife(path: string): void {
  try {
    utimesSync(path, new Date(), new Date());
  } catch {
    // The file is gone, and the supervisor then expects no sign.
  }
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false; // Signal 0 only asks, and throws when there is no such process of ours.
  }
}
