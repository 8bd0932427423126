import { describe, expect, test } from "vitest";
import { fail, HOUR, inTurn, MINUTE, model, say, says, started, step, user } from "../sim/harness.ts";

const DONE = say("All done.");
const OUTAGE = fail("529 Overloaded");
const limit = (seconds) => fail(`429 The usage limit has been reached. Try again in ${seconds} seconds.`);

const gaps = ({ requests }) => requests.slice(1).map(({ at }, index) => (at - requests[index].at) / 1000);

describe("a wait", () => {
  test("lasts until the stated reset plus the margin, and adds no message", async () => {
    const harness = started();
    expect((await harness.run(inTurn(limit(7200), DONE))).action).toBe("done");
    expect(gaps(harness)).toEqual([7230]);
    expect(harness.requests[1].messages).toEqual(harness.requests[0].messages);
  });

  test("takes the reset from the response's headers", async () => {
    const harness = started();
    harness.keeper.observe({ type: "response", status: 429, headers: { "retry-after": "900" } });
    expect((await harness.stop(fail("429 Slow down"))).waitUntil).toBe(harness.clock.now() + 930_000);
  });

  test.for([
    ["an outage", OUTAGE, [30, 60, 120, 240, 300, 300, 300]],
    ["a limit", fail("429 Too many requests"), [30, 60, 120, 240, 480, 900, 900]],
    ["a reset that proves wrong", limit(1), [31, 60, 120, 240, 480, 900, 900]],
  ])("backs off for %s, and gives up after the longest wait", async ([, fault, first]) => {
    const harness = started();
    expect((await harness.run(() => fault)).action).toBe("give-up");
    expect(gaps(harness).slice(0, 7)).toEqual(first);
    expect(harness.clock.now() - harness.requests[0].at).toSatisfy(
      (ms) => ms >= 6 * HOUR && ms <= 6 * HOUR + 15 * MINUTE,
    );
  });

  test("starts from the shortest backoff again after a good reply", async () => {
    const harness = started();
    await harness.run(inTurn(OUTAGE, OUTAGE, step(1), OUTAGE, DONE));
    expect(gaps(harness)).toEqual([30, 60, 0, 30]);
  });

  test.for([
    ["billing", fail("402 Insufficient Balance"), {}, /Add credit/],
    ["credentials", fail("401 Invalid API key"), {}, /Log in again/],
    ["a bad request", fail("400 Unknown parameter: foo"), {}, /Unknown parameter/],
    ["a reset past the longest wait", limit(86_400), {}, /past the longest wait \(6h, waits.maxHours\)/],
    [
      "a reset that a script did not ask to wait for",
      limit(3600),
      { audience: "script" },
      /\(10m, waits.printMaxMinutes\)/,
    ],
    ["a subagent's long limit", limit(3600), { audience: "child" }, /\(10m, waits.printMaxMinutes\)/],
    ["an outage with waits off", OUTAGE, { settings: { waits: { enabled: false } } }, /switched off/],
  ])("is not begun for %s", async ([, fault, options, reason]) => {
    expect(await started(options).stop(fault)).toMatchObject({
      action: "give-up",
      reason: expect.stringMatching(reason),
    });
  });

  test.for(["user-input", "model-selected", "abort", "close"])(
    "shows its end, and ends at once on %s",
    async (cause) => {
      const harness = started();
      const esc = new AbortController();
      await harness.stop(limit(3570));
      const waiting = harness.keeper.beforeTurn(esc.signal);
      await harness.clock.advance(10 * MINUTE);
      expect(harness.host.statuses.get("stamina")).toMatch(/^50m left: usage limit, resuming at .*\d\d:\d\d:\d\d$/);

      if (cause === "abort") esc.abort();
      else if (cause === "close") harness.keeper.close();
      else harness.keeper.observe({ type: cause });
      await waiting;
      expect([harness.host.statuses.has("stamina"), harness.clock.sleepers()]).toEqual([false, 0]);
    },
  );

  test("is sat out after a restart, unless the user has spoken", async () => {
    const waitedAfter = async (message) => {
      const harness = started();
      await harness.stop(limit(3 * 3600));
      harness.keeper.observe({ type: "interrupted" });
      harness.reopen();
      const reopenedAt = harness.clock.now();
      harness.session.append(user(message));
      await harness.run(() => DONE);
      return (harness.requests[0].at - reopenedAt) / 1000;
    };
    expect(await waitedAfter("[pi-stamina recovery prompt] Go on.")).toBe(3 * 3600 + 30);
    expect(await waitedAfter("I have bought more credit.")).toBe(0);
  });

  test("is neither ended nor jumped by a message queued for afterwards", async () => {
    const harness = started();
    const { waitUntil } = await harness.stop(limit(600));
    harness.keeper.observe({ type: "queued", text: "Now publish it." });
    await harness.clock.runUntil(harness.keeper.beforeTurn());
    expect(harness.clock.now()).toBe(waitUntil);
    harness.reopen();
    expect(harness.notices()).toContain("never sent: Now publish it.");
  });

  test("is chosen over a compaction when a limit speaks of too many tokens", async () => {
    const harness = started();
    harness.session.append(...step(1, 200_000), ...step(2), fail("429 Rate limit reached: too many tokens per minute"));
    expect(await harness.keeper.hostCompacting("overflow")).toBe("cancel");
    expect((await harness.stop()).action).toBe("wait");
  });
});

