import * as v from "valibot";
import type { WorkReport } from "./evidence.ts";

/** The rules under which a gate sends the model back. Caps count decisions by them. */
export const GATE_RULES = {
  checkFailed: "check-failed",
  checkBroken: "check-broken",
  protectedChanged: "protected-changed",
  doubtTold: "doubt-told",
  objected: "review-objected",
} as const;

/** The rule under which a run ends with a question about a pass in doubt. */
export const DOUBT_STANDS = "doubt-stands";

const GateFields = v.object({
  /** For the record only: no command is ever run from here. */
  check: v.optional(v.object({ command: v.string(), passed: v.boolean() })),
  /** A review came before this decision. */
  review: v.optional(v.object({ accepted: v.boolean(), objection: v.optional(v.string()) })),
});
export type GateFields = v.InferOutput<typeof GateFields>;
/** The fields of a recorded decision that say how the gates went. */
export const WORK_FIELDS = GateFields.entries;

/** How the gates have gone in the task in hand. */
export interface GateHistory {
  /** The check has failed, or a protected file was changed, which counts as that. */
  hasFailedCheck: boolean;
  /** The rules that have sent the model back since the user's latest request. */
  sentBack: string[];
  review?: WorkReport["review"];
  /** The latest question to the user, if that was ours about a pass in doubt. */
  doubtQuestion?: string;
}

export const newGateHistory = (): GateHistory => ({ hasFailedCheck: false, sentBack: [] });

export function foldGates(
  history: GateHistory,
  decision: GateFields & { rule?: string; outcome?: string; question?: string },
): void {
  const { check, review, rule = "", outcome, question } = decision;
  if (outcome === "asking") history.doubtQuestion = rule === DOUBT_STANDS ? question : undefined;
  history.hasFailedCheck ||= check?.passed === false || rule === GATE_RULES.protectedChanged;
  if (review) history.review = { rounds: (history.review?.rounds ?? 0) + 1, ...review };
  if (!outcome && Object.values<string>(GATE_RULES).includes(rule)) history.sentBack.push(rule);
}
