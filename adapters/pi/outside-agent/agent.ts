import type { Api, Model, SimpleStreamOptions, TranscriptContext } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Filters } from "../../../core/handoff.ts";
import type { Settings } from "../../../core/index.ts";
import type { AgentCli, AgentModel, Permissions } from "../../../ports/agent-cli.ts";
import type { LlmHost } from "../../../ports/llm-host.ts";
import type { SessionStore } from "../../../ports/session-store.ts";
import type { AgentRequests } from "../requests/agent-requests.ts";

export interface SessionContext {
  ctx: ExtensionContext;
  session: SessionStore;
  host: LlmHost & { requests: Pick<AgentRequests, "awaitsProvider" | "addWholeBody"> };
  settings: () => Settings;
  sentForm: Filters["sentForm"];
}

export interface OutsideAgent {
  id: string;
  name: string;
  models: readonly AgentModel[];
  /** Asked at every launch, so it must be quick. */
  isInstalled(): boolean;
  /** Called on the first request. */
  load(): Promise<AgentCli>;
  /** Whether this session was started with the demand for a sandbox. That binds every session of the process. */
  demandsSandbox(): boolean;
  permissions(settings: Settings): Permissions;
}

export interface PiRequest {
  model: Model<Api>;
  context: TranscriptContext;
  options: SimpleStreamOptions;
}

/** Requests that can be ended together, and waited for. */
export interface Runs {
  stop: AbortController;
  running: Set<Promise<unknown>>;
}
