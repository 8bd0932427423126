import { type ExtensionAPI, type ExtensionCommandContext, VERSION } from "@earendil-works/pi-coding-agent";
import { classifyProviderError, examine, type Examinee, type HostRemedies } from "../../../core/doctor.ts";
import { addUsage, DOCTOR_COMMAND, type DoctorFinding, FINDING, NO_USAGE } from "../../../core/index.ts";
import type { Api, Model } from "@earendil-works/pi-ai";
import type { Entry, Usage } from "../../../ports/transcript.ts";
import type { Attached } from "../attached.ts";
import { playExchange, registerSampleTool } from "./exchanges.ts";

/** Someone is waiting for the doctor, so it has less patience than a run. */
const LONGEST_SILENCE_MS = 180_000;
const SUMMARY_MS = 300_000;
const TOKENS_PER_PRICE = 1_000_000;

const REMEDIES: HostRemedies = {
  credentials: "use /login in Pi, or correct the provider's key: apiKey in models.json, or its environment variable",
  connection: "check the provider's baseUrl, api and compat in models.json",
  window: "give the server a larger context, and set the model's contextWindow in models.json to match",
  price: "give the model a cost in models.json",
  userAfterResult: 'give the model "compat": { "requiresAssistantAfterToolResult": true } in models.json',
  thinking: "lower its thinking with -- --thinking low",
  extensions: "find the extension that does it, starting from -- --no-extensions",
  anotherModel: "choose another model with -- --model",
};

export interface DoctorSetting {
  current: () => Attached | undefined;
  hasCostBudget: boolean;
  /** The finding about the extensions that we replace. */
  predecessors(): DoctorFinding;
  opinionsIn(attached: Attached): Examinee["opinionOn"];
}

/** Pi's side of `pi-stamina doctor`, which sends the command and reads the findings from Pi's events. */
export function obeyDoctor(pi: ExtensionAPI, setting: DoctorSetting): void {
  registerSampleTool(pi);
  // Pi would answer an overflow with a summary of its own, at the user's cost.
  pi.on("session_before_compact", () => ({ cancel: true }));
  pi.registerCommand(DOCTOR_COMMAND, {
    description: "Used by pi-stamina doctor",
    async handler(_args, ctx) {
      const attached = setting.current();
      if (!attached) throw new Error("pi-stamina has not started in this session");
      // The doctor must see each failure as it comes, with nothing waited out or repaired.
      attached.keeper.setEnabled(false);
      const examinee = examineeOf(attached, { pi, ctx, ...setting });
      examinee.tell({ check: "pi", status: "ok", text: `Pi ${VERSION}` });
      examinee.tell(setting.predecessors());
      await examine(examinee);
    },
  });
}

function examineeOf(
  attached: Attached,
  setting: DoctorSetting & { pi: ExtensionAPI; ctx: ExtensionCommandContext },
): Examinee {
  const { host, session, compactor, settings } = attached;
  const { pi, ctx, hasCostBudget } = setting;
  const { input = 0, output = 0, cacheWrite = 0 } = ctx.model?.cost ?? {};
  const silenceMs = Math.min(LONGEST_SILENCE_MS, settings.current().watchdog.streamSilenceSeconds * 1000);
  return {
    model: host.model(),
    prices: { input: Math.max(input, cacheWrite) / TOKENS_PER_PRICE, output: output / TOKENS_PER_PRICE },
    hasCredentials: ctx.model !== undefined && ctx.modelRegistry.hasConfiguredAuth(ctx.model as Model<Api>),
    hasCostBudget,
    settings: settings.current(),
    remedies: REMEDIES,
    exchange: (exchange) => playExchange(exchange, { pi, ctx, silenceMs }),
    async summarise() {
      const tried = await compactor.trySummary(AbortSignal.timeout(SUMMARY_MS));
      return tried.ok ? undefined : classifyProviderError({ message: tried.error, now: Date.now() });
    },
    opinionOn: setting.opinionsIn(attached),
    contextTokens: () => compactor.state().tokens,
    spent: () => spentIn(session.entries()),
    tell: (finding) => session.record(FINDING, { version: 1, ...finding }),
  };
}

/** Counts the exchanges that were taken back too, which the journal of the active branch does not. */
function spentIn(entries: readonly Entry[]): Usage {
  const total = { ...NO_USAGE };
  for (const entry of entries) if ("usage" in entry && entry.usage) addUsage(total, entry.usage);
  return total;
}
