import type { Journal } from "../journal/journal.ts";
import { end } from "./decision.ts";
import { nudgeWithinCap } from "./nudge.ts";
import { type Policy, timesFired } from "./policy.ts";

const RULE = "repeated-text";

/** A reply that repeated itself without end is kept out of the context, or the model would take it up again. */
export const babblePolicy: Policy = {
  name: "babble",
  actsOnStep: false,
  decide(situation) {
    const { event, journal } = situation;
    if (event.type !== "stop") return undefined;
    const { cut, isBabble, noNudges } = event;
    if (cut?.kind !== "babble" && (!isBabble || noNudges)) return undefined;

    const reason = "the reply repeated itself without end, and was left out";
    if (cut?.unqueued)
      return end("give-up", `${reason}. Your queued message was not sent: send it again to go on`, {
        giveUpCause: "loop",
      });
    const candidate = { recoveryKind: "assistant-stall", reason } as const;
    const nudge = nudgeWithinCap({ ...situation, event }, candidate, RULE);
    const { reply } = journal.step;
    const hide = reply && !cut ? [{ kind: "edit", targetId: reply.id, text: null } as const] : [];
    return { ...nudge, giveUpCause: nudge.giveUpCause && "loop", entries: [...hide, ...nudge.entries] };
  },
};

/** How many replies were left out for repeating themselves since the run's last progress. */
export function babbledReplies({ sinceProgress }: Journal): number {
  return timesFired(sinceProgress.rules, RULE);
}
