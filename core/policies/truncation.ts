import { windowShownBy } from "../journal/counts.ts";
import { goOn } from "./decision.ts";
import { answeringModel, lessonFor } from "../journal/lessons.ts";
import { TRUNCATED } from "../session/own-names.ts";
import type { Policy } from "./policy.ts";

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
