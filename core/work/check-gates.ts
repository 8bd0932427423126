import { checkPolicy } from "../policies/check.ts";
import type { Policy } from "../policies/policy.ts";

/** The gates that can fail a run's work, in order. */
export const CHECK_GATES: readonly Policy[] = [checkPolicy];
