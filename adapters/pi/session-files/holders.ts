import { mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Holder, SessionHolders } from "../../../ports/host-profile.ts";
import type { Places } from "../../../ports/places.ts";

const START_TIME_FIELD = 19;

/**
 * Pi does not lock a session, so a small file says which process has it open. Only a crash leaves one behind. They are
 * a courtesy: where they cannot be written or read, an open session reads like one that crashed.
 */
export function sessionHolders(places: Places): SessionHolders {
  const folder = join(places.agentDir, "stamina-open");
  const fileOf = (sessionId: string): string => join(folder, `${encodeURIComponent(sessionId)}.json`);

  function read(sessionId: string): Holder | undefined {
    const file = fileOf(sessionId);
    const { pid, boundary, birth } = JSON.parse(readFileSync(file, "utf8")) as Record<string, unknown>;
    if (typeof pid !== "number" || typeof boundary !== "number") return undefined;
    if (birth !== undefined && birth !== birthOf(pid)) return undefined;
    return { pid, boundary, since: statSync(file).mtimeMs };
  }

  return {
    holderOf(sessionId) {
      const holder = attempt(() => read(sessionId));
      return holder?.pid === process.pid ? undefined : holder;
    },

    hold(sessionId, boundary) {
      attempt(() => {
        mkdirSync(folder, { recursive: true, mode: 0o700 });
        const mark = { version: 1, pid: process.pid, birth: birthOf(process.pid), boundary };
        writeFileSync(fileOf(sessionId), JSON.stringify(mark), { mode: 0o600 });
      });
      return () => attempt(() => (read(sessionId)?.pid === process.pid ? rmSync(fileOf(sessionId)) : undefined));
    },
  };
}

/**
 * When Linux started this process, in clock ticks. It tells a holder from a later process with the same id, which is
 * the rule in a container that is started again. Undefined on other systems.
 */
function birthOf(pid: number): string | undefined {
  const stat = attempt(() => readFileSync(`/proc/${pid}/stat`, "latin1"));
  // The fields are counted from the end of the program's name, which may hold spaces.
  return stat?.slice(stat.lastIndexOf(")") + 2).split(" ")[START_TIME_FIELD];
}

function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined; // Missing, torn or read-only: see above.
  }
}
