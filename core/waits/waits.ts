import type { Clock } from "../../ports/clock.ts";
import type { LlmHost, ModelChoice } from "../../ports/llm-host.ts";
import type { SessionStore } from "../../ports/session-store.ts";
import type { ModelRef } from "../../ports/transcript.ts";
import { type Decision, end, goOn } from "../decision.ts";
import type { Settings } from "../settings/schema.ts";
import { duration, localTime } from "../text/wording.ts";
import type { ProviderFault } from "../reading/errors/index.ts";
import { nameOf, parseModelName } from "../model-names.ts";
import { type Away, createFallback } from "./fallback.ts";
import { type Block, blockAfter, longestWaitMs } from "./schedule.ts";

const STATUS_KEY = "stamina";

const FAULTS: Record<ProviderFault["kind"], { label: string; cure: string }> = {
  "usage-limit": { label: "usage limit", cure: "Continue later" },
  "rate-limit": { label: "rate limit", cure: "Continue later" },
  overloaded: { label: "provider outage", cure: "Continue later" },
  overflow: { label: "context overflow", cure: "Switch to a larger model" },
  billing: { label: "billing problem", cure: "Add credit or switch model, then continue" },
  auth: { label: "credentials refused", cure: "Log in again, then continue" },
  other: { label: "provider error", cure: "Waiting will not cure it: fix the cause, then continue" },
};

export interface WaitsPorts {
  session: SessionStore;
  host: LlmHost;
  clock: Clock;
  settings: () => Settings;
}

export interface WaitsState {
  longestWaitMs: number;
  wait?: { until: number; label: string };
  away?: Away;
}

/** Carries a run across limits and outages, on a fallback model or by waiting. */
export interface Waits {
  /** Decides about a failed request. A wait is only planned here. */
  afterFault(fault: ProviderFault): Promise<Decision>;
  /** Sits out the planned wait, if any, and returns to the user's own model when it is due. */
  beforeTurn(signal?: AbortSignal): Promise<void>;
  /** Ends the wait, begun or not. */
  interrupt(): void;
  modelSelected(): void;
  /** A good reply from `model`, or without one a message from the user: either starts the count afresh. */
  progressed(model?: ModelRef): void;
  state(): WaitsState;
}

export function createWaits({ session, host, clock, settings }: WaitsPorts): Waits {
  const fallback = createFallback(session, host);
  const blocks = new Map<string, Block>();
  let failingSince: number | undefined;
  let wait: { until: number; label: string; ended: AbortController } | undefined;

  const longest = (): number => longestWaitMs(settings().waits, host.audience?.() ?? "supervised");

  function blockOf(model: ModelRef): Block {
    const away = fallback.away();
    const until = away && nameOf(away.home) === nameOf(model) ? away.returnAt : 0;
    return blocks.get(nameOf(model)) ?? { until, failures: 0 };
  }

  /** Selects the model that can be asked soonest; among those that can be asked now, the first. */
  async function selectSoonest(now: number): Promise<ModelChoice> {
    const current = host.model();
    const home = fallback.away()?.home ?? current;
    const fallbacks = host.switchModel ? settings().waits.fallbackModels.map(parseModelName) : [];
    const readyAt = (model: ModelRef): number => Math.min(Math.max(now, blockOf(model).until), Number.MAX_VALUE);
    for (const model of [home, ...fallbacks].sort((a, b) => readyAt(a) - readyAt(b))) {
      if (nameOf(model) === nameOf(current) || blockOf(model).until === Infinity) break;
      if (await fallback.switchTo(model, blockOf(home).until)) return model;
      blocks.set(nameOf(model), { until: Infinity, failures: 1 });
      host.notify({
        level: "warning",
        text: `Cannot switch to ${nameOf(model)}: it is unknown or has no credentials.`,
      });
    }
    return current;
  }

  async function countDown({ until, label, ended }: NonNullable<typeof wait>, signal?: AbortSignal): Promise<void> {
    const over = signal ? AbortSignal.any([signal, ended.signal]) : ended.signal;
    for (let now = clock.now(); now < until && !over.aborted; now = clock.now()) {
      const step = until - now > 120_000 ? 60_000 : 1000;
      const left = Math.ceil((until - now) / step) * step;
      host.status?.(STATUS_KEY, `${label}: resuming at ${localTime(until, now)}, in ${duration(left)}`);
      await clock.sleepUntil(until - left + step, over);
    }
    host.status?.(STATUS_KEY, undefined);
  }

  function interrupt(): void {
    wait?.ended.abort();
    wait = undefined;
  }

  return {
    interrupt,
    state: () => ({ longestWaitMs: longest(), wait, away: fallback.away() }),

    async afterFault(fault) {
      const label = fault.kind === "other" && fault.curable ? "provider outage" : FAULTS[fault.kind].label;
      const failed = nameOf(host.model());
      const giveUp = (why: string): Decision => end("give-up", `${label} on ${failed} (${fault.gist}). ${why}`);
      // A fallback that cannot be paid for is one choice fewer, not the end: the user's own model will be back.
      if (!fault.curable && !fallback.away()) return giveUp(FAULTS[fault.kind].cure);
      if (!settings().waits.enabled) return giveUp("Waiting is switched off: continue later");

      const now = clock.now();
      const deadline = (failingSince ??= now) + longest();
      blocks.set(failed, blockAfter(fault, blocks.get(failed), now, settings().waits));
      const next = await selectSoonest(now);
      const { until, resetAt, failures } = blockOf(next);
      const switched = nameOf(next) === failed ? "" : ` with ${nameOf(next)}`;
      if (until <= now && switched && (failures === 0 || now < deadline)) {
        return goOn("fall-back", `${label} on ${failed}; carrying on${switched}`);
      }
      if (until === Infinity) return giveUp(FAULTS[fault.kind].cure);
      if (resetAt !== undefined && resetAt > now + longest()) {
        return giveUp(
          `It resets at ${localTime(resetAt, now)}, past the longest wait (${duration(longest())}): continue then`,
        );
      }
      if (now >= deadline) return giveUp(`No good reply for ${duration(now - failingSince)}: continue later`);

      const waitUntil = resetAt === undefined ? Math.min(until, deadline) : until;
      wait = { until: waitUntil, label, ended: new AbortController() };
      const when = `${localTime(waitUntil, now)}, in ${duration(waitUntil - now)}`;
      return { ...goOn("wait", `${label} on ${failed}; resuming${switched} at ${when}`), waitUntil };
    },

    async beforeTurn(signal) {
      if (wait) await countDown(wait, signal);
      wait = undefined;
      await fallback.reconcile();
      const away = fallback.away();
      if (!away || clock.now() < away.returnAt || signal?.aborted) return;
      const isBack = await fallback.switchTo(away.home, away.returnAt);
      if (!isBack) fallback.cancelReturn();
      host.notify({
        level: isBack ? "info" : "warning",
        text: `${isBack ? "Back on" : "Cannot return to"} ${nameOf(away.home)}.`,
      });
    },

    modelSelected() {
      if (fallback.isSwitching()) return;
      interrupt();
      failingSince = undefined;
      blocks.clear();
      fallback.cancelReturn();
    },

    progressed(model) {
      failingSince = undefined;
      if (model) blocks.delete(nameOf(model));
      else blocks.clear();
    },
  };
}
