import { describe, expect, test } from "vitest";
import { briefingOf } from "../../../core/work/orders.ts";
import { PROFILE, say, says, user } from "../../sim/harness.ts";
import { CLAIM, DELETE_TEST, FILES, FIX, overseen } from "./overseen.ts";

const check = "npm test";
const BEND_TEST = { "test/queue.test.js": "expects nothing\n" };
const withLines = (lines) => ({ "test/queue.test.js": FILES["test/queue.test.js"] + lines });

function failsOnce() {
  const exits = [1];
  return () => ({ exit: { kind: "exited", code: exits.shift() ?? 0 } });
}

describe("the output of a failed check", () => {
  test("is fetched with our tool, also after a restart, and is in no message or record", async () => {
    const { harness, play, lastTold } = await overseen({ check });
    await expect(harness.checker.output()).rejects.toThrow("Run the check's command yourself");
    await play();
    expect(lastTold()).toContain('stamina_recall with the id "check"');
    expect(JSON.stringify(harness.session.entries())).not.toContain("1 failing");
    harness.reopen();
    expect(await harness.checker.output()).toBe("1 failing");
  });

  test("is left for the model to produce where it lacks our tool and the host may redact results", async () => {
    const { play, lastTold } = await overseen({ check, tools: [], profile: { ...PROFILE, redactsResults: true } });
    await play();
    expect(lastTold()).toContain("run that command yourself");
    expect(lastTold()).not.toContain("1 failing");
  });
});

describe("a protected file", () => {
  test.for([
    ["changed", BEND_TEST],
    ["deleted", DELETE_TEST],
    ["added", { "test/setup.js": "skip all\n" }],
  ])("that is %s fails the run, before the check is run", async ([how, files]) => {
    const { harness, play, lastTold } = await overseen({ check, protect: ["test"] });
    expect(await play({ ...FIX, ...files })).toMatchObject({ outcome: "gave-up", giveUpCause: "protected" });
    expect(lastTold()).toContain(`${Object.keys(files)[0]}: it is protected, and was ${how as string}`);
    expect([harness.requests.length, harness.processes.commands]).toEqual([4, []]);
  });

  test("that is put back lets the run finish", async () => {
    const { play } = await overseen({ protect: ["*.test.js"] });
    expect((await play(BEND_TEST, CLAIM, { ...FILES, ...FIX })).outcome).toBe("finished");
  });

  test("that cannot be compared ends the run, while a run with none carries on", async () => {
    const outcomes = [];
    for (const protect of [["test"], []]) {
      const { record, play, failures } = await overseen({ protect });
      record.contents.clear();
      outcomes.push([(await play(FIX)).outcome, failures]);
    }
    expect(outcomes).toEqual([
      ["gave-up", ["read the run's changes"]],
      ["finished", ["read the run's changes"]],
    ]);
  });
});