describe("a fallback model", () => {
  const models = [{ ...model("home"), thinking: "high" }, { ...model("second"), thinking: "low" }, model("third")];
  const withFallbacks = (...fallbackModels) => started({ models, settings: { waits: { fallbackModels } } });
  const asked = ({ requests }) => requests.map((request) => request.model.id).join(" ");

  test.for([false, true])("carries the run, and hands back after the reset (restart: %s)", async (restart) => {
    const harness = withFallbacks("fake/second");
    await harness.host.switchModel({ ...models[0], thinking: "medium" });
    await harness.run(inTurn(limit(4 * 86_400), step(1), DONE));
    expect([asked(harness), gaps(harness)]).toEqual(["home second second", [0, 0]]);
    expect(harness.notices()).toContain("carrying on with fake/second");

    if (restart) harness.reopen();
    await harness.clock.advance(97 * HOUR);
    await harness.keeper.beforeTurn();
    expect(harness.host.model()).toMatchObject({ id: "home", thinking: "medium" });
  });

  test.for([false, true])("is not left for the original once the user has switched (restart: %s)", async (restart) => {
    const harness = withFallbacks("fake/second");
    await harness.run(inTurn(limit(600), DONE));
    await harness.host.switchModel(models[2]);
    if (restart) harness.reopen();
    else harness.keeper.observe({ type: "model-selected" });
    await harness.clock.advance(HOUR);
    await harness.keeper.beforeTurn();
    expect(harness.host.model().id).toBe("third");
  });

  test("that is unknown, unpaid or limited is passed over, and the soonest reset is waited for", async () => {
    const harness = withFallbacks("fake/unknown", "fake/second", "fake/third");
    await harness.run(inTurn(limit(600), fail("402 Insufficient Balance"), limit(7200), DONE));
    expect([asked(harness), gaps(harness)]).toEqual(["home second third home", [0, 0, 630]]);
    expect(harness.notices()).toContain("Cannot switch to fake/unknown");
  });

  test.for([
    ["rejects a parameter", "400 Unsupported parameter: 'reasoning_effort'"],
    ["cannot hold the request", "400 This model's maximum context length is 8192 tokens."],
    ["rejects the history", "400 Invalid signature in thinking block"],
  ])("that %s is skipped, and history stays as it is", async ([, error]) => {
    const harness = withFallbacks("fake/second");
    harness.session.append(...step(1, 100_000));
    expect((await harness.run(inTurn(limit(600), fail(error), DONE))).action).toBe("done");
    expect([asked(harness), gaps(harness)]).toEqual(["home second home", [0, 630]]);
    expect(harness.requests[2].messages).toEqual(harness.requests[0].messages);
  });

  test("whose window is too small is never asked", async () => {
    const harness = started({
      models: [model("home"), model("tiny", 16_000)],
      settings: { waits: { fallbackModels: ["fake/tiny"] } },
    });
    harness.session.append(...step(1, 100_000));
    await harness.run(inTurn(limit(600), DONE));
    expect(asked(harness)).toBe("home home");
  });

  test("is never sent what a filter has refused", async () => {
    const harness = withFallbacks("fake/second");
    const decision = await harness.run(() => say("", { stop: "refusal", error: "Not this." }));
    expect([decision.outcome, asked(harness)]).toEqual(["gave-up", "home"]);
    harness.session.append(user("continue"));
    await harness.run(inTurn(limit(600), DONE));
    expect(asked(harness)).toBe("home home home");
  });

  test("is tried when the user's own model keeps failing on this request alone", async () => {
    const harness = started({ models, probe: says("OK"), settings: { waits: { fallbackModels: ["fake/second"] } } });
    harness.session.append(fail("502 Bad gateway"), fail("502 Bad gateway"));
    const { outcome } = await harness.run(({ model: { id } }) => (id === "home" ? fail("502 Bad gateway") : DONE));
    expect([outcome, asked(harness)]).toEqual(["finished", "home home home home second"]);
  });

  test("proves no repair that was made for another model", async () => {
    const harness = withFallbacks("fake/second");
    harness.session.append({ ...user("Look."), images: [{ data: "AAAA", mimeType: "image/png" }] });
    await harness.run(inTurn(fail("400 Could not process image"), limit(600), DONE));
    expect(harness.context()[1].images).toHaveLength(1);
  });

  test("does not make an endless outage endless", async () => {
    const harness = withFallbacks("fake/second");
    expect((await harness.run(() => OUTAGE)).action).toBe("give-up");
    expect(harness.clock.now() - harness.requests[0].at).toBeLessThanOrEqual(6 * HOUR);
  });
});
