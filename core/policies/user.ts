import { end } from "./decision.ts";
import type { Policy } from "./policy.ts";

/** A run that a signal or quitting has ended. Unlike one that the user interrupted by hand, it is there to be recovered. */
export const INTERRUPTED = end("leave", "the process was told to end", { outcome: "stopped", rule: "interrupted" });

/** The user has ended the run, or something else continues it: nothing more happens. */
export const userPolicy: Policy = {
  name: "user",
  isAlwaysOn: true,
  actsOnStep: false,
  decide({ event }) {
    if (event.type !== "stop" || event.cut) return undefined;
    if (event.aborted) return end("leave", "the user ended the run", { outcome: "stopped" });
    if (!event.continuing) return undefined;

    const reason = "something else continues the run";
    if (event.ending?.kind !== "stalled") return end("leave", reason);
    return end("leave", reason, {
      candidate: { recoveryKind: "assistant-stall", reason: "the model stopped short", skipReason: reason },
    });
  },
};
