import { oneLine } from "../text/quoting.ts";
import { passedGates } from "../work/pass-gates.ts";
import { saysThatWorkIsLeft, wasToldToWrapUp, wrappedUp } from "./budget.ts";
import { readsAsQuestion, withoutSelfCheck } from "./closing.ts";
import { end } from "./decision.ts";
import type { Policy, Situation, StopEvent } from "./policy.ts";
import { heldBackNudge } from "./stall.ts";

/** Names the outcome of a stop that every gate has let through. No other policy calls a run finished. */
export const finishPolicy: Policy = {
  name: "finish",
  isAlwaysOn: true,
  actsOnStep: false,
  decide(situation) {
    const { journal, event } = situation;
    if (event.type !== "stop") return undefined;
    if (event.failure) {
      const reason = `the request failed (${event.failure.fault.gist})`;
      return end("leave", reason, { outcome: "gave-up", giveUpCause: "provider" });
    }
    if (!journal.step.reply) return end("leave", "the model has not replied");
    const gates = passedGates(situation);
    if (event.unusable) return end("give-up", event.unusable, { ...gates, giveUpCause: "model" });
    // Only a guard of the user's ends a run on a call that failed.
    if (journal.step.resultIds.length > 0 && journal.calls.streak.failures > 0 && !gates.check)
      return end("give-up", "a call was refused, and that ended the run", { ...gates, giveUpCause: "exited" });

    const stop = { ...situation, event };
    const unfinished = signOfWrappingUp(stop);
    if (unfinished) return wrappedUp(unfinished, gates);
    const held = heldBackNudge(stop);
    if (held) {
      const { reason, skipReason } = held.candidate;
      return end("leave", `${reason}, but ${skipReason}`, { ...held, ...gates, outcome: "finished" });
    }
    const question = readsAsQuestion(stop) ? event.ending?.question : undefined;
    const passed = [
      "the model has finished",
      gates.check && `the check (${oneLine(gates.check.command, 120)}) passes`,
      gates.review && "the review accepts the work",
    ];
    return end("done", passed.filter(Boolean).join(", and "), { ...gates, question, entries: withoutSelfCheck(stop) });
  },
};

/** Where neither an opinion nor a check says that the task is done, wording shows whether the budget's warning ended it. */
function signOfWrappingUp(situation: Situation<StopEvent>): string | undefined {
  const { journal, event, evidence } = situation;
  const isVouchedFor = evidence.closing === "done" || evidence.check?.result === "passed";
  // A run that ends on a call was ended by that tool, on purpose.
  if (!wasToldToWrapUp(situation) || isVouchedFor || journal.step.reply?.calls.length) return undefined;
  if (saysThatWorkIsLeft(situation)) return "it says that work is left";
  const saysDone = event.ending?.rule === "completion" || event.ending?.kind === "offers-more";
  return saysDone ? undefined : "it did not say that the task is complete";
}
