// What the provider's count of tokens may teach, and what it may not.
import { describe, expect, test } from "vitest";
import { shownOf } from "../../core/session/context.ts";
import { trialRecord } from "../../core/session/trial.ts";
import { createHarness, filler, model, step, user } from "../sim/harness.ts";

/** A tool loop on a window of 200,000, whose provider reports `count(the true size, the step)`. */
async function loop(count, { steps = 25, chars = () => 8000, filter, declared = model("model"), ...host } = {}) {
  let outgoing = [];
  const harness = createHarness({
    models: [declared],
    preambleChars: 8000,
    outgoing: filter && (() => outgoing),
    ...host,
  });
  harness.session.append(user("Port the parser."));
  for (let number = 1; number <= steps; number++) {
    outgoing = shownOf(harness.session.branch()).map((stored, index, all) => ({
      stored,
      sent: filter?.(stored, all.length - index) ?? stored,
    }));
    await harness.keeper.beforeRequest();
    await harness.fit();
    const size = outgoing.reduce((total, { sent }) => total + 12 + sent.text.length / 4, 2000);
    const [reply, result] = step(number, chars(number));
    harness.session.append({ ...reply, model: declared, inputTokens: Math.round(count(size, number)) }, result);
  }
  const { budget, tokens } = harness.compactor.state();
  return { harness, window: budget.window, tokens, summaries: harness.keeper.report().compactions };
}

const uneven = (number) => 1000 + ((number * 7919) % 14_000);

describe("a server that drops the start of a request", () => {
  test.for([
    ["cuts at its limit", 32_768, (size) => Math.min(size, 32_768)],
    ["drops whole messages", 16_384, (size, number) => (size > 16_384 ? 16_384 - uneven(number) / 8 : size)],
    ["has room for one step only", 5000, (size) => Math.min(size, 5000)],
  ])("and %s teaches its window, and the user is told what to set", async ([, limit, count]) => {
    const { harness, window, summaries } = await loop(count, { chars: limit > 5000 ? uneven : undefined });
    expect(window).toSatisfy((tokens) => tokens <= limit && tokens > limit * 0.85);
    expect(summaries).toBeGreaterThan(0);
    expect(harness.notices().match(/OLLAMA_CONTEXT_LENGTH/g)).toHaveLength(1);
  });

  test("is noticed on a host whose requests really grow", async () => {
    expect((await loop((size) => Math.min(size, 20_000), { requestGrowth: () => 8200 })).window).toBe(20_000);
  });

  const masking = (message, age) => (message.kind === "result" && age > 8 ? { ...message, text: "[pruned]" } : message);
  test.for([
    ["an extension prunes old results", (size) => size, { filter: masking }],
    [
      "the server counts only what it had not cached",
      (_, number) => (number > 1 ? 3020 : 2020),
      { chars: () => 12_000 },
    ],
    ["old results are pruned where we cannot see it", (size) => Math.min(size, 20_000), { requestGrowth: () => 200 }],
    ["the host cannot tell what went out", (size) => Math.min(size, 20_000), { requestGrowth: () => undefined }],
    ["one count is too low", (size, number) => (number === 12 ? size * 0.7 : size), {}],
    ["the server's tokens are large", (size) => size * 0.3, {}],
    [
      "the model is an agent that compacts for itself",
      (size) => Math.min(size, 20_000),
      { declared: { ...model("agent"), isAgent: true } },
    ],
  ])("is not suspected when %s", async ([, count, options]) => {
    expect((await loop(count, options)).window).toBe(200_000);
  });
});

describe("beside an extension that prunes old results", () => {
  const pruning = (kept) => (message, age) =>
    message.kind === "result" && age > kept * 2 ? { ...message, text: "[pruned]" } : message;
  const options = { declared: model("model", 64_000), chars: () => 20_000, steps: 60 };

  test("nothing is compacted while the requests stay small", async () => {
    const { tokens, summaries } = await loop((size) => size, { ...options, filter: pruning(3) });
    expect([tokens < 25_000, summaries]).toEqual([true, 0]);
  });

  test("what the pruner leaves is still compacted in time", async () => {
    const sizes = [];
    const chars = (number) => (number < 30 ? 4000 : 40_000);
    await loop((size) => (sizes.push(size), size), { ...options, chars, filter: pruning(10) });
    expect(Math.max(...sizes)).toSatisfy((tokens) => tokens > 40_000 && tokens < 64_000);
  });
});

describe("a count that cannot be true", () => {
  let total = 0;
  test.for([
    ["one stray figure", (size, number) => (number === 25 ? 190_000 : size)],
    ["a running total", (size) => (total += size)],
  ])("such as %s changes no estimate, and compacts nothing", async ([, count]) => {
    const { tokens, summaries } = await loop(count);
    expect([Math.round(tokens / 5000) * 5000, summaries]).toEqual([55_000, 0]);
  });

  test("such as a running total does not cramp a small window either", async () => {
    let sum = 0;
    const options = { declared: model("model", 40_000), chars: () => 12_000, steps: 40 };
    const [honest, running] = [await loop((size) => size, options), await loop((size) => (sum += size), options)];
    expect(running.summaries).toBeLessThanOrEqual(honest.summaries + 1);
  });

  test("because it was of a clip on trial does not make the next paste seem small", async () => {
    const harness = createHarness();
    const [paste] = harness.session.append(user(filler(280_000)));
    const [reply, result] = step(1);
    const trial = trialRecord([{ kind: "edit", targetId: paste.id, text: filler(180_000) }]);
    // The clip is not in the session yet, as when the budget has ended the run straight after that reply.
    harness.session.append(trial, { ...reply, inputTokens: 45_000 }, result, user(filler(200_000)));
    expect(Math.round(harness.compactor.state().tokens / 1000)).toBe(120);
  });

  test("is believed once the next count agrees", async () => {
    expect((await loop((size, number) => size + (number > 20 ? 40_000 : 0))).tokens).toBeGreaterThan(90_000);
  });
});
