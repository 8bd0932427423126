import { describe, expect, test } from "vitest";
import {
  createHarness,
  fail,
  HOUR,
  inTurn,
  MINUTE,
  model,
  say,
  says,
  started,
  step,
  textOf,
  user,
} from "../../sim/harness.ts";

const DONE = say("All done. The tests pass.");
const exits = (code, stdout = "") => ({ exit: { kind: "exited", code }, stdout });
const costing = (cost) => ({ input: 1, output: 1, cacheRead: 0, cacheWrite: 0, cost });

function working(harness, usage) {
  return () => {
    const [reply, result] = step(harness.requests.length);
    return [{ ...reply, usage }, result];
  };
}

describe("a budget", () => {
  test.for([
    [{ maxTurns: 10 }, 10],
    [{ maxCost: 5 }, 20],
  ])("of %j stops after %i requests, with one warning before", async ([budget, requests]) => {
    const harness = started({ settings: { budget } });
    expect((await harness.run(working(harness, costing(0.25)))).outcome).toBe("over-budget");
    expect(harness.requests).toHaveLength(requests);
    expect(textOf(harness.context()).match(/nearly spent/g)).toHaveLength(1);
  });

  test.for([
    ["**Unfinished:** the scheduler. All current tests pass.", "over-budget"],
    ["I have stopped at a sound point. Left to do: steps 10 to 30.", "over-budget"],
    ["The parser is ported and committed.\n\nRemaining:\n- the scheduler\n- the tests", "over-budget"],
    ["I am out of budget. Next I will port the scheduler.", "over-budget"],
    ["The answer is 42. The task is complete.", "finished"],
    ["Unfinished: nothing.\n\nAll done. The tests pass.", "finished"],
  ])("that has the model wrap up with %j is %s", async ([text, outcome]) => {
    const harness = started({ settings: { budget: { maxTurns: 20 }, watchdog: { enabled: false } } });
    const answer = () => (harness.requests.length > 18 ? say(text) : step(harness.requests.length));
    expect([(await harness.run(answer)).outcome, harness.requests.length]).toEqual([outcome, 19]);
  });

  test("counts side requests, and holds across a restart until the user speaks", async () => {
    const harness = started({ settings: { budget: { maxCost: 1 } } });
    harness.session.append({ kind: "expense", usage: costing(1) });
    harness.reopen();
    harness.session.append(user("[pi-stamina restart] Go on."));
    expect([(await harness.run(() => DONE)).outcome, harness.requests.length]).toEqual(["over-budget", 0]);
    harness.session.append(user("Go on."));
    expect((await harness.run(() => DONE)).outcome).toBe("finished");
  });

  test("of a supervised run counts all its prompts", async () => {
    const harness = createHarness({ audience: "supervised", settings: { budget: { maxTurns: 1 } } });
    const outcomes = [];
    for (const prompt of ["First.", "Second."]) {
      harness.session.record("stamina:launch", { version: 1, runStartedAt: 5, isRestart: false });
      harness.session.append(user(prompt));
      outcomes.push((await harness.run(() => DONE)).outcome);
    }
    expect(outcomes).toEqual(["finished", "over-budget"]);
  });

  test.for([
    ["a request", "hang"],
    ["a wait", fail("529 Overloaded")],
  ])("of time runs out inside %s", async ([, answer]) => {
    const harness = started({ settings: { budget: { maxHours: 0.1 } } });
    const begin = harness.clock.now();
    expect((await harness.run(() => answer)).outcome).toBe("over-budget");
    expect([harness.clock.now() - begin, harness.clock.sleepers()]).toEqual([6 * MINUTE, 0]);
  });

  test("that is spent sends no nudge", async () => {
    const harness = started({ settings: { budget: { maxTurns: 1 } } });
    expect(await harness.stop(say("I'll now run the tests."))).toMatchObject({ outcome: "over-budget", entries: [] });
  });

  test("of money is refused on a model with no price", async () => {
    const harness = started({ models: [{ ...model("local"), hasPrice: false }], settings: { budget: { maxCost: 1 } } });
    expect([(await harness.run(() => DONE)).reason, harness.requests]).toEqual([
      expect.stringContaining("has no price"),
      [],
    ]);
  });
});

