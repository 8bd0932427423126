import type { HostProfile } from "../../ports/host-profile.ts";
import type { SessionStore } from "../../ports/session-store.ts";
import { type TrackedEvent, type Tracker, TRACKING_OFF, type TrackingConfig } from "../../ports/tracker.ts";
import type { Entry } from "../../ports/transcript.ts";
import type { LoopCompanion, WorkLoop } from "../../ports/work-loop.ts";
import { isSubstantive, isUsersWords } from "../session/authorship.ts";
import type { Ruling } from "../policies/decision.ts";
import type { ReportFailure } from "../support/failures.ts";
import type { ReadJournal } from "../journal/reader.ts";
import { NUDGE } from "../session/own-names.ts";
import type { Evidence } from "../policies/policy.ts";
import { endingReader } from "../reading/readers.ts";
import type { Settings } from "../settings/schema.ts";
import { isObject } from "../support/unknown.ts";

/** A model that only ever answers the watchdog would never stop, and so never be judged. */
const MOST_SELF_CHECKS = 3;

export interface WatchdogPorts {
  session: SessionStore;
  profile: HostProfile;
  settings: () => Settings;
  journal: ReadJournal;
  loops: readonly LoopCompanion[];
  report: ReportFailure;
}

export interface WatchdogAnswer {
  done: boolean;
  confidence?: "high" | "medium" | "low";
  note?: string;
}

export interface WatchdogState {
  enabled: boolean;
  assistantIdleRecoveryStreak: number;
  lastRecoveredCompactionId: string | null;
  activeLoop: WorkLoop | null;
  tracking: TrackingConfig;
  recentEvents: TrackedEvent[];
}

/** What surrounds the stall policy: its switch, the model's self-check, companions' loops and tracking. */
export interface Watchdog {
  /** Takes the model's call of `watchdog_answer`, and returns the tool's result. With `endsRun`, stop there. */
  answer(answer: WatchdogAnswer): Promise<{ text: string; endsRun: boolean }>;
  isEnabled(): boolean;
  /** For this session only. */
  setEnabled(enabled: boolean): void;
  /** Sends no more nudges, because something else does. */
  yieldNudges(): void;
  /** Why no nudge is sent, as a clause such as "the watchdog is off". Undefined when nudges are sent. */
  whyNoNudges(): string | undefined;
  /** The iteration of a companion's loop that has not ended, and that the user has not moved on from. */
  openIteration(): Promise<Evidence["iteration"]>;
  /** Notes a nudge that was sent or held back, if tracking is on. Never rejects. */
  track(candidate: NonNullable<Ruling["candidate"]>): Promise<void>;
  state(): Promise<WatchdogState>;
}

export function createWatchdog(ports: WatchdogPorts): Watchdog {
  const { session, profile, settings, journal, loops, report } = ports;
  const switches: { enabled?: boolean; hasYielded?: boolean } = {};
  const isEnabled = (): boolean => switches.enabled ?? settings().watchdog.enabled;
  const track: Tracker["track"] = async (kind, fields) =>
    profile.tracker?.track(kind, fields).catch((error: unknown) => report("save a tracking event", error));

  return {
    isEnabled,
    yieldNudges: () => void (switches.hasYielded = true),
    whyNoNudges: () =>
      !isEnabled() ? "the watchdog is off" : switches.hasYielded ? "another extension nudges" : undefined,
    setEnabled: (enabled) => void (switches.enabled = enabled),

    async track({ skipReason, ...candidate }) {
      const fields = { source: candidate.compactionId ? "compaction" : "assistant-stall", ...candidate };
      await track("candidate", fields);
      await track(skipReason ? "skip" : "nudge", { ...fields, skipReason });
    },

    async answer({ done, confidence, note }) {
      await track("answer", { done, confidence, note });
      const { readEnding } = await endingReader();
      const { step, sinceWork } = journal();
      if (readEnding(step.reply?.text ?? "").kind === "asks-user")
        return { text: "Noted. Stop, and wait for the user's answer.", endsRun: true };
      const text = done ? "Noted. Give your final answer and stop." : "Noted. Take the next concrete step now.";
      return { text, endsRun: sinceWork.selfChecks >= MOST_SELF_CHECKS };
    },

    async openIteration() {
      for (const companion of loops) {
        const open = openIterationOf(companion, session.branch());
        if (!open) continue;
        const saved = (await companion.saved(session.cwd)).find(({ name }) => name === open.loop);
        return { ...open, name: companion.name, reminder: companion.reminder, isActive: saved?.active ?? true };
      }
      return null;
    },

    async state() {
      const saved = await Promise.all(loops.map((companion) => companion.saved(session.cwd)));
      return {
        enabled: isEnabled(),
        assistantIdleRecoveryStreak: journal().sinceProgress.nudges,
        lastRecoveredCompactionId: session.branch().map(compactionNudgedBy).findLast(Boolean) ?? null,
        activeLoop: saved.flat().find((loop) => loop.active) ?? null,
        ...((await profile.tracker?.state()) ?? { tracking: TRACKING_OFF, recentEvents: [] }),
      };
    },
  };
}

function openIterationOf(companion: LoopCompanion, branch: readonly Entry[]): ReturnType<LoopCompanion["iterationIn"]> {
  for (let index = branch.length - 1; index >= 0; index--) {
    const entry = branch[index];
    if (!entry || companion.endsIteration(entry)) break;
    const started = entry.kind === "user" ? companion.iterationIn(entry.text) : undefined;
    if (started || (isUsersWords(entry, branch[index - 1]) && isSubstantive(entry))) return started;
  }
  return undefined;
}

function compactionNudgedBy(entry: Entry): string | undefined {
  const id = entry.kind === "note" && entry.type === NUDGE && isObject(entry.details) && entry.details.compactionId;
  return typeof id === "string" ? id : undefined;
}
