import { automaticNote } from "../session/authorship.ts";
import { end, goOn, type Ruling } from "./decision.ts";
import { spendingOf, tightestAllowance } from "../journal/allowance.ts";
import { nameOf } from "../session/model-names.ts";
import { WARNING_NOTE } from "../session/own-names.ts";
import type { Policy, Situation } from "./policy.ts";

/** The share of an allowance at which the model is told to wrap up. */
export const NEARLY_SPENT = 0.9;

/** The line that the warning asks for, with any Markdown around it. */
const WORK_LEFT = /^\W*Unfinished\W*:(?!\W*(?:none|nothing)\W*$)/im;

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
      const advice = `The allowance for this run (${size}) is nearly spent, and the run will then be stopped. Start nothing large. Leave the work in a sound state. If any of the task is left, start your last message with "Unfinished:" and say what is left to do. Otherwise end it with "The task is complete."`;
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

export function wasToldToWrapUp({ journal, audience }: Situation): boolean {
  return spendingOf(journal, audience).wasWarned;
}

export function saysThatWorkIsLeft({ journal }: Situation): boolean {
  return WORK_LEFT.test(journal.step.reply?.text ?? "");
}

/** A model that stops because we told it to has not finished the task. `why` is the sign of that, as a clause. */
export function wrappedUp(why: string, more: Partial<Ruling> = {}): Ruling {
  const reason = `the allowance is nearly spent, so the model was told to wrap up, and ${why}`;
  return end("give-up", reason, { outcome: "over-budget", rule: "wrapped-up", ...more });
}
