import { setTimeout as sleep } from "node:timers/promises";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type Decision, onFirstUse } from "../../../core/index.ts";
import type { ProcessRunner } from "../../../ports/process-runner.ts";
import type { Attached } from "../attached.ts";

const LONG_WAIT_MS = 10 * 60_000;
/** How long quitting or reloading the TUI waits for a notifier. */
const TUI_GRACE_MS = 2000;
/** After a shorter run the user is most likely still looking. */
const BELL_AFTER_MS = 60_000;
const BELL = "\u0007";

const notifier = onFirstUse(() => import("../../../core/report.ts"));

export interface AnnouncePorts extends Pick<
  Attached,
  "keeper" | "journal" | "host" | "settings" | "profile" | "report"
> {
  processes: ProcessRunner;
  /** `pi-stamina run` started this process. It announces the end itself, as only it knows that no restart follows. */
  hasSupervisor: boolean;
}

/**
 * When a run ends or a long wait starts, runs `notify.command`, and rings the TUI's bell if the user last spoke over a
 * minute ago. The run never waits for the command.
 * Returns what to await before the session closes, so that `pi -p` does not exit with the report unsent.
 */
export function announce(ctx: Pick<ExtensionContext, "mode" | "cwd">, ports: AnnouncePorts): () => Promise<void> {
  const { keeper, journal, host, settings, hasSupervisor } = ports;
  const { mode, cwd } = ctx;
  const closed = new AbortController();
  const warn = (text: string): void => host.notify({ level: "warning", text });
  let sending: Promise<void> | undefined;

  keeper.onDecision((decision) => {
    const startsLongWait = (decision.waitUntil ?? 0) - Date.now() > LONG_WAIT_MS;
    if (!startsLongWait && (hasSupervisor || !endsUnwatched(decision))) return;
    const { command, bell } = settings.current().notify;
    const { startedAt } = journal().tallies.request;
    if (bell && mode === "tui" && startedAt > 0 && Date.now() - startedAt > BELL_AFTER_MS) process.stdout.write(BELL);
    if (command === null) return;
    const report = keeper.report();
    // Reports go out in turn, so that the end of a run never overtakes its wait.
    sending = Promise.all([notifier(), sending])
      .then(([{ sendReport }]) => sendReport(command, report, { ...ports, cwd, warn, signal: closed.signal }))
      .catch((error: unknown) => ports.report("run the notifier", error));
  });

  return async () => {
    if (sending && mode === "tui") void sleep(TUI_GRACE_MS, undefined, { ref: false }).then(() => closed.abort());
    await sending;
  };
}

/** A user who pressed Esc knows already, and a run that waits for its own agents will go on. */
function endsUnwatched({ outcome, policy }: Decision): boolean {
  return outcome !== undefined && outcome !== "waiting" && policy !== "user";
}
