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
    for (const { pid, group = pid } of marked) {
      killed.add(pid);
      // Ending the group takes along the processes whose environment is cleared or hidden. Either may be gone already.
      await Promise.allSettled([-group, pid].map(async (target) => process.kill(target, "SIGKILL")));
    }
    await sleep(BETWEEN_ROUNDS_MS);
  }
  return killed.size;
}

interface ListedProcess {
  pid: number;
  /** Holds the environment with which it was started, unless it is dead or another user's. */
  text: string;
  /** The process group that ends with it, where that may be led by another process. */
  group?: number;
}

async function environments(): Promise<ListedProcess[]> {
  if (process.platform === "darwin") {
    const { execa } = await import("execa");
    const { stdout } = await execa("/bin/ps", ["-xwwE", "-o", "pid=,pgid=,command="], { reject: false });
    return processesIn(stdout, process.pid);
  }
  const found = [];
  for (const name of await readdir("/proc").catch(() => [])) {
    const pid = Number(name);
    if (pid > 1) found.push({ pid, text: await readFile(`/proc/${pid}/environ`, "latin1").catch(() => "") });
  }
  return found;
}

/**
 * Reads the output of `ps`. macOS hides the environment of its own programs, such as /bin/bash, so a command's shell is
 * found only as the leader of its children's group. The group of the process `ownPid` is never named.
 */
export function processesIn(listing: string, ownPid: number): ListedProcess[] {
  const listed = listing.split("\n").map((text) => {
    const [pid = 0, group = 0] = text.trim().split(/\s+/, 2).map(Number);
    return { pid, group, text };
  });
  const ownGroup = listed.find(({ pid }) => pid === ownPid)?.group;
  const mayEnd = (group: number): boolean => group > 1 && ownGroup !== undefined && group !== ownGroup;
  return listed
    .filter(({ pid }) => pid > 1)
    .map(({ pid, group, text }) => ({ pid, text, group: mayEnd(group) ? group : undefined }));
}
