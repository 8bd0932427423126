import type { Clock } from "../../ports/clock.ts";
import type { LlmHost } from "../../ports/llm-host.ts";
import { AUTOMATIC_DISCLAIMER } from "../authorship.ts";
import { type Decision, end, goOn } from "../decision.ts";
import type { Settings } from "../settings/schema.ts";
import { duration } from "../text/wording.ts";

export const RETRY_NOTE = "stamina:retry";
const MAX_RETRIES = 3;

/** Ends a request whose stream has gone quiet. It runs between `start` and `stop`, so never while a tool does. */
export interface SilenceWatch {
  start(): void;
  heard(): void;
  stop(): void;
  /** A dialog has opened (1) or closed (-1). The user's time is not the provider's silence. */
  dialog(change: 1 | -1): void;
  /** After an abort: what to do if it was ours. */
  claimAbort(): Decision | undefined;
  progressed(): void;
}

export function createSilenceWatch(ports: { host: LlmHost; clock: Clock; settings: () => Settings }): SilenceWatch {
  const { host, clock, settings } = ports;
  let watching: AbortController | undefined;
  let heardAt = 0;
  let dialogs = 0;
  let retries = 0;
  let unqueued = false;
  let abortedAfterMs: number | undefined;

  async function watch(signal: AbortSignal): Promise<void> {
    const allowanceMs = settings().watchdog.streamSilenceSeconds * 1000 * 2 ** retries;
    heardAt = clock.now();
    while (clock.now() < heardAt + allowanceMs) {
      await clock.sleepUntil(heardAt + allowanceMs, signal);
      if (signal.aborted) return;
      if (dialogs > 0) heardAt = clock.now();
    }
    abortedAfterMs = allowanceMs;
    unqueued = host.abort?.() === "unqueued";
  }

  function stop(): void {
    // Giving a reason spares building an error, with its stack, on every turn.
    watching?.abort("over");
    watching = undefined;
  }

  return {
    stop,
    heard: () => void (heardAt = clock.now()),
    progressed: () => void (retries = 0),

    start() {
      stop();
      abortedAfterMs = undefined;
      if (!host.abort) return;
      watching = new AbortController();
      void watch(watching.signal);
    },

    dialog(change) {
      dialogs = Math.max(0, dialogs + change);
      heardAt = clock.now();
    },

    claimAbort() {
      if (abortedAfterMs === undefined) return undefined;
      const silence = `the provider sent nothing for ${duration(abortedAfterMs)}`;
      abortedAfterMs = undefined;
      if (unqueued) return end("give-up", `${silence}. Your queued message was not sent: send it again to go on`);
      if (++retries > MAX_RETRIES)
        return end("give-up", `${silence}, after ${MAX_RETRIES} retries. Check the connection, then continue`);
      const text = `[pi-stamina] ${AUTOMATIC_DISCLAIMER} Your last reply was lost on the way. Carry on from where you were.`;
      return goOn("retry", `${silence}; trying again (${retries} of ${MAX_RETRIES})`, [
        { kind: "note", type: RETRY_NOTE, text, details: { version: 1 } },
      ]);
    },
  };
}
