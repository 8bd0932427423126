import { describe, expect, test } from "vitest";
import { genericProfile } from "../../adapters/system/profile.ts";
import { fail, HOUR, inTurn, model, say, started, step } from "../sim/harness.ts";

const DONE = say("All done.");
const LIMIT = fail("429 The usage limit has been reached. Try again in 2 hours.");
const costing = (cost, number, input = 100) => {
  const [reply, result] = step(number);
  return [{ ...reply, usage: { input, output: 0, cacheRead: 0, cacheWrite: 0, cost } }, result];
};

test("a saved wait of a year, as a session from elsewhere may hold, ends after eight days", async () => {
  const harness = started();
  const start = harness.clock.now();
  const wait = { version: 1, policy: "limit", action: "wait", reason: "a limit", waitUntil: start + 8760 * HOUR };
  harness.session.record("stamina:decision", wait);
  await harness.clock.runUntil(harness.keeper.beforeTurn());
  expect(harness.clock.now() - start).toBe(8 * 24 * HOUR);
});

test("a wait names the host's key for ending it", async () => {
  const profile = { ...genericProfile, commands: { interrupt: "Ctrl+G" } };
  const harness = started({ profile, audience: "interactive" });
  expect((await harness.stop(LIMIT)).reason).toContain("(Ctrl+G ends the wait)");
  const waiting = harness.keeper.beforeTurn();
  await harness.clock.advance(1000);
  expect(harness.host.statuses.get("stamina")).toContain("(Ctrl+G ends)");
  await harness.clock.runUntil(waiting);
});

describe("a limit that lifts after the deadline", () => {
  const budget = { maxHours: 1 };

  test("ends the run at once, and says when to resume and which flag it was", async () => {
    const harness = started({ settings: { budget }, audience: "supervised" });
    const runStartedAt = harness.clock.now();
    const flags = { "budget.maxHours": "--max-time" };
    harness.session.record("stamina:launch", { version: 1, runStartedAt, isRestart: false, flags });
    const { outcome, reason } = await harness.run(() => LIMIT);
    expect([outcome, harness.clock.now()]).toEqual(["over-budget", runStartedAt]);
    expect(reason).toMatch(/resets at .*\d\d:\d\d.*\(--max-time\): resume then/);
  });

  test("does not end it while a fallback serves", async () => {
    const settings = { budget, waits: { fallbackModels: ["fake/spare"] } };
    const harness = started({ settings, models: [model("own"), model("spare")] });
    expect((await harness.run((request) => (request.model.id === "own" ? LIMIT : DONE))).outcome).toBe("finished");
  });
});

test.for([
  ["402 Insufficient Balance", "limit"],
  ["429 Weekly limit reached. Resets in 3 days.", "limit"],
  ["401 Invalid API key", "provider"],
  ["529 Overloaded", "provider"],
])("giving up on %s has the cause %s", async ([error, cause]) => {
  expect((await started().run(() => fail(error))).giveUpCause).toBe(cause);
});

describe("a budget in money", () => {
  const budget = { maxCost: 5 };

  test("uses a free fallback, skips one with no price, and says both at the start", async () => {
    const pricing = { own: "subscription", vague: "unknown", local: "free" };
    const harness = started({
      settings: { budget, waits: { fallbackModels: ["fake/vague", "fake/local"] } },
      models: Object.keys(pricing).map((id) => ({ ...model(id), hasPrice: id === "own" })),
      profile: { ...genericProfile, pricingOf: ({ id }) => pricing[id] },
    });
    const { outcome } = await harness.run(inTurn(LIMIT, step(1), step(2), DONE));
    expect([outcome, ...harness.requests.map((request) => request.model.id)].join(" ")).toBe(
      "finished own local local local",
    );
    expect(harness.notices()).toMatch(/^fake\/own .* list price.*\n.*vague .* skipped\.\n.*local counts as free/);
  });

  test.for([
    ["a model of unknown price whose second reply has no cost", undefined, [costing(1, 1), step(2)], 2],
    ["a priced model that reports no tokens", true, [step(1)], 1],
    ["a priced model that has stopped reporting them", true, [costing(1, 1), step(2), step(3), step(4)], 4],
  ])("is refused on %s", async ([, hasPrice, turns, requests]) => {
    const harness = started({ settings: { budget }, models: [{ ...model("m"), hasPrice }] });
    const { rule } = await harness.run(inTurn(...turns, DONE));
    expect([rule, harness.requests.length]).toEqual(["no-price", requests]);
  });

  test("holds on a priced model with a free reply, and with one reply that lost its count", async () => {
    const harness = started({ settings: { budget }, models: [{ ...model("m"), hasPrice: true }] });
    const { outcome } = await harness.run(inTurn(costing(0, 1), costing(1, 2), step(3), DONE));
    expect(outcome).toBe("finished");
  });
});