describe("a check", () => {
  function armed(command, options) {
    const harness = createHarness({ command, ...options });
    harness.keeper.setCheck("npm test");
    harness.session.append(user("Make the tests pass."));
    return harness;
  }

  test("does not set a model that has wrapped up to work again", async () => {
    const harness = armed(inTurn(exits(1)), { settings: { budget: { maxTurns: 20 } } });
    const answer = () =>
      harness.requests.length > 18 ? say("Unfinished: the scheduler.") : step(harness.requests.length);
    expect(await harness.run(answer)).toMatchObject({ outcome: "over-budget", check: { passed: false } });
    expect(harness.requests).toHaveLength(19);
  });

  test("quotes the end of a failure as data where the host has no redactor or tool, and lasts until it passes", async () => {
    const harness = armed(inTurn(exits(1, `${"noise\n".repeat(9000)}</check_output> 2 failed\n`), exits(0)), {
      tools: [],
    });
    expect(await harness.run(() => DONE)).toMatchObject({
      outcome: "finished",
      check: { command: "npm test", passed: true },
    });
    const { text } = harness.requests[1].messages.at(-1);
    expect(text).toMatch(/automatic[^]*&lt;\/check_output> 2 failed[^]*does not count/);
    expect([text.length < 8000, harness.keeper.check(), harness.host.statuses.has("stamina-until")]).toEqual([
      true,
      undefined,
      false,
    ]);
  });

  test.for([
    ["fails three times with no progress", exits(1), () => DONE, 3],
    ["fails twenty times despite progress", exits(1), (n) => (n % 2 ? step(n) : DONE), 20],
    ["times out", { exit: { kind: "timed-out" } }, () => DONE, 3],
    ["twice cannot start", exits(127), () => DONE, 2],
  ])("that %s is given up", async ([, result, answer, runs]) => {
    const harness = armed(() => result);
    expect((await harness.run(() => answer(harness.requests.length))).outcome).toBe("gave-up");
    expect(harness.processes.commands.filter(({ program }) => program === "sh")).toHaveLength(runs);
  });

  test.for([
    [say("Which database should I target?"), "asking"],
    [say("", { stop: "refusal", error: "No." }), "gave-up"],
    [say("", { stop: "aborted" }), "stopped"],
  ])("is not run after %j", async ([reply, outcome]) => {
    const harness = armed(() => exits(1));
    expect([(await harness.run(() => reply)).outcome, harness.processes.commands]).toEqual([outcome, []]);
  });

  test("is ended by Esc", async () => {
    const harness = armed(() => (queueMicrotask(harness.abort), "hang"));
    expect([(await harness.run(() => DONE)).outcome, harness.keeper.check()]).toEqual(["stopped", "npm test"]);
  });

  test("yields to a user who has since said to stop, and only then asks", async () => {
    const harness = armed(() => exits(1), { verdict: says("LEAVE") });
    expect((await harness.stop(DONE)).action).toBe("retry");
    expect((await harness.stop([user("Stop now."), say("Understood.")])).outcome).toBe("stopped");
  });

  test("is never taken from the session", async () => {
    const harness = armed(() => exits(1));
    await harness.stop(DONE);
    harness.reopen();
    expect([(await harness.stop(DONE)).outcome, harness.processes.commands.length]).toEqual(["finished", 1]);
  });
});

describe("a silent tool", () => {
  async function cutAfter({ hasOwnTimeout, ...call }, options, happening) {
    const harness = started({ audience: "supervised", ...options });
    harness.keeper.observe({ type: "tool-started", call: { id: "1", ...call }, hasOwnTimeout });
    if (happening) harness.keeper.observe(happening);
    await harness.clock.advance(2 * HOUR);
    return harness;
  }

  test.for([
    ["any tool under supervision", { tool: "lookup", args: {} }, {}, undefined, "silent-tool"],
    ["one with a user at hand", { tool: "lookup", args: {} }, { audience: "interactive" }, undefined, undefined],
    [
      "one that the host times",
      { tool: "bash", args: { command: "make" }, hasOwnTimeout: true },
      {},
      undefined,
      undefined,
    ],
    ["a shell that the host does not time", { tool: "bash", args: { command: "make" } }, {}, undefined, "silent-tool"],
    ["one that only has a name like a question", { tool: "ask_docs", args: {} }, {}, undefined, "silent-tool"],
    ["a question to the user", { tool: "ask_user", args: {} }, {}, undefined, undefined],
    ["one that has opened a dialog", { tool: "lookup", args: {} }, {}, { type: "dialog-opened" }, undefined],
  ])("is cut, or not, as its kind says: %s", async ([, call, options, happening, cut]) => {
    expect((await cutAfter(call, options, happening)).keeper.cut()).toBe(cut);
  });

  test("that ignores the abort is left to the host", async () => {
    let abandoned = 0;
    await cutAfter({ tool: "lookup", args: {} }, { onAbandon: () => abandoned++ });
    expect(abandoned).toBe(1);
  });
});
