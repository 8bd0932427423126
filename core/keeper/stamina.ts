import type { Clock } from "../../ports/clock.ts";
import type { Companion } from "../../ports/companion.ts";
import type { FileSystem } from "../../ports/file-system.ts";
import type { HostProfile } from "../../ports/host-profile.ts";
import type { LoopCompanion } from "../../ports/work-loop.ts";
import type { LlmHost } from "../../ports/llm-host.ts";
import type { Places } from "../../ports/places.ts";
import type { ProcessRunner } from "../../ports/process-runner.ts";
import type { SessionArchive } from "../../ports/session-archive.ts";
import type { SessionStore } from "../../ports/session-store.ts";
import type { Compactor } from "../compaction/compactor.ts";
import type { Checker } from "../work/checker.ts";
import type { Oversight } from "../work/evidence.ts";
import type { Keeper } from "./contract.ts";
import type { Recovery } from "../recovery/index.ts";
import type { Settings } from "../settings/schema.ts";
import type { Waits } from "./waits.ts";
import type { Watchdog } from "./watchdog.ts";

/** All that the core is given. Each part takes the few that it needs. */
export interface Ports {
  session: SessionStore;
  host: LlmHost;
  /** Asked at every use, so a change takes effect at once. */
  settings: () => Settings;
  clock: Clock;
  files: FileSystem;
  processes: ProcessRunner;
  places: Places;
  /** Saved sessions other than the open one. */
  archive: SessionArchive;
  profile: HostProfile;
  companions: readonly Companion[];
  loops: readonly LoopCompanion[];
  /** What a supervised run knows of its own changes. */
  oversight?: Oversight;
}

/** One session's keeper, and the parts that it asks. Each part also works alone. */
export interface Stamina {
  keeper: Keeper;
  watchdog: Watchdog;
  waits: Waits;
  compactor: Compactor;
  checker: Checker;
  recovery: Recovery;
}
