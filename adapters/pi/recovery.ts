import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { HostKnowledge, RecoveryPorts } from "../../core/recovery/ports.ts";
import { isObject } from "../../core/text.ts";
import type { Places } from "../../ports/places.ts";
import { toEntry } from "./entries.ts";
import { spawnerOf } from "./recovery-lineage.ts";
import { piSessionFiles } from "./session-files/index.ts";

const JOB_OWNERS = Symbol.for("pi-jobs.sessionOwners.v2");

/** What recovery needs of Pi, beyond the ports that every part shares. */
export function piRecoveryPorts(
  pi: ExtensionAPI,
  ctx: ExtensionContext,
  places: Places,
): Pick<RecoveryPorts, "archive"> & HostKnowledge {
  const manager = ctx.sessionManager;
  return {
    archive: piSessionFiles(places, { cwd: manager.getCwd(), sessionDir: manager.getSessionDir() }),

    history() {
      const stored = manager.getEntries();
      const at = (index: number) => stored[index] && toEntry(stored[index]);
      return { length: stored.length, at, leafId: manager.getLeafId() };
    },

    spawnedBy() {
      const parent = manager.getHeader()?.parentSession;
      return parent && spawnerOf(parent, manager.getSessionName());
    },

    heldJobs: () => jobsHeldFor(manager.getSessionId()),
    tellModel: (type, text) =>
      pi.sendMessage({ customType: type, content: text, display: false }, { triggerTurn: false }),
  };
}

/** pi-jobs keeps its jobs in a registry that outlasts `/reload`. */
function jobsHeldFor(sessionId: string): unknown[] {
  const owners: unknown = Reflect.get(globalThis, JOB_OWNERS);
  const owner: unknown = owners instanceof Map ? owners.get(sessionId) : undefined;
  if (!isObject(owner) || !isObject(owner.manager) || typeof owner.manager.list !== "function") return [];
  const jobs = (owner.manager as { list(): unknown }).list();
  return Array.isArray(jobs) ? jobs : [];
}
