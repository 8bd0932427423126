import { end } from "../decision.ts";
import type { Policy } from "./policy.ts";

/** Names the outcome of a run that no other policy had anything to say about. */
export const finishPolicy: Policy = {
  name: "finish",
  isAlwaysOn: true,
  decide({ journal, event }) {
    if (event.type !== "stop") return undefined;
    if (event.failure) return end("leave", `the request failed (${event.failure.fault.gist})`, { outcome: "gave-up" });
    return journal.step.reply ? end("done", "the model has finished") : end("leave", "the model has not replied");
  },
};
