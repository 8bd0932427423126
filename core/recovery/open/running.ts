import type { Thread } from "../../../ports/companion.ts";
import { onFirstUse } from "../../support/on-first-use.ts";
import type { Checkpoints } from "./checkpoints.ts";
import { currentSession } from "./current.ts";
import type { Recovery } from "../api.ts";
import { limitNotice, reloadNotice, startNotice, subagentNotice } from "../messages/notices.ts";
import type { OpenSession } from "../ports.ts";
import { failedWork, limitedAmong, openWork, pendingWork } from "./work.ts";

export type Running = Omit<Recovery, "close">;

const RELOAD_NOTE = "stamina:reload";

const checkpointRules = onFirstUse(() => import("./checkpoints.ts"));
const recoverRules = onFirstUse(() => import("./recover.ts"));

/** What stands behind `createRecovery`. Reports and the git probe are loaded only when one is written. */
export function runningRecovery(open: OpenSession): Running {
  const { ports, closed } = open;
  const { profile } = ports;
  const current = currentSession(open);
  const toldOfLimit = new Set<string>();
  let checkpoints: Promise<Checkpoints> | undefined;
  let hasRecovered = false;

  return {
    async hint(reason) {
      // A supervisor recovers by itself, and nobody is there to read.
      if (ports.host.audience?.() === "supervised") return;
      const findings = await current.findings(open.atStart);
      if (hasRecovered) return;
      if (reason === "reload") {
        const text = reloadNotice(findings, profile);
        if (!text) return;
        ports.host.notify({ level: "warning", text: text.forUser });
        profile.tellModel?.(RELOAD_NOTE, text.forModel);
        return;
      }
      const parent = reason === "startup" ? profile.spawnedBy?.() : undefined;
      const text = parent ? subagentNotice(parent, profile) : startNotice(findings, profile);
      if (text) ports.host.notify({ level: "warning", text });
    },

    openWork: async () => openWork(await current.findings()),
    pendingWork: async () => pendingWork(await current.findings(), ports.clock.now()),
    limitedThreads: async () => limitedAmong(failedWork(await current.findings()), ports.clock.now()),

    async idle() {
      if (ports.host.audience?.() === "child") return;
      const untold = failedWork(await current.findings()).filter((thread) => !toldOfLimit.has(failureKey(thread)));
      for (const thread of untold) toldOfLimit.add(failureKey(thread));
      const limited = await limitedAmong(untold, ports.clock.now());
      if (!limited || closed.aborted) return;
      ports.host.notify({ level: "warning", text: limitNotice(limited, ports.clock.now(), profile) });
    },

    async checkpoint(cause) {
      if (ports.session.path === undefined || ports.host.audience?.() === "child") return undefined;
      checkpoints ??= checkpointRules().then(({ createCheckpoints }) => createCheckpoints(open, current));
      return (await checkpoints)(cause);
    },

    async recover(request) {
      hasRecovered = true;
      return (await recoverRules()).recover(open, current, request);
    },
  };
}

/** Providers reuse call ids, so the time is needed too. */
function failureKey({ callId, endedAt = 0 }: Thread): string {
  return `${callId} ${endedAt}`;
}
