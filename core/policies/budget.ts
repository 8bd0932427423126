import { automaticNote } from "../authorship.ts";
import { end, goOn } from "../decision.ts";
import { spendingOf, tightestAllowance } from "../journal/allowance.ts";
import { nameOf } from "../model-names.ts";
import { WARNING_NOTE } from "../own-names.ts";
import type { Policy } from "./policy.ts";

/** The share of an allowance at which the model is told to wrap up. */
export const NEARLY_SPENT = 0.9;

/** Keeps a run within the user's bounds on money, time and turns. A run that finishes on its last turn has finished. */
export const budgetPolicy: Policy = {
  name: "budget",
  isAlwaysOn: true,
  decide({ journal, event, settings, now, model, audience }) {
    const spent = spendingOf(journal, audience);
    const allowance = tightestAllowance(spent, settings.budget, now);
    if (!allowance) return undefined;
    const { setting, size, share } = allowance;

    if (event.type === "step") {
      if (spent.wasWarned || share < NEARLY_SPENT || share >= 1) return undefined;
      const advice = `The allowance for this run (${size}) is nearly spent, and the run will then be stopped. Start nothing large. Leave the work in a sound state, and say what is left to do.`;
      return goOn("warn", `nine tenths of the allowance of ${size} are spent; told the model to wrap up`, {
        entries: [automaticNote(WARNING_NOTE, advice)],
      });
    }
    if (event.type === "stop" && event.cut?.kind !== "deadline") return undefined;
    if (share >= 1 || event.type === "stop") {
      return end("give-up", `the allowance of ${size} is spent (budget.${setting})`, { outcome: "over-budget" });
    }
    if (settings.budget.maxCost === null || model.hasPrice !== false) return undefined;
    return end(
      "give-up",
      `${nameOf(model)} has no price, so the bound on cost (budget.maxCost) cannot be kept. Give the model a price, or bound time or turns instead`,
      { rule: "no-price" },
    );
  },
};
