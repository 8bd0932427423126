import type { Clock } from "../../ports/clock.ts";
import type { HostProfile } from "../../ports/host-profile.ts";
import type { LlmHost } from "../../ports/llm-host.ts";
import type { ProcessRunner } from "../../ports/process-runner.ts";
import type { SessionStore } from "../../ports/session-store.ts";
import type { Compactor } from "../compaction/compactor.ts";
import type { ReportFailure } from "../support/failures.ts";
import type { ReadJournal } from "../journal/reader.ts";
import type { Policy } from "../policies/policy.ts";
import type { Recovery } from "../recovery/index.ts";
import type { Settings } from "../settings/schema.ts";
import type { Checker } from "../work/checker.ts";
import type { Oversight } from "../work/evidence.ts";
import type { Waits } from "./waits.ts";
import type { Watchdog } from "./watchdog.ts";

/** What the keeper works with. */
export interface KeeperPorts {
  session: SessionStore;
  host: LlmHost;
  clock: Clock;
  settings: () => Settings;
  processes: ProcessRunner;
  profile: HostProfile;
  journal: ReadJournal;
  /** In the order in which they are asked. */
  policies: readonly Policy[];
  report: ReportFailure;
  watchdog: Watchdog;
  waits: Waits;
  compactor: Compactor;
  checker: Checker;
  oversight?: Oversight;
  recovery: Pick<Recovery, "checkpoint" | "idle" | "openWork" | "pendingWork" | "limitedThreads" | "close">;
}
