import type { HostProfile } from "../../ports/host-profile.ts";
import type { LlmHost } from "../../ports/llm-host.ts";
import type { ModelRef } from "../../ports/transcript.ts";
import { nameOf, parseModelName } from "../session/model-names.ts";
import type { Settings } from "../settings/schema.ts";

interface ModelSources {
  host: LlmHost;
  profile: HostProfile;
}

/** The fallback models that may be used. Under a budget in money, that excludes one whose cost would not be counted. */
export function usableFallbacks(
  { host, profile }: ModelSources,
  { waits, budget }: Settings,
): (ModelRef & { window?: number })[] {
  if (!host.switchModel) return [];
  return waits.fallbackModels
    .map(parseModelName)
    .filter((model) => budget.maxCost === null || profile.pricingOf?.(model) !== "unknown")
    .map((model) => ({ ...model, window: host.windowOf?.(model) }));
}

/** What a user with a budget in money should hear at the start about the prices of the models that may be asked. */
export function pricingNotices({ host, profile }: ModelSources, { waits, budget }: Settings): string[] {
  if (budget.maxCost === null) return [];
  const own = host.model();
  const fallbacks = waits.fallbackModels.map(parseModelName).filter((model) => nameOf(model) !== nameOf(own));
  return [own, ...fallbacks].flatMap((model) => {
    const pricing = profile.pricingOf?.(model);
    if (pricing === "subscription")
      return `${nameOf(model)} is used on a subscription. The budget counts its list price, which you may not be charged.`;
    if (model === own) return [];
    if (pricing === "free") return `The fallback ${nameOf(model)} counts as free.`;
    if (pricing !== "unknown") return [];
    return `The fallback ${nameOf(model)} has no price, so the budget cannot count it, and it will be skipped.`;
  });
}
