import type { Clock } from "../../../ports/clock.ts";
import type { HostProfile } from "../../../ports/host-profile.ts";
import type { LlmHost } from "../../../ports/llm-host.ts";
import type { SessionStore } from "../../../ports/session-store.ts";
import type { Entry, Summary } from "../../../ports/transcript.ts";
import type { ReportFailure } from "../../support/failures.ts";
import type { ReadJournal } from "../../journal/reader.ts";
import type { ProviderFault } from "../../reading/errors/index.ts";
import type { Settings } from "../../settings/schema.ts";
import type { Budget } from "./budget.ts";
import type { MeasuredContext } from "./gauge.ts";

export interface CompactorPorts {
  session: SessionStore;
  host: LlmHost;
  clock: Clock;
  settings: () => Settings;
  profile: HostProfile;
  /** Names the agents and jobs that are still running, for a summary to carry. */
  recovery?: { openWork(): Promise<string[]> };
  journal: ReadJournal;
  report: ReportFailure;
}

/** The context at one moment, and how its window is shared out. */
export interface Occupancy {
  branch: readonly Entry[];
  context: MeasuredContext;
  budget: Budget;
  /** The provider has rejected a request for its size, and none has passed since. */
  wasRejected: boolean;
  /** The provider has been found to cut the last request short without saying so. */
  wasTruncated: boolean;
}

/** A summary that stands for the first `cut` messages of the context. */
export interface Compaction {
  summary: Summary;
  cut: number;
}

/** Has the keeper wait for a provider that is down or limited. "too-long": the limit policy allows no more waiting. */
export type WaitOut = (fault: ProviderFault, signal: AbortSignal) => Promise<"waited" | "ended-by-user" | "too-long">;

export type BackgroundState = "writing" | "ready" | "failed";
