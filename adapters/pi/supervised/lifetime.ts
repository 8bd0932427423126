const LOOK_EVERY_MS = 1000;
/** How long a Pi may stay alive once it has answered, or has been told to end. */
const LINGER_MS = 5000;

/** Makes this process end cleanly on Ctrl-C, and when its supervisor has died. Call it once. */
export function endWithSupervisor(supervisorPid: number): void {
  let isEnding = false;

  /** On SIGTERM Pi ends its commands and closes the session. Emitting it also works on Windows, where sending it kills. */
  function endCleanly(): void {
    if (isEnding) return;
    isEnding = true;
    exitIfLingering();
    if (!process.emit("SIGTERM", "SIGTERM")) process.exit();
  }

  // Left to itself, Pi dies on SIGINT with nothing recorded.
  process.on("SIGINT", () => {
    process.once("exit", () => (process.exitCode = 130));
    endCleanly();
  });

  // A wrapper may stand between the two processes. One that is a sandbox hides the supervisor from the start.
  const parent = process.ppid;
  const canSeeSupervisor = isRunning(supervisorPid);
  setInterval(() => {
    if (process.ppid !== parent || (canSeeSupervisor && !isRunning(supervisorPid))) endCleanly();
  }, LOOK_EVERY_MS).unref();
}

/** An extension's forgotten timer or socket would keep Pi alive for ever. Output that is still being read is let through. */
export function exitIfLingering(): void {
  setInterval(() => process.stdout.writableLength === 0 && process.exit(), LINGER_MS).unref();
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false; // Signal 0 only asks, and throws when there is no such process of ours.
  }
}
