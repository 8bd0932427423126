import type { Clock } from "../../ports/clock.ts";
import type { LlmHost } from "../../ports/llm-host.ts";
import type { SessionStore } from "../../ports/session-store.ts";
import type { Draft, Entry, Summary } from "../../ports/transcript.ts";
import type { Compactor, FitOptions } from "../compaction/compactor.ts";
import { succeeded } from "../context.ts";
import type { Decision } from "../decision.ts";
import { reportOnce } from "../failures.ts";
import type { Recovery } from "../recovery/index.ts";
import { type Settings, SUPERVISED_BASH_TIMEOUT_SECONDS } from "../settings/schema.ts";
import { isLimit } from "../waits/schedule.ts";
import type { Waits } from "../waits/waits.ts";
import { createSilenceWatch } from "../watchdog/silence.ts";
import type { CompactionCause, Watchdog } from "../watchdog/watchdog.ts";
import { createRejections, type HttpResponse } from "./rejections.ts";
import { decideStop, lastReply, type Stop } from "./stop.ts";

const DECISIONS_KEPT = 10;

export interface KeeperPorts {
  session: SessionStore;
  host: LlmHost;
  clock: Clock;
  settings: () => Settings;
  watchdog: Watchdog;
  waits: Waits;
  compactor: Compactor;
  recovery: Pick<Recovery, "checkpoint" | "idle" | "close">;
}

/** What the keeper needs to know and has nothing to say about. A harness reports those that it has. */
export type Happening =
  /** The request has gone out; content has come; the reply is over, before any tool runs. */
  | { type: "request-sent" | "content" | "reply-ended" }
  | ({ type: "response" } & HttpResponse)
  | { type: "dialog-opened" | "dialog-closed" | "user-input" | "model-selected" }
  /** The session has been opened; its run is over, and nothing happens until the user says so. */
  | { type: "opened" | "idle" }
  | { type: "host-compacted"; cause: CompactionCause };

/** The one decision-maker for a session. It changes no message itself: the host appends the entries that it returns. */
export interface Keeper {
  /** Call before each request. Sits out a wait that was decided on, until `signal` aborts. */
  beforeTurn(signal?: AbortSignal): Promise<void>;
  /** Call before each request, after `beforeTurn`. Returns the entries that make it fit the window. */
  fitContext(options?: FitOptions): Promise<Draft[]>;
  /** Call once whenever a reply ends the run: it has no tool call, or it failed or was aborted. */
  stopped(stop?: Stop): Promise<Decision>;
  /** Call before the host's own compaction. Returns a summary to use in its place, or whether it should go ahead. */
  hostCompacting(cause: CompactionCause, signal?: AbortSignal): Promise<Summary | "proceed" | "cancel">;
  observe(happening: Happening): void;
  /** The timeout for a shell command for which the model has set none. */
  commandTimeoutSeconds(): number | undefined;
  /** The latest decisions, oldest first. */
  decisions(): readonly (Pick<Decision, "action" | "reason"> & { at: number })[];
  /** Ends every timer and side request. */
  close(): void;
}

export function createKeeper(ports: KeeperPorts): Keeper {
  const { session, host, clock, settings, watchdog, waits, compactor, recovery } = ports;
  const silence = createSilenceWatch(ports);
  const rejections = createRejections(clock, compactor);
  const parts = { watchdog, silence, waits, compactor, rejections };
  const report = reportOnce(host);
  const checkpoint: Recovery["checkpoint"] = (cause) =>
    recovery.checkpoint(cause).catch((error) => void report("save a recovery checkpoint", error));
  let decisions: ReturnType<Keeper["decisions"]> = [];
  let lastProgress: Entry | undefined;

  /** Only a good reply or a new message starts the caps afresh. */
  function noteProgress(): void {
    const latest = session
      .branch()
      .findLast((entry) => entry.kind === "user" || (entry.kind === "reply" && succeeded(entry)));
    if (latest === lastProgress) return;
    lastProgress = latest;
    silence.progressed();
    rejections.progressed();
    waits.progressed(latest?.kind === "reply" ? host.model() : undefined);
    const isThisModels = latest?.kind === "reply" && (latest.model ?? host.model()).id === host.model().id;
    compactor.accepted(isThisModels ? (latest.inputTokens ?? 0) : 0);
  }

  async function announce({ action, reason, continue: goesOn }: Decision): Promise<void> {
    decisions = [...decisions, { action, reason, at: clock.now() }].slice(-DECISIONS_KEPT);
    if (goesOn) host.notify({ level: "info", text: `${reason.charAt(0).toUpperCase()}${reason.slice(1)}.` });
    if (action !== "give-up") return;
    const path = await checkpoint("gave-up");
    host.notify({ level: "error", text: `Gave up: ${reason}.${path ? ` Checkpoint: ${path}` : ""}` });
  }

  return {
    decisions: () => decisions,

    async beforeTurn(signal) {
      noteProgress();
      rejections.responded(undefined);
      await waits.beforeTurn(signal);
    },

    async fitContext(options) {
      noteProgress();
      const entries = await compactor.fit(options);
      if (entries.some(({ kind }) => kind === "summary")) watchdog.compacted("threshold");
      return entries;
    },

    async stopped(stop = {}) {
      silence.stop();
      waits.interrupt();
      noteProgress();
      const reply = lastReply(session.branch());
      const decision = await decideStop(stop, session.branch(), parts);
      const fault = decision.continue && reply ? rejections.faultOf(reply) : undefined;
      if (fault && (isLimit(fault) || fault.kind === "overloaded")) void checkpoint("limit");
      await announce(decision);
      return decision;
    },

    async hostCompacting(cause, signal) {
      if (cause === "manual") return "proceed";
      noteProgress();
      const reply = lastReply(session.branch());
      // A host may take "too many tokens" in a limit for an overflow. A summary asked for now would meet that limit too.
      const isWaitedOut = reply && rejections.faultOf(reply)?.curable;
      if (compactor.state().standingDown) return isWaitedOut && cause === "overflow" ? "cancel" : "proceed";
      return (!isWaitedOut && (await compactor.summarise(signal))) || "cancel";
    },

    observe(happening) {
      switch (happening.type) {
        case "request-sent":
          return watchdog.isEnabled() ? silence.start() : undefined;
        case "content":
          return silence.heard();
        case "reply-ended":
          return silence.stop();
        case "response":
          return rejections.responded({ status: happening.status, headers: happening.headers });
        case "dialog-opened":
        case "dialog-closed":
          return silence.dialog(happening.type === "dialog-opened" ? 1 : -1);
        case "user-input":
          return waits.interrupt();
        case "model-selected":
          return waits.modelSelected();
        case "opened":
          return compactor.prepare();
        case "idle":
          compactor.prepare();
          return void recovery.idle().catch((error) => report("look for loose threads", error));
        case "host-compacted":
          return watchdog.compacted(happening.cause);
      }
    },

    commandTimeoutSeconds() {
      const isSupervised = (host.audience?.() ?? "supervised") === "supervised";
      return settings().watchdog.bashTimeoutSeconds ?? (isSupervised ? SUPERVISED_BASH_TIMEOUT_SECONDS : undefined);
    },

    close() {
      silence.stop();
      waits.interrupt();
      compactor.close();
      recovery.close();
    },
  };
}
