import { automaticNote } from "../session/authorship.ts";
import { end, goOn, type Ruling } from "./decision.ts";
import { spendingOf, tightestPart } from "../journal/budget.ts";
import { succeeded } from "../session/context.ts";
import { nameOf } from "../session/model-names.ts";
import { WARNING_NOTE } from "../session/own-names.ts";
import type { Policy, Situation } from "./policy.ts";

/** The share of a budget at which the model is told to wrap up. */
const NEARLY_SPENT = 0.9;
/** Replies in a row with no count of tokens, from a model that has given counts in this run. */
const MOST_COSTLESS_REPLIES = 3;

/** The line that the warning asks for, with any Markdown around it. */
const WORK_LEFT = /^\W*Unfinished\W*:(?!\W*(?:none|nothing)\W*$)/im;

/** Keeps a run within the user's budget of money, time and turns. A run that finishes on its last turn has finished. */
export const budgetPolicy: Policy = {
  name: "budget",
  isAlwaysOn: true,
  actsOnStep(reply, { journal, settings, audience, now }) {
    const spent = spendingOf(journal, audience);
    const afterStep = { ...spent, turns: spent.turns + 1, cost: spent.cost + (reply.usage?.cost ?? 0) };
    return !spent.wasWarned && (tightestPart(afterStep, settings.budget, now)?.share ?? 0) >= NEARLY_SPENT;
  },
  decide(situation) {
    const { journal, event, settings, now, model, audience } = situation;
    const spent = spendingOf(journal, audience);
    const part = tightestPart(spent, settings.budget, now);
    if (!part) return undefined;
    const { setting, size, share } = part;

    if (event.type === "step") {
      if (spent.wasWarned || share < NEARLY_SPENT || share >= 1) return undefined;
      // Under a supervisor the closing question tells whether the task is complete, so an answer in JSON can stay JSON.
      const unless = audience === "supervised" ? ", unless the user has set the form of your answer," : "";
      const advice = `The budget for this run (${size}) is nearly spent, and the run will then be stopped. Start nothing large. Leave the work in a sound state. If any of the task is left, start your last message with "Unfinished:" and say what is left to do. Otherwise${unless} end it with "The task is complete."`;
      return goOn("warn", `nine tenths of the budget of ${size} are spent; told the model to wrap up`, {
        entries: [automaticNote(WARNING_NOTE, advice)],
      });
    }
    if (event.type === "stop" && event.cut?.kind !== "deadline") return undefined;
    if (share >= 1 || event.type === "stop") {
      const reason = `the budget of ${size} is spent (${asGiven(`budget.${setting}`, situation)})`;
      return end("give-up", reason, { outcome: "over-budget" });
    }
    const problem = settings.budget.maxCost === null ? undefined : whyCostIsUnknown(situation);
    if (!problem) return undefined;
    const name = asGiven("budget.maxCost", situation);
    const reason = `${nameOf(model)} ${problem}, so the budget in money (${name}) cannot be kept. Give the model a price, or set a budget of time or turns instead`;
    return end("give-up", reason, { rule: "no-price", giveUpCause: "provider" });
  },
};

/** Why the next request would go uncounted, to follow the model's name. Undefined if it would be counted, or is free. */
function whyCostIsUnknown({ journal, model, audience }: Situation): string | undefined {
  const { away, costlessReplies, step } = journal;
  if (away?.isFree && away.using === nameOf(model)) return undefined;
  if (model.hasPrice === false) return "has no price";
  const spent = spendingOf(journal, audience);
  const { reply } = step;
  if (spent.turns === 0 || costlessReplies === 0 || !reply || !succeeded(reply)) return undefined;
  if (!model.hasPrice) return "gave a reply with no cost";
  // With a price, a reply that has tokens and no cost was free. One with no tokens may be a stream that lost its end.
  const hasTokens = Boolean(reply.usage?.input || reply.usage?.cacheRead || reply.usage?.output);
  const isChance = spent.cost > 0 && costlessReplies < MOST_COSTLESS_REPLIES;
  return hasTokens || isChance ? undefined : "does not report the tokens that it uses";
}

/** The flag with which the user gave a setting to this run, or else the setting's own name. */
export function asGiven(setting: string, { journal, audience }: Situation): string {
  return (audience === "supervised" && journal.launch?.flags?.[setting]) || setting;
}

export function wasToldToWrapUp({ journal, audience }: Situation): boolean {
  return spendingOf(journal, audience).wasWarned;
}

export function saysThatWorkIsLeft({ journal }: Situation): boolean {
  return WORK_LEFT.test(journal.step.reply?.text ?? "");
}

/** A model that stops because we told it to has not finished the task. `why` is the sign of that, as a clause. */
export function wrappedUp(why: string, more: Partial<Ruling> = {}): Ruling {
  const reason = `the budget is nearly spent, so the model was told to wrap up, and ${why}`;
  return end("give-up", reason, { outcome: "over-budget", rule: "wrapped-up", ...more });
}
