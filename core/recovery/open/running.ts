import { oneLine } from "../../text/quoting.ts";
import type { Checkpoints } from "./checkpoints.ts";
import { currentSession } from "./current.ts";
import { threadsIn } from "../analysis/findings.ts";
import type { Recovery } from "../api.ts";
import { limitNotice, nameOf, reloadNotice, startNotice, subagentNotice } from "../messages/notices.ts";
import type { OpenSession } from "../ports.ts";

export type Running = Omit<Recovery, "close">;

const RELOAD_NOTE = "stamina:reload";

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
      const findings = await current.findings();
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

    async openWork() {
      return threadsIn(await current.findings(), "live").map((thread) => {
        return oneLine(
          `${nameOf(thread)} is still running${thread.outputPath ? `; output: ${thread.outputPath}` : ""}`,
          500,
        );
      });
    },

    async idle() {
      if (ports.host.audience?.() === "child") return;
      const failed = threadsIn(await current.findings(), "failed").filter(({ callId, endedAt = 0 }) => {
        const key = `${callId} ${endedAt}`;
        return !toldOfLimit.has(key) && toldOfLimit.add(key);
      });
      const text = failed.length > 0 && (await limitNotice(failed, ports.clock.now(), profile));
      if (text && !closed.aborted) ports.host.notify({ level: "warning", text });
    },

    async checkpoint(cause) {
      if (ports.session.path === undefined || ports.host.audience?.() === "child") return undefined;
      checkpoints ??= import("./checkpoints.ts").then(({ createCheckpoints }) => createCheckpoints(open, current));
      return (await checkpoints)(cause);
    },

    async recover(request) {
      hasRecovered = true;
      return (await import("./recover.ts")).recover(open, current, request);
    },
  };
}
