import type { HostProfile } from "../../../ports/host-profile.ts";
import type { Entry, ModelRef } from "../../../ports/transcript.ts";
import type { Journal } from "../../journal/journal.ts";
import { decide, type Inquire, type NamedRuling } from "../../keeper/decide.ts";
import { readStop } from "../../keeper/reading.ts";
import { parseModelName } from "../../session/model-names.ts";
import type { Evidence, Policy, RunEvent, StopEvent } from "../../policies/policy.ts";
import type { Settings } from "../../settings/schema.ts";
import { CAVEATS, standIn } from "./stand-ins.ts";

const UNKNOWN_MODEL: ModelRef = { provider: "unknown", id: "unknown" };

export interface Rules {
  policies: readonly Policy[];
  settings: Settings;
  profile: HostProfile;
}

/** A point in a saved session. */
export interface Moment {
  journal: Journal;
  /** The latest entries up to it. */
  recent: readonly Entry[];
  /** Epoch ms. */
  now: number;
  model: ModelRef | undefined;
}

/** What the policies say to an event, with stand-ins for all that a live run would find out. */
export async function judge(event: RunEvent, moment: Moment, rules: Rules): Promise<NamedRuling | undefined> {
  const { journal, recent, now, model: { provider, id } = UNKNOWN_MODEL } = moment;
  const evidence: Partial<Evidence> = {};
  const audience = journal.launch ? "supervised" : "interactive";
  const inquire: Inquire = async (topic) => standIn(topic, journal, recent);
  const ruling = await decide(
    rules.policies,
    { journal, event, evidence, now, audience, settings: rules.settings, model: { provider, id, window: 0 } },
    inquire,
  );
  if (!ruling) return undefined;

  const caveats = Object.keys(evidence).flatMap((topic) => CAVEATS[topic as keyof Evidence] ?? []);
  const reason = caveats.length > 0 ? `${ruling.reason} [${caveats.join("; ")}]` : ruling.reason;
  return { ...ruling, reason, error: event.type === "stop" ? event.failure?.fault.gist : undefined };
}

/** The stop that the journal's latest reply made. `wasContinued` says that other software went on from it at once. */
export async function stopAt({ journal, now }: Moment, wasContinued: boolean, rules: Rules): Promise<StopEvent> {
  const { watchdog, waits } = rules.settings;
  const { reply } = journal.step;
  const aborted = reply?.stop === "aborted" || (reply?.stop === "error" && rules.profile.wasAborted?.(reply) === true);
  const reading = aborted ? {} : await readStop(journal, now);
  return {
    type: "stop",
    ...reading,
    isBabble: reading.isBabble && watchdog.loops && watchdog.enabled,
    aborted,
    continuing: wasContinued,
    noNudges: watchdog.enabled ? undefined : "the watchdog is off",
    canAnswer: true,
    // Only an unattended run is told that it waits in vain, and that needs a look at what is running.
    isUnattended: false,
    fallbacks: reading.failure ? waits.fallbackModels.map(parseModelName) : [],
    commands: rules.profile.commands,
  };
}
