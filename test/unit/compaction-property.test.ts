import * as fc from "fast-check";
import { expect, test } from "vitest";
import { createHarness, filler, model, pairsUp, say, summariser, textOf, user, using } from "../sim/harness.ts";

const size = fc.oneof(
  { weight: 6, arbitrary: fc.nat(3000) },
  { weight: 3, arbitrary: fc.nat(60_000) },
  fc.nat(900_000),
);
const text = fc
  .tuple(size, fc.constantFrom("", "😀", "漢字"))
  .map(([chars, wide]) => (wide ? wide.repeat(chars / 16) : filler(chars)));
const batch = fc
  .tuple(
    fc.array(text, { minLength: 1, maxLength: 40 }),
    fc.oneof({ weight: 9, arbitrary: fc.constant("") }, text),
    fc.option(text),
  )
  .map(([outputs, content, thinking]) => {
    const [reply, ...results] = using(
      ...outputs.map((output, index) => ["write", { content: index ? "" : content }, output]),
    );
    return [{ ...reply, thinking: thinking ?? undefined }, ...results];
  });
const exchange = fc.oneof(
  { weight: 4, arbitrary: batch },
  fc.tuple(text, text).map(([answer, request]) => [say(answer), user(request)]),
  text.map((output) => [{ kind: "shell", command: "cat", text: output, private: false }]),
  text.map((note) => [{ kind: "note", type: "other", text: note }]),
);
const cases = fc.record({
  exchanges: fc.array(exchange, { maxLength: 25 }),
  window: fc.constantFrom(8000, 16_000, 32_000, 64_000, 200_000),
  strategy: fc.constantFrom("keep-recent", "keep-bookends", "summarize-all"),
  thresholdPercent: fc.integer({ min: 20, max: 99 }),
  keepRecentPercent: fc.integer({ min: 1, max: 50 }),
  checkEvery: fc.constantFrom(1, 4, 100),
  modelWorks: fc.boolean(),
});

test("whatever the transcript, window and strategy, a request fits, pairs up and holds the newest request", async () => {
  const property = fc.asyncProperty(cases, async ({ exchanges, window, checkEvery, modelWorks, ...compaction }) => {
    const complete = modelWorks ? summariser : () => ({ ok: false, error: "down" });
    const harness = createHarness({
      models: [model("model", window)],
      settings: { compaction },
      preambleChars: 6000,
      complete,
    });
    let newest;
    for (const [index, drafts] of [[user("")], ...exchanges].entries()) {
      harness.session.append(
        ...drafts.map((draft) =>
          draft.kind === "user" ? user(`${(newest = `REQUEST-${index}.`)} ${draft.text}`) : draft,
        ),
      );
      if (index % checkEvery !== 0 && index < exchanges.length) continue;
      await harness.fit();

      const context = harness.context();
      // The user's words go out if they would fit at five characters a token. This provider counts four.
      const typed = textOf(context.filter(({ kind }) => kind === "user")).length;
      expect(harness.tokens() - typed / 4 + typed / 5).toBeLessThan(window - 1000);
      expect(pairsUp(context)).toBe(true);
      expect(textOf(context).includes(newest)).toBe(true);
      expect(context.every((message) => message.text.isWellFormed())).toBe(true);
      expect(context.every((message) => message.kind !== "reply" || harness.session.branch().includes(message))).toBe(
        true,
      );
    }
    harness.keeper.close();
  });
  await fc.assert(property, {
    // Printing a transcript of many megabytes takes minutes.
    reporter({ failed, seed, counterexamplePath, errorInstance }) {
      if (failed) throw new Error(`Failed with seed ${seed}, run ${counterexamplePath}`, { cause: errorInstance });
    },
    seed: Number(process.env.SIM_FIRST_SEED ?? 7),
    numRuns: Number(process.env.SIM_SEEDS ?? 200),
    endOnFailure: true,
  });
});
