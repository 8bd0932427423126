import { goOn } from "./decision.ts";
import { answeringModel, lessonFor } from "../journal/lessons.ts";
import { TRUNCATED } from "../session/own-names.ts";
import type { Policy, RequestSize } from "./policy.ts";

/** No server has a smaller window. */
const LEAST_WINDOW = 2000;
const LEAST_STEP = 50;
/** Requests that must have been cut short: where the counts had followed ours before, and where they never did. */
const CUTS_AFTER_GOOD_COUNTS = 2;
const CUTS_OTHERWISE = 4;
/** A server that counts only what it had not cached may count up to a block more than was new. */
const CACHE_BLOCK = 1100;

/**
 * Notices a server that drops the start of a long request without an error, as Ollama does: its count stops growing
 * while the request grows. A wrong window would cramp the whole run, so every doubt counts against learning one.
 */
export const truncationPolicy: Policy = {
  name: "truncation",
  actsOnStep: false,
  decide({ event, journal, model, evidence, now }) {
    if (event.type !== "request" || model.isAgent || !journal.step.reply?.inputTokens) return undefined;
    if (!evidence.sizes) return { ask: "sizes" };
    const window = windowShownBy(evidence.sizes);
    const known = Math.min(model.window || Infinity, lessonFor(journal, model, now)?.windowTokens ?? Infinity);
    if (window === undefined || window > known * 0.95) return undefined;

    const name = answeringModel(journal, model);
    const cure = `Raise the server's context length (Ollama: OLLAMA_CONTEXT_LENGTH or num_ctx), or give the model a contextWindow of ${window}`;
    return goOn(
      "make-room",
      `the server of ${name} reads only about ${window} tokens and drops the rest without an error; compacting to fit. ${cure}`,
      { rule: TRUNCATED, lesson: { model: name, windowTokens: window } },
    );
  },
};

/** The largest count, if the latest request and enough others stayed below it when they should have passed it. */
function windowShownBy(sizes: readonly RequestSize[]): number | undefined {
  const [first] = sizes;
  if (!first) return undefined;
  let peak = first.reported;
  let density = first.reported / first.stored;
  const seen = { goodCounts: 0, cuts: 0, isLatestCut: false };

  for (const [index, size] of sizes.slice(1).entries()) {
    const before = sizes[index] ?? first;
    const least = Math.min(1, Math.max(0.5, density));
    const added = (size.sent - before.sent) * least;
    seen.isLatestCut =
      added >= LEAST_STEP &&
      before.reported + added > peak &&
      size.reported <= peak + added * 0.03 &&
      size.reported >= peak * 0.4 &&
      size.reported < size.sent * least * 0.93 &&
      size.reported > added * Math.max(1, density) * 1.25 + CACHE_BLOCK;
    if (seen.isLatestCut) seen.cuts++;
    else if (seen.cuts === 0 && size.reported - before.reported >= (size.stored - before.stored) * least * 0.8) {
      seen.goodCounts++;
      density = size.reported / size.stored;
    }
    peak = Math.max(peak, size.reported);
  }
  const needed = seen.goodCounts >= 2 ? CUTS_AFTER_GOOD_COUNTS : CUTS_OTHERWISE;
  return seen.isLatestCut && seen.cuts >= needed && peak >= LEAST_WINDOW ? peak : undefined;
}
