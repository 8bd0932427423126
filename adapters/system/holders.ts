import { join } from "node:path";
import type { SessionHolders } from "../../ports/host-profile.ts";
import { lockHolder, tryLock } from "./lock.ts";

/**
 * For a host that does not lock its sessions: a lock file in `folder` says which process has it open. The first process to
 * ask keeps it. Where the file cannot be made, the session still opens, and reads to others like one that crashed.
 */
export function holdersIn(folder: string): SessionHolders {
  const fileOf = (sessionId: string): string => join(folder, `${encodeURIComponent(sessionId)}.json`);

  return {
    holderOf(sessionId) {
      const holder = lockHolder(fileOf(sessionId));
      if (!holder || holder.pid === process.pid) return undefined;
      return { pid: holder.pid, since: holder.since, boundary: Number(holder.details.boundary) || 0 };
    },

    hold(sessionId, boundary) {
      try {
        return tryLock(fileOf(sessionId), { boundary }) ?? (() => {});
      } catch {
        return () => {}; // The folder is read-only: see above.
      }
    },
  };
}
