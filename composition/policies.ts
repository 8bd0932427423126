import { babblePolicy } from "../core/policies/babble.ts";
import { admissionPolicy, closingPolicy } from "../core/policies/closing.ts";
import { budgetPolicy } from "../core/policies/budget.ts";
import { finishPolicy } from "../core/policies/finish.ts";
import { limitPolicy } from "../core/policies/limit.ts";
import { loopPolicy } from "../core/policies/loop.ts";
import { rejectionPolicy } from "../core/policies/rejection/index.ts";
import { silencePolicy } from "../core/policies/silence.ts";
import { stallPolicy } from "../core/policies/stall.ts";
import { truncationPolicy } from "../core/policies/truncation.ts";
import { userPolicy } from "../core/policies/user.ts";
import { ownWorkPolicy } from "../core/policies/own-work.ts";
import { CHECK_GATES } from "../core/work/check-gates.ts";
import { PASS_GATES } from "../core/work/pass-gates.ts";
import type { Policy } from "../core/policies/policy.ts";

/** In the order in which they are asked. The first that answers decides. */
export const POLICIES: readonly Policy[] = [
  userPolicy,
  budgetPolicy,
  babblePolicy,
  silencePolicy,
  rejectionPolicy,
  truncationPolicy,
  limitPolicy,
  loopPolicy,
  ownWorkPolicy,
  stallPolicy,
  closingPolicy,
  ...CHECK_GATES,
  // Again, for a closing question that has waited for the check to pass.
  closingPolicy,
  admissionPolicy,
  ...PASS_GATES,
  finishPolicy,
];
