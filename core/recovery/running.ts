import { oneLine } from "../text/quoting.ts";
import type { Checkpoints } from "./checkpoints.ts";
import { currentSession } from "./current.ts";
import { threadsIn } from "./findings.ts";
import type { Recovery } from "./index.ts";
import { limitNotice, nameOf, reloadNotice, startNotice, subagentNotice } from "./notices.ts";
import type { OpenSession } from "./ports.ts";

export type Running = Omit<Recovery, "close">;

const RELOAD_NOTE = "stamina:reload";

/** What stands behind `createRecovery`. Reports and the git probe are loaded only when one is written. */
export function runningRecovery(session: OpenSession): Running {
  const open = { ...session, ports: untilClosed(session.ports, session.closed) };
  const { ports } = open;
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
        const text = reloadNotice(findings);
        if (!text) return;
        ports.host.notify({ level: "warning", text: text.forUser });
        ports.tellModel?.(RELOAD_NOTE, text.forModel);
        return;
      }
      const parent = reason === "startup" ? ports.spawnedBy?.() : undefined;
      const text = parent ? subagentNotice(parent) : startNotice(findings);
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
      const text = failed.length > 0 && (await limitNotice(failed, ports.clock.now()));
      if (text) ports.host.notify({ level: "warning", text });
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

/** Makes every use of a port throw once the session has closed, which ends detached work wherever it has got to. */
function untilClosed<Ports extends object>(ports: Ports, closed: AbortSignal): Ports {
  const guard = <T extends object>(target: T, wrap: (value: object) => object): T =>
    new Proxy({} as T, {
      get(_, key) {
        closed.throwIfAborted();
        const value: unknown = Reflect.get(target, key);
        if (typeof value === "function") return value.bind(target) as unknown;
        return typeof value === "object" && value !== null ? wrap(value) : value;
      },
    });
  return guard(ports, (port) => guard(port, (value) => value));
}
