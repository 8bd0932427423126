import type { OutputInterface, ToolLoopAgentSettings, ToolSet } from "ai";
import { Container } from "inversify";
import { createAgent, type StaminaAgent } from "../adapters/ai-sdk/agent.ts";
import type { AnySettings } from "../adapters/ai-sdk/call.ts";
import type { HostState } from "../adapters/ai-sdk/host.ts";
import { refOf, resolveModel } from "../adapters/ai-sdk/models.ts";
import { type AgentOptions, checkOptions } from "../adapters/ai-sdk/options.ts";
import { memorySession } from "../adapters/fake/session.ts";
import { systemClock } from "../adapters/system/clock.ts";
import { namedProfile, type ToolNames } from "../adapters/system/profile.ts";
import { followJournal } from "../core/journal/reader.ts";
import { nameOf } from "../core/session/model-names.ts";
import { aiSdkModule } from "./ai-sdk-module.ts";
import { checkPorts } from "./check-ports.ts";
import { ids, staminaModule } from "./container.ts";
import { checkedToolKinds, librarySettings, safeNotify } from "./library-settings.ts";

export interface StaminaAgentOptions extends AgentOptions {
  /** Names the tools that are a shell, a question to the user, and so on. */
  toolKinds?: ToolNames;
}

/** The keeper takes over the SDK's own retries, so its first one comes as soon as theirs would. */
const BACKOFF_SECONDS = 2;

/**
 * The AI SDK's `ToolLoopAgent`, kept going through stalls, limits, overflows and restarts. It holds one conversation.
 * Throws, naming the cause, on a bad option or setting.
 */
export function staminaAgent<
  CallOptions = never,
  Tools extends ToolSet = {},
  RuntimeContext extends Record<string, unknown> = Record<string, unknown>,
  Output extends OutputInterface = never,
>(
  agentSettings: ToolLoopAgentSettings<CallOptions, Tools, RuntimeContext, Output>,
  options: StaminaAgentOptions,
): StaminaAgent<CallOptions, Tools, RuntimeContext, Output> {
  checkOptions(agentSettings?.model, options);
  const { window, price, until, clock = systemClock } = options;
  const { session = memorySession({ now: () => clock.now() }) } = options;
  checkPorts({ session, clock }, ["session"]);
  const notify = safeNotify(options.notify);
  const fallbacks = (options.fallbacks ?? []).map((offer) => ({ ...offer, model: resolveModel(offer.model) }));

  const resolved = librarySettings(options.settings ?? {}, {
    "waits.fallbackModels": "staminaAgent takes them as the option fallbacks: [{ model, window }]",
    "waits.printMaxMinutes": "staminaAgent waits for as long as waits.maxHours",
  });
  resolved.waits = {
    ...resolved.waits,
    backoffSeconds: options.settings?.waits?.backoffSeconds ?? BACKOFF_SECONDS,
    fallbackModels: fallbacks.map(({ model }) => nameOf(refOf(model))),
  };
  const settings = () => resolved;
  const profile = namedProfile(checkedToolKinds(options.toolKinds));
  const journal = followJournal({ session, profile, settings });

  function open(state: HostState) {
    const container = new Container();
    container.loadSync(staminaModule, aiSdkModule({ state, session, clock, settings, profile, journal, notify }));
    return container.get(ids.stamina);
  }

  return createAgent(agentSettings as unknown as AnySettings, {
    session,
    clock,
    journal,
    open,
    notify,
    until,
    routes: [{ model: resolveModel(agentSettings.model), window, price }, ...fallbacks],
    hasBudget: Object.values(resolved.budget).some((most) => most !== null),
  }) as unknown as StaminaAgent<CallOptions, Tools, RuntimeContext, Output>;
}

export type { StaminaAgent };
export type { ModelOffer, Price } from "../adapters/ai-sdk/models.ts";
export type { WritableSession } from "../ports/session-store.ts";
