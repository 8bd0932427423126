import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { HostProfile } from "../../../ports/host-profile.ts";
import type { Places } from "../../../ports/places.ts";
import type { SessionArchive } from "../../../ports/session-archive.ts";
import { piProfile } from "../profile.ts";
import { piHistory } from "./history.ts";
import { spawnerOf } from "./lineage.ts";
import { piSessionFiles } from "../session-files/index.ts";

/** The saved sessions, and Pi's profile with what only an open session can add to it. */
export function piRecoveryPorts(
  pi: ExtensionAPI,
  ctx: ExtensionContext,
  places: Places,
  base: HostProfile,
): { archive: SessionArchive; profile: HostProfile } {
  const manager = ctx.sessionManager;
  const archive = piSessionFiles(places, { cwd: manager.getCwd(), sessionDir: manager.getSessionDir() });
  const profile: HostProfile = {
    ...piProfile(base, places),
    trackingFiles: () => trackingFiles(places, manager.getCwd(), manager.getSessionId()),

    history: () => piHistory(manager),

    spawnedBy() {
      const parent = manager.getHeader()?.parentSession;
      return parent && spawnerOf(parent, manager.getSessionName());
    },

    tellModel: (type, text) =>
      pi.sendMessage({ customType: type, content: text, display: true }, { triggerTurn: false }),
  };
  return { archive, profile };
}

function trackingFiles({ env, home, agentDir }: Places, cwd: string, sessionId: string) {
  const folder = env.PI_COMPACTION_CONTINUE_DIR || `${env.XDG_CACHE_HOME || `${home}/.cache`}/pi-compaction-continue`;
  const named = env.PI_COMPACTION_CONTINUE_CONFIG ? [env.PI_COMPACTION_CONTINUE_CONFIG] : [];
  return {
    configs: [...named, `${agentDir}/compaction-continue.json`, `${cwd}/.pi/compaction-continue.json`],
    log: env.PI_COMPACTION_CONTINUE_LOG || `${folder}/${sessionId.replace(/[^\w.-]/g, "_")}.jsonl`,
  };
}
