import type { Api, Model } from "@earendil-works/pi-ai";
import { getBuiltinModel } from "@earendil-works/pi-ai/providers/all";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Pricing } from "../../../ports/host-profile.ts";
import type { ModelRef } from "../../../ports/transcript.ts";

/** Its own types allow only the names that the catalog holds. */
const listedModel = getBuiltinModel as (provider: string, id: string) => Model<Api> | undefined;
const LOOPBACK = /^(?:localhost|127(?:\.\d+){3}|\[::1\]|0\.0\.0\.0)$/;

/** Whether Pi books a cost for the model's replies: by its price, or as OpenRouter reports it with each reply. */
export function booksCost({ cost, provider, baseUrl }: Pick<Model<Api>, "cost" | "provider" | "baseUrl">): boolean {
  return cost?.input > 0 || cost?.output > 0 || provider === "openrouter" || hostOf(baseUrl).endsWith("openrouter.ai");
}

/** In Pi a model that was given no price has one of zero, so zero alone does not show that it is free. */
export function pricingIn(
  registry: ExtensionContext["modelRegistry"],
  { provider, id }: ModelRef,
): Pricing | undefined {
  const model = registry.find(provider, id);
  if (!model) return undefined;
  if (booksCost(model)) return registry.isUsingOAuth(model) && provider !== "openrouter" ? "subscription" : "priced";
  const listed = listedModel(model.provider, model.id);
  const isListedAsFree = listed?.cost.input === 0 && listed.cost.output === 0;
  return isListedAsFree || LOOPBACK.test(hostOf(model.baseUrl)) ? "free" : "unknown";
}

function hostOf(url: string): string {
  return URL.parse(url)?.hostname ?? "";
}
