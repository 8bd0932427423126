import type { OutputInterface, ToolLoopAgentSettings, ToolSet } from "ai";
import { createAgent, type StaminaAgent } from "../adapters/ai-sdk/agent.ts";
import type { AnySettings } from "../adapters/ai-sdk/call.ts";
import { type HostState, sdkHost } from "../adapters/ai-sdk/host.ts";
import { refOf, resolveModel } from "../adapters/ai-sdk/models.ts";
import { checkOptions, type StaminaAgentOptions } from "../adapters/ai-sdk/options.ts";
import { memorySession } from "../adapters/fake/session.ts";
import { systemClock } from "../adapters/system/clock.ts";
import { genericProfile } from "../adapters/system/profile.ts";
import { followJournal } from "../core/journal/reader.ts";
import { nameOf } from "../core/session/model-names.ts";
import { resolveSettings } from "../core/settings/layers.ts";
import { oneLine } from "../core/text/quoting.ts";
import type { Notice } from "../ports/llm-host.ts";
import { checkPorts } from "./check-ports.ts";
import { ids, staminaContainer } from "./container.ts";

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
  const notify = neverThrowing(options.notify ?? warn);
  const fallbacks = (options.fallbacks ?? []).map((offer) => ({ ...offer, model: resolveModel(offer.model) }));

  const resolved = resolveSettings(options.settings ?? {});
  resolved.waits = {
    ...resolved.waits,
    backoffSeconds: options.settings?.waits?.backoffSeconds ?? BACKOFF_SECONDS,
    fallbackModels: fallbacks.map(({ model }) => nameOf(refOf(model))),
  };
  const settings = () => resolved;
  const journal = followJournal({ session, profile: genericProfile, settings });

  function open(state: HostState) {
    const ports = { session, clock, companions: [], host: sdkHost(state, { session, notify }) };
    checkPorts(ports);
    const container = staminaContainer({ ...ports, settings });
    // One journal serves every run, so that a run does not begin by reading the whole session again.
    container.rebindSync(ids.journal).toConstantValue(journal);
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
    hasBudget: Object.values(resolved.budget).some((bound) => bound !== null),
  }) as unknown as StaminaAgent<CallOptions, Tools, RuntimeContext, Output>;
}

function neverThrowing(notify: (notice: Notice) => unknown): (notice: Notice) => void {
  // If the caller's way of showing a notice fails, there is nowhere left to say so.
  return (notice) => void (async () => notify(notice))().catch(() => {});
}

function warn({ level, text }: Notice): void {
  if (level !== "info") console.error(`pi-stamina: ${oneLine(text, 4000)}`);
}

export type { StaminaAgent, StaminaAgentOptions };
export type { WritableSession } from "../adapters/ai-sdk/conversation.ts";
export type { ModelOffer, Price } from "../adapters/ai-sdk/models.ts";
