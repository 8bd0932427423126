import type { Command, ProcessRunner } from "../../ports/process-runner.ts";

/** Each program ends with the process that it is told to watch, so it stops even if we are killed. */
export function keepAwakeCommand(platform: string, pid: number): Command | undefined {
  if (platform === "darwin") return { program: "caffeinate", args: ["-i", "-w", String(pid)] };
  if (platform !== "linux") return undefined;
  const lock = ["--what=idle:sleep", "--who=pi-stamina", "--why=A run is under way"];
  return { program: "systemd-inhibit", args: [...lock, "tail", `--pid=${pid}`, "-f", "/dev/null"] };
}

/** Keeps the machine from going to sleep until `over` aborts. A server has no such program, or refuses, and needs none. */
export function keepAwake(processes: ProcessRunner, over: AbortSignal): void {
  const command = keepAwakeCommand(process.platform, process.pid);
  if (command) void processes.run({ ...command, signal: over });
}
