import type { Audience } from "../../ports/llm-host.ts";
import type { Settings } from "../settings/schema.ts";
import type { ProviderFault } from "../reading/errors/index.ts";

const MINUTE = 60_000;
const LONGEST_OUTAGE_BACKOFF_MS = 5 * MINUTE;
const LONGEST_LIMIT_BACKOFF_MS = 15 * MINUTE;

/** A model that is not to be asked before `until`. */
export interface Block {
  until: number;
  /** The reset that the provider stated, without our margin. */
  resetAt?: number;
  /** Since the model's last good reply. */
  failures: number;
}

export function isLimit({ kind }: ProviderFault): boolean {
  return kind === "usage-limit" || kind === "rate-limit";
}

/** When to ask a model again after `fault`. A stated reset is believed once; if it proves wrong, backoff sets a floor. */
export function blockAfter(
  fault: ProviderFault,
  earlier: Block | undefined,
  now: number,
  waits: Settings["waits"],
): Block {
  const failures = (earlier?.failures ?? 0) + 1;
  if (!fault.curable) return { until: Infinity, failures };

  const longestBackoff = isLimit(fault) ? LONGEST_LIMIT_BACKOFF_MS : LONGEST_OUTAGE_BACKOFF_MS;
  const backedOff = now + Math.min(waits.backoffSeconds * 1000 * 2 ** (failures - 1), longestBackoff);
  const { resetAt } = fault;
  if (resetAt === undefined) return { until: backedOff, failures };
  const stated = resetAt + waits.resetMarginSeconds * 1000;
  return { until: failures === 1 && stated > now ? stated : Math.max(stated, backedOff), resetAt, failures };
}

export function longestWaitMs(waits: Settings["waits"], audience: Audience): number {
  return audience === "script" || audience === "child" ? waits.printMaxMinutes * MINUTE : waits.maxHours * 60 * MINUTE;
}
