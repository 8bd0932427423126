import { readdir, readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";

/** A process may start another between our look and its death, so we look until none is left. */
const MOST_ROUNDS = 50;
const BETWEEN_ROUNDS_MS = 20;

/** Kills the processes that were started with one of these environment variables. Gives how many there were. */
export async function killMarked(variables: readonly string[]): Promise<number> {
  const killed = new Set<number>();
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const marked = (await environments()).filter(
      ({ pid, text }) => pid !== process.pid && variables.some((name) => text.includes(`${name}=`)),
    );
    if (marked.length === 0) break;
    for (const { pid } of marked) {
      killed.add(pid);
      // If it leads a group, that takes along the children which cleared their environment. Either may be gone already.
      await Promise.allSettled([-pid, pid].map(async (target) => process.kill(target, "SIGKILL")));
    }
    await sleep(BETWEEN_ROUNDS_MS);
  }
  return killed.size;
}

/** The environment with which each process was started. It is empty for a dead one, and for another user's. */
async function environments(): Promise<{ pid: number; text: string }[]> {
  if (process.platform === "darwin") {
    const { execa } = await import("execa");
    const { stdout } = await execa("/bin/ps", ["-xwwE", "-o", "pid=,command="], { reject: false });
    return stdout
      .split("\n")
      .map((text) => ({ pid: Number.parseInt(text), text }))
      .filter(({ pid }) => pid > 1);
  }
  const found = [];
  for (const name of await readdir("/proc").catch(() => [])) {
    const pid = Number(name);
    if (pid > 1) found.push({ pid, text: await readFile(`/proc/${pid}/environ`, "latin1").catch(() => "") });
  }
  return found;
}
