import type { Policy } from "pi-stamina";

/** Ends the run once the model has written to the production settings, so that you can look before it goes on. */
export const productionPolicy: Policy = {
  name: "production",
  decide({ event, journal }) {
    const touches = journal.step.reply?.calls.some(({ args }) => args.path === "production.json" && "content" in args);
    if (event.type !== "step" || !touches) return undefined;
    return { action: "ask", outcome: "asking", reason: "production.json was changed", entries: [], continue: false };
  },
};
