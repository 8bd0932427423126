import * as v from "valibot";
import { checked, CommandLine, isObject, type PartialSettings } from "../../core/index.ts";
import type { Clock } from "../../ports/clock.ts";
import type { Notice } from "../../ports/llm-host.ts";
import type { WritableSession } from "../../ports/session-store.ts";
import type { ModelOffer } from "./models.ts";

export interface AgentOptions extends Omit<ModelOffer, "model"> {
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

const dollars = v.pipe(v.number(), v.finite(), v.minValue(0));
const ModelGiven = v.custom((model) => typeof model === "string" || isObject(model), "expected a language model");
const WINDOW = ({ received }: { received: string }): string =>
  `expected the context window in tokens, but got ${received}`;

function offerFields(needsPrice: boolean) {
  const price = v.object(
    { input: dollars, output: dollars, cacheRead: v.optional(dollars), cacheWrite: v.optional(dollars) },
    "budget.maxCost and the report's cost need { input, output }, in US dollars for a million tokens",
  );
  return {
    window: v.pipe(v.number(WINDOW), v.finite(WINDOW), v.gtValue(0, WINDOW)),
    // With a default, a price that is left out gets the message above.
    price: needsPrice ? v.optional(price, null as never) : v.optional(price),
  };
}

const Session = v.pipe(
  v.custom((session) => !(session instanceof Promise), "it is a promise. Write: await fileSession(path)"),
  v.check(
    (session) => isObject(session) && typeof session.append === "function" && typeof session.moveTo === "function",
    "expected append and moveTo, as memorySession and fileSession make",
  ),
);

/** Throws on the first option that cannot work, and says what it should be. */
export function checkOptions(model: unknown, options: AgentOptions | undefined): void {
  const offer = offerFields(typeof options?.settings?.budget?.maxCost === "number");
  const Options = v.strictObject(
    {
      ...offer,
      session: v.optional(Session),
      notify: v.optional(v.function()),
      until: v.optional(CommandLine),
      fallbacks: v.optional(v.array(v.object({ model: ModelGiven, ...offer }))),
      // These have checks of their own.
      settings: v.optional(v.unknown()),
      toolKinds: v.optional(v.unknown()),
      clock: v.optional(v.unknown()),
    },
    "expected a second argument with the model's context window, such as { window: 200_000 }",
  );
  checked(ModelGiven, model, "The model of staminaAgent");
  checked(Options, options, "The options of staminaAgent");
}

/** The check of one call. */
export function untilOf(given: unknown, agents: string | undefined): string | undefined {
  return given === false ? undefined : (checked(v.optional(CommandLine), given, "The option until") ?? agents);
}
