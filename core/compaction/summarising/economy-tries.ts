import type { LlmHost } from "../../../ports/llm-host.ts";
import type { MeasuredContext } from "../measuring/gauge.ts";

const TRIES_PER_DOUBLING = 2;

/** Rations the summaries that are only to save money. Each that comes to nothing has cost as much as a step. */
export interface EarlyTries {
  hasLeft(context: MeasuredContext): boolean;
  spend(context: MeasuredContext): void;
  /** Tells the user, the first time that the tries run out. */
  failed(error: string): void;
}

export function countEarlyTries(host: LlmHost): EarlyTries {
  /** The tries since the context had this first message and this size. A compaction changes the first message. */
  let round: { firstId: string | undefined; tokens: number; tries: number } | undefined;
  let hasTold = false;

  const triesIn = ({ messages, tokens }: MeasuredContext): number =>
    round && round.firstId === messages[0]?.id && tokens < round.tokens * 2 ? round.tries : 0;

  return {
    hasLeft: (context) => triesIn(context) < TRIES_PER_DOUBLING,

    spend(context) {
      if (round && triesIn(context) > 0) round.tries++;
      else round = { firstId: context.messages[0]?.id, tokens: context.tokens, tries: 1 };
    },

    failed(error) {
      if (hasTold || round?.tries !== TRIES_PER_DOUBLING) return;
      hasTold = true;
      const text = `Economy has stood down, as its summaries failed (${error}). The context stays whole, and it tries again each time that doubles.`;
      host.notify({ level: "info", text });
    },
  };
}
