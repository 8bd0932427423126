import type { PartialSettings } from "../../core/settings/schema.ts";
import { isObject } from "../../core/support/unknown.ts";
import type { Clock } from "../../ports/clock.ts";
import type { Notice } from "../../ports/llm-host.ts";
import type { WritableSession } from "./conversation.ts";
import type { ModelOffer } from "./models.ts";

export interface StaminaAgentOptions extends Omit<ModelOffer, "model"> {
  /** The conversation. Default: a new one, kept in memory. */
  session?: WritableSession;
  settings?: PartialSettings;
  /** Gets a line for each nudge, wait and compaction. Default: warnings and errors go to standard error. */
  notify?: (notice: Notice) => void;
  /** A shell command that must pass before a run counts as finished. It runs in the session's `cwd`. */
  until?: string;
  /** Models to carry on with, in this order, while the agent's own is at a limit. */
  fallbacks?: readonly ModelOffer[];
  /** For tests: `manualClock()` lets a wait pass at once. */
  clock?: Clock;
}

const NAMES = ["window", "price", "session", "settings", "notify", "until", "fallbacks", "clock"];

/** Throws on the first option that cannot work, and says what it should be. */
export function checkOptions(model: unknown, options: StaminaAgentOptions): void {
  demand(isObject(options), "needs a second argument with the model's context window, such as { window: 200_000 }");
  const stray = Object.keys(options).find((name) => !NAMES.includes(name));
  demand(stray === undefined, `has no option "${stray}". It has: ${NAMES.join(", ")}`);

  const { session, settings, notify, until, fallbacks = [] } = options;
  const needsPrice = typeof settings?.budget?.maxCost === "number";
  checkOffer({ ...options, model } as ModelOffer, "", needsPrice);
  demand(Array.isArray(fallbacks), "needs fallbacks to be a list of { model, window }");
  for (const [index, offer] of fallbacks.entries()) checkOffer(offer, `fallbacks[${index}].`, needsPrice);

  demand(
    !settings?.waits?.fallbackModels?.length,
    "takes models to fall back on as fallbacks: [{ model, window }], and not by name",
  );
  demand(
    !settings?.notify?.command,
    "does not run settings.notify.command. Use the notify option for notices, and agent.report() once a run has ended",
  );

  demand(!(session instanceof Promise), "was given a promise as its session. Write: await fileSession(path)");
  demand(
    session === undefined || (typeof session?.append === "function" && typeof session.moveTo === "function"),
    "needs a session with append and moveTo, as memorySession and fileSession make",
  );
  demand(notify === undefined || typeof notify === "function", "needs notify to be a function");
  demand(
    until === undefined || (typeof until === "string" && until.trim() !== ""),
    "needs until to be a shell command",
  );
}

function checkOffer(offer: ModelOffer | undefined, prefix: string, needsPrice: boolean): void {
  const { model, window, price } = offer ?? {};
  demand(typeof model === "string" || isObject(model), `needs ${prefix}model to be a language model`);
  demand(
    Number.isFinite(window) && Number(window) > 0,
    `needs ${prefix}window to be the context window in tokens, but got ${JSON.stringify(window)}`,
  );
  const isAmount = (amount: unknown): boolean => Number.isFinite(amount) && Number(amount) >= 0;
  const shape = `${prefix}price: { input, output }, in US dollars for a million tokens`;
  if (price === undefined) return demand(!needsPrice, `cannot keep budget.maxCost without ${shape}`);
  demand(
    [price?.input, price?.output, price?.cacheRead ?? 0, price?.cacheWrite ?? 0].every(isAmount),
    `needs ${shape}`,
  );
}

function demand(holds: boolean, complaint: string): void {
  if (!holds) throw new TypeError(`staminaAgent ${complaint}.`);
}
