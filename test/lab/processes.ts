import fs from "node:fs";
import path from "node:path";

/**
 * The ids of the processes working inside `dir`. Pi detaches its tools, so after a crash nothing else ties them to the
 * lab. Empty where there is no /proc.
 */
export function processesIn(dir: string): number[] {
  const ids = fs.existsSync("/proc") ? fs.readdirSync("/proc").map(Number).filter(Number.isInteger) : [];
  return ids.filter((id) => id !== process.pid && `${folderOf(id)}${path.sep}`.startsWith(dir + path.sep));
}

export function killProcessesIn(dir: string): void {
  for (const id of processesIn(dir)) {
    try {
      process.kill(id, "SIGKILL");
    } catch {
      // It ended by itself meanwhile.
    }
  }
}

function folderOf(id: number): string {
  try {
    return fs.readlinkSync(`/proc/${id}/cwd`);
  } catch {
    return ""; // Gone, or another user's.
  }
}
