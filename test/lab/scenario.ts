import type { Lab } from "./lab.ts";
import type { Seen } from "./model.ts";
import type { DialogAnswer, Mode, PiEvent } from "./pi-process.ts";
import type { Api, Reply, Request } from "./wire.ts";

type Override = Reply | false | undefined;

/** Returns a reply to override the well-behaved model, or nothing to let it answer. */
export type Script = (seen: Seen, lab: Lab, request: Request) => Override | Promise<Override>;

/** How Pi is started. A scenario gives the defaults, and each `lab.start()` may override them. */
export type Launch = {
  /** "print" by default. "run" is `pi-stamina run`. */
  mode?: Mode;
  /** False for Pi alone. */
  stamina?: boolean;
  /** "small" (32k), "medium" (64k), "big" (200k, the default), or any "provider/id". */
  model?: string;
  /** The task by default. Null sends nothing. */
  prompt?: string | null;
  /** Paths of more extensions, loaded after pi-stamina. */
  extensions?: string[];
  args?: string[];
  /** In "run" mode, the options of `pi-stamina run` itself. */
  runOptions?: string[];
  env?: Record<string, string | undefined>;
  /** The file behind `pi-stamina`, to run an installed copy. */
  cli?: string;
  /** Answers RPC dialogs as they open. Return nothing to leave one open. */
  onDialog?: (dialog: PiEvent) => DialogAnswer | undefined;
};

export type Scenario = Launch & {
  /** The size of the task: 4 by default. */
  steps?: number;
  /** The output of each step: 200 by default. */
  bytes?: number;
  agent?: Script;
  summary?: Script;
  /** By default each opinion is the least helpful: STALLED, nothing readable, STUCK, UNASKED and ACCEPT. */
  verdict?: Script;
  closing?: Script;
  loop?: Script;
  doubt?: Script;
  review?: Script;
  /** By default a probe meets what the last request met. */
  probe?: Script;
  delayMs?: Partial<Record<Request["kind"], number>>;

  api?: Api;
  /** Declares reasoning models, which think before every step. */
  thinking?: boolean;
  /** More models, or other windows, as declared to Pi. */
  windows?: Record<string, number>;
  /** The window that the provider enforces, when it is not the declared one. */
  realWindow?: number;
  charsPerToken?: number;
  overflow?: (limit: number, got: number) => Reply;

  /** Laid over stamina.json, section by section. */
  settings?: Record<string, object>;
  /** Laid over Pi's settings.json, key by key. */
  piSettings?: Record<string, unknown>;
  /** Written before Pi starts, by path in the lab: "project/…", "agent/…", "home/…" or "sessions/…". */
  files?: Record<string, unknown>;
  /** `settle` fails after this many requests: 600 by default. */
  runawayAfter?: number;
  /** `settle` and `until` fail after this long: 90 s by default. */
  timeoutMs?: number;
};

const WINDOWS = { small: 32_000, medium: 64_000, big: 200_000 };

export const windowsOf = (scenario: Scenario): Record<string, number> => ({ ...WINDOWS, ...scenario.windows });

/** The files of a new lab. Settings are the defaults, except that waits are scaled down. */
export function initialFiles(scenario: Scenario, baseUrl: string): Record<string, unknown> {
  const { api = "openai-completions", thinking: reasoning = false, settings, piSettings } = scenario;
  const models = Object.entries(windowsOf(scenario)).map(([id, contextWindow]) => ({
    id,
    contextWindow,
    maxTokens: 8192,
    reasoning,
  }));
  return {
    "agent/models.json": { providers: { mock: { baseUrl, api, apiKey: "none", models } } },
    "agent/settings.json": { retry: { baseDelayMs: 10 }, ...piSettings },
    "agent/stamina.json": { ...settings, waits: { backoffSeconds: 0.1, resetMarginSeconds: 0.1, ...settings?.waits } },
    ...scenario.files,
  };
}
