// Faults that the simulation found, each cut down to its cause.
import { expect, test } from "vitest";
import { ends, notifies, spawn } from "../unit/recovery/builders.ts";
import { fail, filler, inTurn, model, OUTAGE, say, says, started, step, summariser, textOf, using } from "./harness.ts";
import { FINAL, PIECE_OF_SECRET, redact, SECRET } from "./words.ts";

test.for([
  ["between lines", "\n"],
  ["between words, where it is one line", " "],
])("a check's long output is cut %s, so that a filter still knows each secret in it", async ([, gap]) => {
  const stdout = `${SECRET}${gap}`.repeat(4000) + "1 failed.";
  const harness = started({
    filter: redact,
    tools: [],
    command: () => ({ stdout, exit: { kind: "exited", code: 1 } }),
  });
  harness.keeper.setCheck("npm test", { hasBegun: true });
  await harness.run(() => say(FINAL));
  const sent = textOf(harness.requests.at(-1).messages);
  expect(sent).toContain("1 failed.");
  expect(sent).not.toContain(PIECE_OF_SECRET);
});

test("a loop's warning does not cut a secret in the call's arguments in two", async () => {
  const harness = started({ filter: redact });
  await harness.run(() => using(["bash", { command: `login ${filler(125)} ${SECRET}` }, "denied", true]));
  const sent = textOf(harness.requests.at(-1).messages);
  expect(sent).toContain("You have repeated bash");
  expect(sent).not.toContain(PIECE_OF_SECRET);
});

test("an empty reply after an error that came as a reply is a stall, and no success", async () => {
  const harness = started();
  const error = say('Error: API request failed (429): {"error":{"code":429,"message":"Too many requests"}}');
  await harness.run(inTurn(error, say(""), say(FINAL)));
  expect(harness.decided().map(({ action }) => action)).toEqual(["wait", "nudge", "done"]);
});

test.for([undefined, "npm test"])(
  "a stall that a second opinion lets stand is not finished while the run's agents work (check: %s)",
  async (check) => {
    const harness = started({ audience: "supervised", verdict: says("LEAVE"), command: () => ({}) });
    harness.keeper.setCheck(check, { hasBegun: true });
    expect((await harness.stop([...spawn("a"), say("I'll now run the tests.")])).outcome).toBe("waiting");
  },
);

test("Esc in the first request after an agent has woken the run is on record as stopped", async () => {
  const harness = started({ audience: "supervised" });
  await harness.stop([...spawn("a"), say(FINAL)]);
  harness.session.append(ends("a"), notifies("a"));
  await harness.run(() => (harness.abort(), "hang"));
  expect(harness.keeper.report().outcome).toBe("stopped");
});

test("a summary on trial is kept when the user chooses a model while its request is under way, and that passes", async () => {
  const harness = started({ models: [model("large", 128_000), model("medium", 64_000)] });
  harness.session.append(...Array.from({ length: 14 }, (_, index) => step(index, 20_000)).flat());
  async function chooseMeanwhile() {
    await harness.host.switchModel(model("medium"));
    harness.keeper.observe({ type: "model-selected" });
    return step(15);
  }
  await harness.run(inTurn(fail("400 maximum context length is 40000 tokens"), chooseMeanwhile, say(FINAL)));
  expect(harness.requests.map(({ tokens }) => tokens < 40_000)).toEqual([false, true, true]);
  expect(harness.notices().match(/Compacted/g)).toHaveLength(1);
});

test("a summary that meets an outage on a fallback model is waited for, and a rejected request is not sent again", async () => {
  let downUntil;
  const harness = started({
    models: [model("own", 32_000), model("second", 32_000)],
    settings: { waits: { fallbackModels: ["fake/second"] }, compaction: { background: false } },
    complete: (request) =>
      harness.clock.now() < (downUntil ??= harness.clock.now() + 60_000) ? OUTAGE() : summariser(request),
  });
  const limit = fail("429 The usage limit has been reached. Try again in 7200 seconds.");
  const overflow = fail("400 This model's maximum context length is 32000 tokens.");
  await harness.run(inTurn(limit, step(1, 80_000), step(2, 80_000), overflow, say(FINAL)));
  expect(harness.requests.map(({ tokens }) => tokens > 32_000)).toEqual([false, false, false, true, false]);
});
