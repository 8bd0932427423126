import type { Policy, Situation } from "../policies/policy.ts";
import type { GateFields } from "./gate-history.ts";

/** The gates for work whose check has passed, or that has none, in order. Each returns nothing to let a stop through. */
export const PASS_GATES: readonly Policy[] = [];

/** What this stop has passed so far, for the record of whichever decision follows. */
export function passedGates({ event, evidence }: Situation): GateFields {
  const command = event.type === "stop" && evidence.check?.result === "passed" ? event.check?.command : undefined;
  return command === undefined ? {} : { check: { command, passed: true } };
}
