import type { Draft } from "../../../ports/transcript.ts";
import { withPending } from "../../session/context.ts";
import { lessonFor } from "../../journal/lessons.ts";
import { squeezedTo } from "../../journal/trouble.ts";
import { TRUNCATED } from "../../session/own-names.ts";
import { type Budget, budgetFor, economyBudget } from "./budget.ts";
import { createGauge } from "./gauge.ts";
import { isOurs } from "../recall/history.ts";
import { followBranch } from "../../session/follow.ts";
import type { Sent } from "../../side-requests/sent.ts";
import type { CompactorPorts, Occupancy } from "./occupancy.ts";

/** Finds out where the context stands. Each call takes time by the context, not by the session. */
export interface Surveyor {
  survey: (pending?: readonly Draft[]) => Occupancy;
  /** The smaller budget that saves money, where that applies. */
  earlyBudget: (occupancy: Occupancy) => Budget | undefined;
  /** Why no summaries are made, if none are. */
  standingDown: () => string | undefined;
}

export function createSurveyor({ session, host, settings, journal, clock }: CompactorPorts, sent: Sent): Surveyor {
  const gauge = createGauge(host, sent);
  const summaries = followBranch(
    session,
    () => ({ hasForeign: false }),
    (found, entry) => void (found.hasForeign ||= entry.kind === "summary" && entry.byExtension && !isOurs(entry)),
  );
  const hostThreshold = (): number => host.ownCompaction?.().threshold ?? Infinity;

  function currentWindow(): number {
    const model = host.model();
    const learnt = lessonFor(journal(), model, clock.now())?.windowTokens ?? Infinity;
    return Math.floor(Math.min(model.window > 0 ? model.window : Infinity, learnt));
  }

  return {
    survey(pending = []) {
      const branch = withPending(session.branch(), pending);
      const read = journal();
      const wasTruncated = read.sinceProgress.rules.includes(TRUNCATED);
      const context = gauge.read(branch, read, wasTruncated);
      const limits = {
        window: currentWindow(),
        squeezedTo: squeezedTo(read),
        hostThreshold: hostThreshold(),
        fixed: context.fixed,
      };
      const wasRejected = read.trouble.decisions.some(({ action }) => action === "make-room");
      return { branch, context, budget: budgetFor(limits, settings().compaction), wasRejected, wasTruncated };
    },

    earlyBudget: ({ budget, context }) =>
      economyBudget(budget, { fixed: context.fixed, priceSteps: host.model().priceSteps }, settings().compaction),

    standingDown() {
      if (!settings().compaction.enabled) return "compaction.enabled is off";
      if (host.ownCompaction?.().enabled === false) return "auto-compaction is off in the host";
      if (currentWindow() === Infinity) return "the model declares no window";
      return summaries().hasForeign ? "another extension compacts this session" : undefined;
    },
  };
}
