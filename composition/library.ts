import { knownCompanions } from "../adapters/companions/index.ts";
import { type MemorySession, memorySession, type MemorySessionOptions } from "../adapters/fake/session.ts";
import { piProfile } from "../adapters/pi/profile.ts";
import { piSessionFiles } from "../adapters/pi/session-files/index.ts";
import { systemPlaces } from "../adapters/system/places.ts";
import { genericProfile } from "../adapters/system/profile.ts";
import type { Inspection } from "../core/recovery/analysis/findings.ts";

export { createStamina, type HarnessPorts, type HarnessStamina } from "./harness.ts";

/**
 * A session that is saved in one private file, which is only ever appended to. Opens the file, or starts it with the
 * first entry. Rejects a file that holds anything else. Anyone may open it, and one run at a time may write to it.
 */
export async function fileSession(
  path: string,
  options: Pick<MemorySessionOptions, "cwd" | "now"> = {},
): Promise<MemorySession> {
  const { openSessionFile } = await import("../adapters/disk/session-file.ts");
  const locks = await import("../adapters/system/lock.ts");
  return memorySession({ ...options, ...(await openSessionFile(path, locks)) });
}

/** What a saved Pi session has left undone, from the file alone. Rejects a file that is not a session. */
export async function inspectSession(path: string): Promise<Inspection> {
  const { inspect } = await import("../core/recovery/saved/inspect.ts");
  const places = systemPlaces();
  return inspect(piSessionFiles(places), path, {
    profile: piProfile(genericProfile, places),
    companions: knownCompanions,
  });
}

export { type MemorySession, memorySession, type MemorySessionOptions } from "../adapters/fake/session.ts";
export { contextOf, type Message } from "../core/session/context.ts";
export { classifyProviderError, describeError } from "../core/reading/errors/index.ts";
export { type StaminaTool, type StaminaToolResult, staminaTools } from "../core/keeper/tools.ts";
export { classifyEnding } from "../core/reading/endings/index.ts";

export type { ToolNames } from "../adapters/system/profile.ts";
export type { CompactionState, Compactor, FitOptions } from "../core/compaction/compactor.ts";
export type { Budget } from "../core/compaction/measuring/budget.ts";
export type { BackgroundState } from "../core/compaction/measuring/occupancy.ts";
export type { Recalled, RecallRequest } from "../core/compaction/recall/recall.ts";
export type { CallHistory, Repeat } from "../core/journal/calls.ts";
export type { Away, Block, Lesson } from "../core/journal/failure-records.ts";
export type { Journal, Step, Streaks } from "../core/journal/journal.ts";
export type { Launch } from "../core/journal/launch.ts";
export type { GiveUpCause, Outcome, RecordedDecision, RecordedOutcome, Timed } from "../core/journal/records.ts";
export type { Report } from "../core/journal/report.ts";
export type { Tally } from "../core/journal/tally.ts";
export type { Trouble } from "../core/journal/trouble.ts";
export type { Halt, Keeper, Stop } from "../core/keeper/contract.ts";
export type { Happening, HttpResponse } from "../core/keeper/happenings.ts";
export type * from "../core/keeper/loop/contract.ts";
export type { Ports, Stamina } from "../core/keeper/stamina.ts";
export type { Waits, WaitsState } from "../core/keeper/waits.ts";
export type { Watchdog, WatchdogAnswer, WatchdogState } from "../core/keeper/watchdog.ts";
export type { ContinuingAction, Decision, EndingAction, NudgeCandidate, Ruling } from "../core/policies/decision.ts";
export type {
  CompactionCause,
  Cut,
  Evidence,
  Inquiry,
  Policy,
  RequestSize,
  Room,
  RunEvent,
  Situation,
  StopEvent,
} from "../core/policies/policy.ts";
export type { EndingReading } from "../core/reading/endings/index.ts";
export type { EndingKind } from "../core/reading/endings/rules.ts";
export type { ErrorDescription } from "../core/reading/errors/describe.ts";
export type { ProviderErrorKind, RejectionCause } from "../core/reading/errors/fault.ts";
export type { ProviderError, ProviderFault } from "../core/reading/errors/index.ts";
export type { Call, Result } from "../core/recovery/analysis/findings.ts";
export type { LimitedThreads, RecoveryOutcome, RecoveryRequest, StartReason } from "../core/recovery/api.ts";
export type { Recovery } from "../core/recovery/index.ts";
export type { PartialSettings, Settings } from "../core/settings/schema.ts";
export type { CheckResult } from "../core/work/evidence.ts";
export type { Inspection };
export type * from "../ports/agent-cli.ts";
export type * from "../ports/clock.ts";
export type * from "../ports/companion.ts";
export type * from "../ports/file-system.ts";
export type * from "../ports/host-profile.ts";
export type * from "../ports/llm-host.ts";
export type * from "../ports/places.ts";
export type * from "../ports/process-runner.ts";
export type * from "../ports/session-archive.ts";
export type * from "../ports/session-store.ts";
export type * from "../ports/tracker.ts";
export type * from "../ports/transcript.ts";
export type * from "../ports/work-loop.ts";
export type * from "../ports/work-tree.ts";
