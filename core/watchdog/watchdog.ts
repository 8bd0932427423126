import type { LlmHost } from "../../ports/llm-host.ts";
import type { Entry, EntryOf } from "../../ports/transcript.ts";
import { type Decision, end, goOn } from "../decision.ts";
import { reportOnce } from "../failures.ts";
import type { Recovery } from "../recovery/index.ts";
import type { Settings } from "../settings/schema.ts";
import { count } from "../text/wording.ts";
import { ANSWER_TOOL, type Candidate, isNudge, nudgeFor } from "./nudge.ts";
import { type Loop, readLoops, unresolvedPrompt } from "./ralph.ts";
import { isStuckOnSelfCheck, type Reading, readStop } from "./stall.ts";
import { nudgeStreak } from "./streak.ts";
import {
  createTracking,
  type TrackedEvent,
  type Tracking,
  type TrackingConfig,
  type TrackingPorts,
} from "./tracking.ts";

const STATUS_KEY = "compaction-continue";
const TERSE_CHARS = 12;

export interface WatchdogPorts extends TrackingPorts {
  host: LlmHost;
  settings: () => Settings;
  /** Names the agents and jobs that are still running. */
  recovery?: Pick<Recovery, "openWork">;
}

export type CompactionCause = "manual" | "threshold" | "overflow";

export interface WatchdogAnswer {
  done: boolean;
  confidence?: "high" | "medium" | "low";
  note?: string;
}

export interface WatchdogState {
  enabled: boolean;
  assistantIdleRecoveryStreak: number;
  lastRecoveredCompactionId: string | null;
  activeLoop: Loop | null;
  tracking: TrackingConfig;
  recentEvents: TrackedEvent[];
}

/** Tells a finished run from one that only stopped, and nudges the latter. */
export interface Watchdog {
  /** Judges the successful reply that ended a run. With `standDown`, a nudge is only tracked, as skipped for that reason. */
  judge(reply: EntryOf<"reply">, standDown?: string): Promise<Decision>;
  /** A compaction has been made. */
  compacted(cause: CompactionCause): void;
  /** Takes the model's call of `watchdog_answer`, and returns the tool's result. With `endsRun`, stop there. */
  answer(answer: WatchdogAnswer): Promise<{ text: string; endsRun: boolean }>;
  isEnabled(): boolean;
  /** For this session only. */
  setEnabled(enabled: boolean): void;
  /** Sends no more nudges, because something else does. */
  yieldNudges(): void;
  state(): Promise<WatchdogState>;
}

export function createWatchdog(ports: WatchdogPorts): Watchdog {
  const { session, host, files, settings } = ports;
  const tracking = createTracking(ports, (text) => host.notify({ level: "warning", text }));
  const report = reportOnce(host);
  const track: Tracking["track"] = (kind, fields) =>
    tracking.track(kind, fields).catch((error) => report("save a tracking event", error));

  let hasYielded = false;
  let switchedTo: boolean | undefined;
  let lastCompaction: CompactionCause | undefined;
  let lastRecoveredCompactionId: string | null = null;
  const isEnabled = (): boolean => switchedTo ?? settings().watchdog.enabled;
  const showStatus = (): void => host.status?.(STATUS_KEY, `watchdog:${isEnabled() ? "on" : "off"}`);

  /** A model that has work running and says next to nothing ("Running.") is waiting for it, and will be woken by it. */
  async function read(reply: EntryOf<"reply">): Promise<Reading> {
    const reading = readStop(reply, session.branch());
    if (reading.ending !== "stalled" || reply.stop !== "stop" || reply.text.trim().length > TERSE_CHARS) return reading;
    const running = await ports.recovery?.openWork().catch((error) => void report("list the running agents", error));
    return running?.length ? { ending: "waiting" } : reading;
  }

  async function findCandidate(reply: Entry, reading: Reading): Promise<Candidate | undefined> {
    if (reading.ending === "asks-user" || reading.ending === "waiting") return undefined;
    const branch = session.branch();
    const prompt = unresolvedPrompt(branch);
    const loop = prompt && { loop: prompt.loop, iteration: prompt.iteration };
    const compactedAt = lastCompaction && lastCompaction !== "manual" ? unansweredCompaction(branch) : -1;
    const compactionId = branch[compactedAt]?.id;

    if (prompt && compactedAt > prompt.index) {
      const state = (await readLoops(files, session.cwd)).find(({ name }) => name === prompt.loop);
      const reason = "a compaction left a Ralph loop idle";
      if (state?.active !== false) return { recoveryKind: "ralph", reason, ...loop, compactionId };
    }
    if (lastCompaction === "overflow" && compactedAt > branch.lastIndexOf(reply) && reading.ending !== "finished") {
      return { recoveryKind: "overflow", reason: "the context overflowed and was compacted", ...loop, compactionId };
    }
    return reading.ending === "stalled"
      ? { recoveryKind: "assistant-stall", reason: reading.reason, ...loop }
      : undefined;
  }

  showStatus();
  return {
    isEnabled,
    yieldNudges: () => void (hasYielded = true),
    compacted: (cause) => void (lastCompaction = cause),

    setEnabled(enabled) {
      switchedTo = enabled;
      showStatus();
    },

    async judge(reply, standDown) {
      const reading = await read(reply);
      const candidate = await findCandidate(reply, reading);
      if (!candidate && reading.ending === "asks-user") return end("ask", "the model is asking the user");
      if (!candidate)
        return end(
          "done",
          reading.ending === "waiting" ? "the model is waiting for other work" : "the model has finished",
        );

      const fields = { source: candidate.compactionId ? "compaction" : "assistant-stall", ...candidate };
      const streak = nudgeStreak(session.branch(), reply);
      const { maxNudges } = settings().watchdog;
      const excuse =
        standDown ?? (!isEnabled() ? "the watchdog is off" : hasYielded ? "another extension nudges" : undefined);
      const skipReason = excuse ?? (streak >= maxNudges ? `${count(streak, "nudge")} brought no progress` : undefined);
      await track("candidate", fields);
      await track(skipReason ? "skip" : "nudge", { ...fields, skipReason });

      if (excuse) return end("leave", `${candidate.reason}, but ${excuse}`);
      if (skipReason)
        return end("give-up", `${candidate.reason}, and ${skipReason}. Say what to do next, or try another model`);
      lastRecoveredCompactionId = candidate.compactionId ?? lastRecoveredCompactionId;
      const nudge = nudgeFor(candidate, host.hasTool?.(ANSWER_TOOL) ?? false);
      return goOn("nudge", `${candidate.reason}; nudged it (${streak + 1} of ${maxNudges})`, [nudge]);
    },

    async answer({ done, confidence, note }) {
      await track("answer", { done, confidence, note });
      const text = done ? "Noted. Give your final answer and stop." : "Noted. Take the next concrete step now.";
      return { text, endsRun: isStuckOnSelfCheck(session.branch()) };
    },

    state: async () => ({
      enabled: isEnabled(),
      assistantIdleRecoveryStreak: nudgeStreak(session.branch()),
      lastRecoveredCompactionId,
      activeLoop: (await readLoops(files, session.cwd)).find((loop) => loop.active) ?? null,
      tracking: await tracking.config(),
      recentEvents: tracking.recent(),
    }),
  };
}

/** The place of the latest compaction, unless a message or a nudge has set the model going since. Otherwise -1. */
function unansweredCompaction(branch: readonly Entry[]): number {
  const index = branch.findLastIndex((entry) => entry.kind === "summary" || entry.kind === "user" || isNudge(entry));
  return branch[index]?.kind === "summary" ? index : -1;
}
