import { end } from "./decision.ts";
import { saysThatWorkIsLeft, wasToldToWrapUp, wrappedUp } from "./budget.ts";
import type { Policy } from "./policy.ts";

/** Names the outcome of a run that no other policy had anything to say about. */
export const finishPolicy: Policy = {
  name: "finish",
  isAlwaysOn: true,
  decide(situation) {
    const { journal, event } = situation;
    if (event.type !== "stop") return undefined;
    if (event.failure) return end("leave", `the request failed (${event.failure.fault.gist})`, { outcome: "gave-up" });
    const { reply } = journal.step;
    if (!reply) return end("leave", "the model has not replied");

    // A run that ends on a call was ended by that tool, on purpose.
    if (wasToldToWrapUp(situation) && reply.calls.length === 0) {
      if (saysThatWorkIsLeft(situation)) return wrappedUp("it says that work is left");
      const saysDone = event.ending?.rule === "completion" || event.ending?.kind === "offers-more";
      if (!saysDone) return wrappedUp("it did not say that the task is complete");
    }
    return end("done", "the model has finished");
  },
};
