import type { Audience, LlmHost } from "../../ports/llm-host.ts";
import { type Settings, SUPERVISED_TIMEOUT_SECONDS } from "./schema.ts";

/** The longest that this audience is kept waiting, and the setting that says so. */
export function longestWait(waits: Settings["waits"], audience: Audience): { ms: number; setting: string } {
  return audience === "script" || audience === "child"
    ? { ms: waits.printMaxMinutes * 60_000, setting: "waits.printMaxMinutes" }
    : { ms: waits.maxHours * 3_600_000, setting: "waits.maxHours" };
}

/** A timeout as it is set, or else an hour where nobody is there to end what hangs. */
export function timeoutSeconds(setting: number | null, audience: Audience): number | undefined {
  return setting ?? (audience === "supervised" ? SUPERVISED_TIMEOUT_SECONDS : undefined);
}

/** A host that does not say who is there gets the limits of an unattended run. */
export function audienceOf(host: LlmHost): Audience {
  return host.audience?.() ?? "supervised";
}
