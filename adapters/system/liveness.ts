import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { uptime } from "node:os";

/** Where /proc/PID/stat has each, counted from the end of the program's name. */
const STATE_FIELD = 0;
const START_TIME_FIELD = 19;
/** `ps` gives whole seconds, and the clock may have been corrected a little. */
const START_SLACK_MS = 5000;

/** The answers of `startedAfter`, which runs a program and may be asked several times a second. */
const reused = new Map<string, boolean>();

/** Whether the process that had this id at `seenAt` (epoch ms) is still running. */
export function isAlive(pid: number, seenAt: number): boolean {
  const bootedAt = Date.now() - uptime() * 1000;
  // Zero and below name groups of processes.
  if (!Number.isInteger(pid) || pid <= 0 || seenAt < bootedAt) return false;
  try {
    process.kill(pid, 0);
  } catch {
    return false; // Gone, or the id has passed to another user's process.
  }
  // A dead process keeps its id until its parent asks after it, which in a container may be never.
  if (process.platform === "linux") return statOf(pid)?.[STATE_FIELD] !== "Z";
  if (pid === process.pid) return true;
  const key = `${pid} ${seenAt}`;
  if (!reused.has(key)) reused.set(key, startedAfter(pid, seenAt + START_SLACK_MS));
  return !reused.get(key);
}

/**
 * When Linux started this process, in clock ticks. It tells a process from a later one with the same id, which is the
 * rule in a container that is started again. Undefined on other systems.
 */
export function birthOf(pid: number): string | undefined {
  return statOf(pid)?.[START_TIME_FIELD];
}

function statOf(pid: number): string[] | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
    // The program's name is in brackets, and may hold spaces.
    return stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  } catch {
    return undefined; // The process is gone, or this system has no /proc.
  }
}

/** Windows hands a dead process's id to a new one within minutes. Only the time of its start tells them apart. */
function startedAfter(pid: number, time: number): boolean {
  const [program, args]: [string, string[]] =
    process.platform === "win32"
      ? ["powershell.exe", ["-NoProfile", "-Command", `(Get-Process -Id ${pid}).StartTime.ToString('o')`]]
      : ["/bin/ps", ["-o", "lstart=", "-p", String(pid)]];
  try {
    const env = { ...process.env, LC_ALL: "C" };
    const started = execFileSync(program, args, { env, encoding: "utf8", stdio: "pipe", timeout: 5000 });
    return Date.parse(started.trim()) > time;
  } catch {
    return false; // With no answer, the process counts as the one that was seen.
  }
}
