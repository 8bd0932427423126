import { mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Holder, SessionHolders } from "../../../ports/host-profile.ts";
import type { Places } from "../../../ports/places.ts";

/**
 * Pi does not lock a session, so a small file says which process has it open. Only a crash leaves one behind. They are
 * a courtesy: where they cannot be written or read, an open session reads like one that crashed.
 */
export function sessionHolders(places: Places): SessionHolders {
  const folder = join(places.agentDir, "stamina-open");
  const fileOf = (sessionId: string): string => join(folder, `${encodeURIComponent(sessionId)}.json`);

  function read(sessionId: string): Holder | undefined {
    const file = fileOf(sessionId);
    const { pid, boundary } = JSON.parse(readFileSync(file, "utf8")) as Record<string, unknown>;
    if (typeof pid !== "number" || typeof boundary !== "number") return undefined;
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
        writeFileSync(fileOf(sessionId), JSON.stringify({ version: 1, pid: process.pid, boundary }), { mode: 0o600 });
      });
      return () => attempt(() => (read(sessionId)?.pid === process.pid ? rmSync(fileOf(sessionId)) : undefined));
    },
  };
}

function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined; // Missing, torn or read-only: see above.
  }
}
