import * as v from "valibot";

export const STRATEGIES = ["keep-recent", "keep-bookends", "summarize-all"] as const;

/** What a timeout of null means where nobody is there to end a command or a tool. */
export const SUPERVISED_TIMEOUT_SECONDS = 3600;

const flag = (about: string) => v.pipe(v.boolean(), v.description(about));
const amount = (min: number, max: number, about: string) =>
  v.pipe(v.number(), v.minValue(min), v.maxValue(max), v.description(about));
const whole = (min: number, max: number, about: string) =>
  v.pipe(v.number(), v.integer(), v.minValue(min), v.maxValue(max), v.description(about));
const section = <Keys extends v.ObjectEntries>(keys: Keys) => v.strictObject(keys);

const modelName = v.pipe(v.string(), v.regex(/^[^/\s]+\/\S+$/, 'Expected "provider/model"'));

/** Every setting, with its bounds and its default. */
export const SECTIONS = {
  watchdog: section({
    enabled: v.optional(flag("Nudge a model that stalls, and retry a silent stream."), true),
    maxNudges: v.optional(whole(0, 20, "Nudges in a row without progress, before giving up."), 3),
    streamSilenceSeconds: v.optional(amount(0.1, 86_400, "How long a reply may send no content."), 600),
    bashTimeoutSeconds: v.optional(v.nullable(amount(0.1, 604_800, "Timeout for commands that set none.")), null),
    toolTimeoutSeconds: v.optional(v.nullable(amount(0.1, 604_800, "How long any other tool may stay silent.")), null),
    loops: v.optional(flag("Notice calls and text that repeat without progress."), true),
    secondOpinion: v.optional(flag("Ask the model before acting on a suspicion."), true),
    closingQuestion: v.optional(v.nullable(flag("Ask the model how a run ended. Null: under pi-stamina run.")), null),
  }),
  waits: section({
    enabled: v.optional(flag("Wait out limits and outages."), true),
    maxHours: v.optional(amount(0, 168, "The longest wait in the TUI, over RPC and under pi-stamina run."), 6),
    printMaxMinutes: v.optional(amount(0, 10_080, "The longest wait in a plain pi -p and in subagents."), 10),
    backoffSeconds: v.optional(amount(0.001, 900, "The first wait when no reset is stated. It doubles."), 30),
    resetMarginSeconds: v.optional(amount(0, 3600, "Added to a stated reset."), 30),
    fallbackModels: v.optional(
      v.pipe(v.array(modelName), v.maxLength(20), v.description("Models to carry on with during a limit, in order.")),
      [],
    ),
  }),
  compaction: section({
    enabled: v.optional(flag("Summarise history when the context fills."), true),
    thresholdPercent: v.optional(amount(20, 99, "Compact at this share of the window."), 90),
    thresholdTokens: v.optional(v.nullable(whole(8000, 100_000_000, "Compact at this size, if it comes first.")), null),
    keepRecentPercent: v.optional(amount(1, 50, "The share of the window that is kept word for word."), 15),
    strategy: v.optional(v.pipe(v.picklist(STRATEGIES), v.description("What is kept word for word.")), "keep-recent"),
    background: v.optional(flag("Write the summary while the agent works."), true),
    economy: v.optional(flag("On a window above 300,000 tokens, compact at about 180,000 to save money."), true),
    debug: v.optional(flag("Report the context's size at every check."), false),
  }),
  budget: section({
    maxCost: v.optional(v.nullable(amount(0.000_001, 1_000_000, "The most US dollars that a run may spend.")), null),
    maxHours: v.optional(v.nullable(amount(0.000_001, 8760, "The most hours that a run may take.")), null),
    maxTurns: v.optional(v.nullable(whole(1, 1_000_000, "The most replies that a run may take.")), null),
  }),
  notify: section({
    command: v.optional(
      v.nullable(
        v.pipe(
          v.string(),
          v.nonEmpty(),
          v.maxLength(10_000),
          v.description("Gets the report on standard input when a run ends."),
        ),
      ),
      null,
    ),
    bell: v.optional(flag("Ring the TUI's bell when a run of over a minute ends, or a long wait starts."), true),
  }),
  muse: section({
    sandbox: v.optional(flag("Run Muse in its sandbox."), true),
    trustWorkspace: v.optional(flag("Let Muse load the project's hooks, skills and MCP servers."), false),
  }),
};

export type Settings = { [Name in keyof typeof SECTIONS]: v.InferOutput<(typeof SECTIONS)[Name]> };

/** Any part of the settings. What is left out has its default. */
export type PartialSettings = { [Name in keyof Settings]?: Partial<Settings[Name]> };

export function defaultSettings(): Settings {
  return {
    watchdog: v.parse(SECTIONS.watchdog, {}),
    waits: v.parse(SECTIONS.waits, {}),
    compaction: v.parse(SECTIONS.compaction, {}),
    budget: v.parse(SECTIONS.budget, {}),
    notify: v.parse(SECTIONS.notify, {}),
    muse: v.parse(SECTIONS.muse, {}),
  };
}
