import type { HostProfile } from "../../../ports/host-profile.ts";
import type { Entry, ModelRef } from "../../../ports/transcript.ts";
import type { Journal } from "../../journal/journal.ts";
import { decide, type Inquire, type NamedRuling } from "../../keeper/decide.ts";
import type { Evidence, Policy, RunEvent, Situation } from "../../policies/policy.ts";
import type { Settings } from "../../settings/schema.ts";
import { CAVEATS, standIn } from "./stand-ins.ts";

const UNKNOWN_MODEL: ModelRef = { provider: "unknown", id: "unknown" };

export interface Rules {
  policies: readonly Policy[];
  settings: Settings;
  profile: HostProfile;
}

/** An event as the policies are asked about it. `now` is in epoch ms. */
export function situationOf(
  event: RunEvent,
  { journal, now, model: { provider, id } = UNKNOWN_MODEL }: { journal: Journal; now: number; model?: ModelRef },
  { settings }: Rules,
): Situation {
  const audience = journal.launch ? "supervised" : "interactive";
  // Sizes are asked for before every request, so they are given at once.
  return { journal, event, evidence: { sizes: [] }, now, audience, settings, model: { provider, id, window: 0 } };
}

/** What the policies say, with stand-ins for all that a live run would find out. `recent` are the latest entries. */
export async function judge(
  situation: Situation,
  recent: readonly Entry[],
  rules: Rules,
): Promise<NamedRuling | undefined> {
  const { journal, event, evidence } = situation;
  const inquire: Inquire = async (topic) => standIn(topic, journal, recent);
  const ruling = await decide(rules.policies, situation, inquire);
  if (!ruling) return undefined;

  const caveats = new Set(Object.keys(evidence).flatMap((topic) => CAVEATS[topic as keyof Evidence] ?? []));
  const reason = caveats.size > 0 ? `${ruling.reason} [${[...caveats].join("; ")}]` : ruling.reason;
  return { ...ruling, reason, error: event.type === "stop" ? event.failure?.fault.gist : undefined };
}
