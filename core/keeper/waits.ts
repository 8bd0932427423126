import type { Clock } from "../../ports/clock.ts";
import type { HostProfile } from "../../ports/host-profile.ts";
import type { LlmHost, ModelChoice } from "../../ports/llm-host.ts";
import type { SessionStore } from "../../ports/session-store.ts";
import type { Journal } from "../journal/journal.ts";
import type { ReadJournal } from "../journal/reader.ts";
import { type Away, FALLBACK } from "../journal/failure-records.ts";
import { nameOf } from "../session/model-names.ts";
import { audienceOf, longestWait } from "../settings/limits.ts";
import type { Settings } from "../settings/schema.ts";
import { duration, localTime } from "../text/wording.ts";
import { pricingNotices } from "./fallbacks.ts";

const STATUS_KEY = "stamina";
/** A session may have come from elsewhere, so no wait in it counts for more than the longest that can be set. */
const LONGEST_SAVED_WAIT_MS = 8 * 86_400_000;

export interface WaitsPorts {
  session: SessionStore;
  host: LlmHost;
  clock: Clock;
  profile: HostProfile;
  settings: () => Settings;
  journal: ReadJournal;
}

export interface WaitsState {
  longestWaitMs: number;
  wait?: { until: number; label: string };
  away?: Away;
}

/** Carries out the waits and the switches of model that the limit policy decides on. */
export interface Waits {
  /** Sits out the wait on record, though not past `deadline`, and returns to the user's own model when it is due. */
  beforeTurn(signal?: AbortSignal, deadline?: number): Promise<void>;
  /** Ends the sleep that is under way. */
  interrupt(): void;
  /** False when the host refuses the model. `returnAt` is when the user's own model is expected back. */
  switchTo(choice: ModelChoice, returnAt: number): Promise<boolean>;
  /** Whether the switch of model that the host is reporting is one of ours. */
  isSwitching(): boolean;
  /** The user has chosen a model, and that choice stands. */
  cancelReturn(): void;
  state(): WaitsState;
}

export function createWaits({ session, host, clock, profile, settings, journal }: WaitsPorts): Waits {
  let sleep: AbortController | undefined;
  let isSwitching = false;
  let hasToldOfPrices = false;

  function dueWait(): Journal["wait"] {
    const { wait } = journal();
    return wait && wait.until > clock.now() ? wait : undefined;
  }

  async function countDown(
    { until, label }: NonNullable<Journal["wait"]>,
    deadline: number,
    signal?: AbortSignal,
  ): Promise<void> {
    sleep = new AbortController();
    const over = signal ? AbortSignal.any([signal, sleep.signal]) : sleep.signal;
    const end = Math.min(until, deadline, clock.now() + LONGEST_SAVED_WAIT_MS);
    const howToEnd = profile.commands.interrupt ? ` (${profile.commands.interrupt} ends)` : "";
    for (let now = clock.now(); now < end && !over.aborted; now = clock.now()) {
      const step = until - now > 120_000 ? 60_000 : 1000;
      const left = Math.ceil((until - now) / step) * step;
      // The countdown comes first, as a narrow footer cuts the end.
      host.status?.(STATUS_KEY, `${duration(left)} left${howToEnd}: ${label}, resuming at ${localTime(until, now)}`);
      await clock.sleepUntil(Math.min(end, until - left + step), over);
    }
    host.status?.(STATUS_KEY, undefined);
  }

  async function switchTo(choice: ModelChoice, returnAt: number): Promise<boolean> {
    const { provider, id, thinking } = journal().away?.home ?? host.model();
    const home = { provider, id, thinking };
    isSwitching = true;
    const switched = await host.switchModel?.(choice);
    isSwitching = false;
    if (!switched) return false;
    const isFree = profile.pricingOf?.(choice) === "free";
    const away = {
      home,
      using: nameOf(choice),
      thinkingThere: host.model().thinking,
      returnAt,
      ...(isFree && { isFree }),
    };
    session.record(FALLBACK, { version: 1, ...(nameOf(choice) === nameOf(home) ? {} : away) });
    return true;
  }

  function cancelReturn(): void {
    if (journal().away) session.record(FALLBACK, { version: 1 });
  }

  async function goHome(away: Away): Promise<void> {
    const current = host.model();
    if (away.using !== nameOf(current)) {
      // The user has reopened the session on another model. If it is their own, it has the fallback's thinking level.
      const hasOurLevel = nameOf(current) === nameOf(away.home) && current.thinking === away.thinkingThere;
      if (!hasOurLevel || !(await switchTo(away.home, away.returnAt))) cancelReturn();
    } else if (clock.now() >= away.returnAt) {
      const isBack = await switchTo(away.home, away.returnAt);
      if (!isBack) cancelReturn();
      host.notify({
        level: isBack ? "info" : "warning",
        text: `${isBack ? "Back on" : "Cannot return to"} ${nameOf(away.home)}.`,
      });
    }
  }

  return {
    switchTo,
    cancelReturn,
    isSwitching: () => isSwitching,
    interrupt: () => sleep?.abort(),
    state: () => ({
      longestWaitMs: longestWait(settings().waits, audienceOf(host)).ms,
      wait: dueWait(),
      away: journal().away,
    }),

    async beforeTurn(signal, deadline = Infinity) {
      if (!hasToldOfPrices)
        for (const text of pricingNotices({ host, profile }, settings())) host.notify({ level: "info", text });
      hasToldOfPrices = true;
      const wait = dueWait();
      if (wait) await countDown(wait, deadline, signal);
      const { away } = journal();
      if (away && !signal?.aborted) await goHome(away);
    },
  };
}
