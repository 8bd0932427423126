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
