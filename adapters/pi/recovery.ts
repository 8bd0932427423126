import type { ExtensionAPI, ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import type { HostKnowledge, RecoveryPorts } from "../../core/recovery/ports.ts";
import { isObject } from "../../core/unknown.ts";
import type { Places } from "../../ports/places.ts";
import type { Entry } from "../../ports/transcript.ts";
import { toEntry } from "./entries.ts";
import { spawnerOf } from "./recovery-lineage.ts";
import { sessionHolders } from "./session-files/holders.ts";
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
    ...sessionHolders(places),

    history() {
      const stored = manager.getEntries();
      return {
        length: stored.length,
        leafId: manager.getLeafId(),
        at: (index, reads) => stored[index] && (unreadResult(stored[index], reads) ?? toEntry(stored[index])),
      };
    },

    spawnedBy() {
      const parent = manager.getHeader()?.parentSession;
      return parent && spawnerOf(parent, manager.getSessionName());
    },

    heldJobs: () => jobsHeldFor(manager.getSessionId()),
    tellModel: (type, text) =>
      pi.sendMessage({ customType: type, content: text, display: true }, { triggerTurn: false }),
  };
}

/** Half of a session's entries are results that recovery does not read, and this is much cheaper than translating them. */
function unreadResult(stored: SessionEntry, reads?: (tool: string) => boolean): Entry | undefined {
  // Pi loads whatever a file holds, so the message may be missing.
  if (stored.type !== "message" || stored.message?.role !== "toolResult") return undefined;
  const { toolCallId: callId, toolName: tool, isError, timestamp: at } = stored.message;
  if (isError || !reads || reads(tool)) return undefined;
  return { kind: "result", callId, tool, text: "", isError: false, id: stored.id, parentId: stored.parentId, at };
}

/** pi-jobs keeps its jobs in a registry that outlasts `/reload`. */
function jobsHeldFor(sessionId: string): unknown[] {
  const owners: unknown = Reflect.get(globalThis, JOB_OWNERS);
  const owner: unknown = owners instanceof Map ? owners.get(sessionId) : undefined;
  if (!isObject(owner) || !isObject(owner.manager) || typeof owner.manager.list !== "function") return [];
  const jobs = (owner.manager as { list(): unknown }).list();
  return Array.isArray(jobs) ? jobs : [];
}
