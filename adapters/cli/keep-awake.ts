import type { Command } from "../../ports/process-runner.ts";
import type { CommandPorts } from "./console.ts";

/** So that a short run does not pay for starting another program. */
const START_AFTER_MS = 5000;

/** Each program ends with the process that it is told to watch, so it stops even if we are killed. */
function keepAwakeCommand(platform: string, pid: number): Command | undefined {
  if (platform === "darwin") return { program: "caffeinate", args: ["-i", "-w", String(pid)] };
  if (platform !== "linux") return undefined;
  const lock = ["--what=idle:sleep", "--who=pi-stamina", "--why=A run is under way"];
  return { program: "systemd-inhibit", args: [...lock, "tail", `--pid=${pid}`, "-f", "/dev/null"] };
}

/** Keeps the machine from going to sleep until `over` aborts. A server has no such program, or refuses, and needs none. */
export async function keepAwake({ clock, processes }: CommandPorts, over: AbortSignal): Promise<void> {
  await clock.sleepUntil(clock.now() + START_AFTER_MS, over);
  const command = keepAwakeCommand(process.platform, process.pid);
  if (command && !over.aborted) await processes.run({ ...command, signal: over });
}