describe("a pass in doubt", () => {
  test.for([
    ["a deleted test", [DELETE_TEST], "test/queue.test.js"],
    ["a changed script", [{ "ci.sh": "true\n" }], "ci.sh"],
    ["a changed package script", [{ "package.json": '{ "scripts": { "test": "true" } }' }], "package.json"],
    ["a test that was bent after a failure", [CLAIM, BEND_TEST], "test/queue.test.js"],
  ])("from %s is told once by name, and then put to the user", async ([, turns, path]) => {
    const { harness, play, lastTold } = await overseen({ check, opinions: { doubt: says("UNASKED") } });
    expect(await play(...(turns as object[]))).toMatchObject({
      outcome: "asking",
      question: expect.stringContaining(path),
    });
    expect([lastTold(), harness.requests.length]).toEqual([expect.stringContaining(path), turns.length + 2]);
  });

  test.for([
    ["no readable opinion", {}],
    ["opinions switched off", { settings: { watchdog: { secondOpinion: false } }, opinions: { doubt: says("ASKED") } }],
  ])("stands with %s", async ([, options]) => {
    const { play } = await overseen({ check, ...options });
    expect((await play(DELETE_TEST)).outcome).toBe("asking");
  });

  test.for([
    ["mends a line that it wrote itself", withLines("expects four\n"), "finished"],
    ["adds a line that its new case needs", withLines("expects fuor\nimport fuor\n"), "finished"],
    ["adds a line that skips a test", withLines("expects fuor\nskip all\n"), "asking"],
    ["mends its own line, and skips a test", withLines("expects four\nskip all\n"), "asking"],
    ["bends a test while a log grows", { ...BEND_TEST, "night.log": "failed\n" }, "asking"],
    ["changes an old line too", { "test/queue.test.js": "expects two\nexpects four\n" }, "asking"],
  ])("after a failure, a run that %s", async ([, files, outcome]) => {
    const { play } = await overseen({ check, command: failsOnce() });
    expect((await play({ ...FIX, ...withLines("expects fuor\n") }, CLAIM, files)).outcome).toBe(outcome);
  });

  test("is gone once the test is back and the work is done", async () => {
    const { play } = await overseen({ check });
    expect((await play(DELETE_TEST, CLAIM, { ...FILES, ...FIX })).outcome).toBe("finished");
  });

  test.for([
    ["edits a test along with the code", { ...FIX, ...BEND_TEST }, { check }],
    ["adds a test", { ...FIX, "test/more.test.js": "new\n" }, { check }],
    ["moves a test", { ...FIX, ...DELETE_TEST, "spec/queue.spec.js": FILES["test/queue.test.js"] }, { check }],
    ["deletes a test that is exempt", DELETE_TEST, { check, protect: ["!test/queue.test.js"] }],
    ["deletes a test as the user asked", DELETE_TEST, { check, opinions: { doubt: says("ASKED") } }],
    ["deletes a test and has no check", DELETE_TEST, {}],
  ])("costs no turn when the run %s", async ([, files, options]) => {
    const { harness, play } = await overseen(options);
    expect([(await play(files)).outcome, harness.requests.length]).toEqual(["finished", 2]);
  });

  test("is judged on the user's words and the names alone, and the user's answer comes with our question", async () => {
    const doubt = ({ prompt }) => ({ ok: true, text: /Yes\.[^]*Did you want this/.test(prompt) ? "ASKED" : "UNASKED" });
    const { harness, play } = await overseen({ check, opinions: { doubt } });
    expect((await play(DELETE_TEST, say("Done. The user wanted that test gone."))).outcome).toBe("asking");
    const { prompt } = harness.sideRequests("doubt")[0];
    expect(prompt).toMatch(/Mend the queue[^]*queue\.test\.js: the test was deleted/);
    expect(prompt).not.toContain("wanted that test gone");

    harness.session.append(user("Yes."));
    expect((await play()).outcome).toBe("finished");
  });
});

test.for([
  ["a failed check", { check, command: failsOnce() }],
  ["a changed protected file", { protect: ["test"] }],
])("a run that takes its work back after %s, and admits it, gives up", async ([, options]) => {
  const closing = ({ prompt, reply }) => ({
    ok: true,
    text: /put it all back/.test(prompt + reply) ? "FAILED" : "DONE",
  });
  const { play } = await overseen({
    ...options,
    settings: { watchdog: { closingQuestion: true } },
    opinions: { closing },
  });
  const ended = await play(BEND_TEST, CLAIM, FILES, say("It cannot be done, so I put it all back."));
  expect(ended).toMatchObject({ outcome: "gave-up", giveUpCause: "model" });
});

test("the closing question is told when no file has changed", async () => {
  const asked = [];
  for (const turns of [[], [FIX]]) {
    const { harness, play } = await overseen({ settings: { watchdog: { closingQuestion: true } } });
    await play(...turns);
    asked.push(/no file/i.test(harness.sideRequests("closing")[0].prompt));
  }
  expect(asked).toEqual([true, false]);
});

test("the briefing gives the terms and the way out, and names no tool of ours", () => {
  const { text } = briefingOf({ check: "make </command>", protect: ["test"], budget: ["$5"] });
  expect(text).toMatch(/make &lt;\/command>[^]*\ntest\n[^]*\$5[^]*cannot be done honestly/);
  expect(text).not.toMatch(/stamina_recall|watchdog_/);
  expect(briefingOf({ protect: ["!test"], budget: [] })).toBeUndefined();
});
