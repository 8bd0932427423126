import { AUTOMATIC_DISCLAIMER } from "../session/authorship.ts";
import type { Outcome } from "../journal/records.ts";
import { RECOVERY_MARK } from "../session/own-names.ts";
import type { Prompt } from "./job.ts";
import { HOLD_COMMAND } from "./orders.ts";

/** Where the session has more to tell, such as of interrupted calls, the host puts a full recovery prompt in its place. */
export const CARRY_ON: Prompt = {
  isAutomatic: true,
  text: `${RECOVERY_MARK}\n${AUTOMATIC_DISCLAIMER}\n\nThe run was stopped, and has been resumed. Check the real state first, then carry on with the user's request. If it is already done, give your final answer.`,
};

/** Starts no turn, so the host goes straight to the check. The model hears of it only if it fails. */
const VERIFY: Prompt = { isAutomatic: true, text: `/${HOLD_COMMAND}` };

/** How an earlier run was left. */
export interface Standing {
  /** As the session has it, which is the outcome of the last prompt that was sent. */
  outcome: Outcome;
  /** The prompts that were never sent, and whether the first of them was the one in hand. */
  left: Prompt[];
  wasInHand: boolean;
  hasLostWork: boolean;
  /** There is a check, and it has not passed. */
  isUnverified: boolean;
  /** A message from `say` came too late for the run. The supervisor sends it once the host has ended. */
  hasKeptMessage: boolean;
}

/** What takes up a run when the user gives no message. Nothing, if the next move is theirs. */
export function promptsToResume(standing: Standing): Prompt[] {
  const { outcome, left, wasInHand, hasLostWork, isUnverified, hasKeptMessage } = standing;
  if (wasInHand) return left;
  if (outcome === "asking") return [];
  if (outcome !== "finished" || hasLostWork) return [CARRY_ON, ...left];
  return left.length === 0 && (isUnverified || hasKeptMessage) ? [VERIFY] : left;
}
