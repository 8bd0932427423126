import { describe, expect, test } from "vitest";
import { createHarness, filler, say, started, step, user, using } from "../sim/harness.ts";

const PROMISE = say("I'll now run the tests.");
const RALPH = user("🔄 RALPH LOOP: docs | Iteration 2/10\nWork on the task, then call ralph_done.");
const COMPACTION = { kind: "summary", text: "Earlier work.", firstKeptId: null, byExtension: false };
const answer = (done) => using(["watchdog_answer", { done }]);

async function actions(harness, ...stops) {
  const taken = [];
  for (const stop of stops) taken.push((await harness.stop([stop].flat(2))).action);
  return taken.join(" ");
}

describe("a stop", () => {
  test.for([
    ["an announced step", PROMISE, "nudge"],
    ["an empty reply", say(" "), "nudge"],
    ["thinking alone", say("", { thinking: "Next is step 3." }), "nudge"],
    ["a reply cut off by length", say("Here is the long f", { stop: "length" }), "nudge"],
    ["a tool stop with no call", say("Step three.", { stop: "toolUse" }), "nudge"],
    ["not done, and no work", [answer(false), say("Understood.")], "nudge"],
    ["not done, and then a long written answer", [answer(false), say(`The design: ${filler(900)}.`)], "done"],
    ["not done, and a question", [answer(false), say("Which branch should I use?")], "ask"],
    ["not done, then work and a remark", [answer(false), step(1), say("Understood.")], "done"],
    ["done, and nothing to add", [answer(true), say("")], "done"],
    ["a question", say("I'll drop it once you agree. Shall I?"), "ask"],
    [
      "silence after a notification, with a question open",
      [say("Shall I deploy?"), { kind: "note", type: "job", text: "Job ended." }, say("")],
      "ask",
    ],
    ["a finished answer", say("All done. The tests pass."), "done"],
    ["a tool that ends the run", step(1), "done"],
    [
      "a guard that blocks a call and ends the run",
      using(["bash", { command: "make" }, "Cap reached", true]),
      "give-up",
    ],
    ["an aborted promise", say("I'll now run", { stop: "aborted" }), "leave"],
  ])("on %s", async ([, stop, action]) => {
    expect(await actions(started(), stop)).toBe(action);
  });

  test("that says next to nothing while an agent runs is a wait", async () => {
    const [call, result] = using([
      "Agent",
      { prompt: "Map the routes.", description: "routes" },
      "Agent started in background.",
    ]);
    const launch = [call, { ...result, details: { status: "background", agentId: "a1" } }];
    expect(await actions(started(), [launch, say("Running.")], say(""), PROMISE)).toBe("done done nudge");
  });

  test("is left alone when the user aborted, something else continues, or the watchdog is off", async () => {
    expect((await started().stop(PROMISE, { aborted: true })).action).toBe("leave");
    expect((await started().stop(PROMISE, { continuing: true })).action).toBe("leave");
    const harness = started();
    harness.watchdog.setEnabled(false);
    expect(await actions(harness, PROMISE)).toBe("leave");
  });
});

describe("the nudge", () => {
  test("says that it is automatic, and names the tool only where the model has it", async () => {
    const [withTool] = (await started().stop(PROMISE)).entries;
    expect(withTool.text).toMatch(
      /^<watchdog_nudge source="pi-compaction-continue" not_user_request="true">[^]*approves nothing[^]*watchdog_answer/,
    );
    expect(withTool.details).toMatchObject({ kind: "watchdog_nudge", recoveryKind: "assistant-stall" });
    expect((await started({ tools: [] }).stop(PROMISE)).entries[0].text).not.toContain("watchdog_answer");
  });

  test.for([
    ["a tool call", step(1), "nudge"],
    ["an outside agent's own tools", say("I'll go on now.", { ownToolRuns: 2 }), "nudge"],
    ["a new request", user("Use the other parser."), "nudge"],
    ["a reply that is no stall", [say("All done."), user("continue")], "nudge"],
    ["watchdog_answer", answer(false), "give-up"],
    ["a bare continue from the user", user("Please continue."), "nudge"],
    ["a call that fails", using(["bash", { command: "npm test" }, "1 failed", true]), "give-up"],
    [
      "an extension's message",
      [{ kind: "record", type: "stamina:automatic-input", data: {} }, user("Go for the next item.")],
      "give-up",
    ],
  ])("has a cap of three, after which %s", async ([, between, action]) => {
    const taken = await actions(started(), PROMISE, PROMISE, PROMISE, [between, PROMISE]);
    expect(taken.split(" ")).toEqual(["nudge", "nudge", "nudge", action]);
  });

  test("ends a run in which the model does nothing but answer it", async () => {
    const harness = started();
    const ends = [];
    for (let round = 0; round < 3; round++) {
      harness.session.append(...answer(false));
      ends.push((await harness.watchdog.answer({ done: false })).endsRun);
    }
    expect([ends, await actions(harness, [])]).toEqual([[false, false, true], "nudge"]);
  });

  test("keeps its count across a restart", async () => {
    const harness = started();
    await actions(harness, PROMISE, PROMISE, PROMISE);
    harness.reopen();
    expect(await actions(harness, PROMISE)).toBe("give-up");
    expect(harness.host.notices.at(-1)).toMatchObject({
      level: "error",
      text: expect.stringContaining("3 nudges brought no progress"),
    });
  });
});

describe("after a compaction", () => {
  const state = (status) => ({
    "/project/.ralph/docs.state.json": JSON.stringify({
      name: "docs",
      taskFile: ".ralph/docs.md",
      iteration: 2,
      status,
      active: true,
    }),
  });
  const IDLE = say("Updated two pages.");

  async function compacted(cause, history, files) {
    const harness = started({ files });
    harness.session.append(...history.flat(), COMPACTION);
    harness.keeper.observe({ type: "host-compacted", cause });
    return [await harness.stop(), harness];
  }

  test("an unresolved Ralph loop is nudged once, with the reminder", async () => {
    const [decision, harness] = await compacted("threshold", [RALPH, IDLE], state("active"));
    expect(decision.entries[0].details).toMatchObject({ recoveryKind: "ralph", loop: "docs", iteration: 2 });
    expect(decision.entries[0].text).toContain("<promise>COMPLETE</promise>");
    expect(await harness.watchdog.state()).toMatchObject({
      activeLoop: { name: "docs" },
      lastRecoveredCompactionId: decision.entries[0].details.compactionId,
    });
    expect(await actions(harness, IDLE)).toBe("done");
  });

  test.for([
    ["the compaction was manual", "manual", [RALPH, IDLE]],
    ["only a state file speaks of a loop", "threshold", [IDLE], state("active")],
    ["the loop is paused", "threshold", [RALPH, IDLE], state("paused")],
    ["ralph_done has run", "threshold", [RALPH, using(["ralph_done", {}]), IDLE]],
    ["the loop is complete", "threshold", [RALPH, say("<promise>COMPLETE</promise>")]],
    ["the user has moved on", "threshold", [RALPH, user("Leave that and explain the cache."), IDLE]],
    ["the model asks", "threshold", [RALPH, say("May I delete the old pages?")]],
    ["an overflow followed a finished answer", "overflow", [say("All done. The tests pass.")]],
  ])("nothing is nudged when %s", async ([, cause, history, files]) => {
    expect((await compacted(cause, history, files))[0].continue).toBe(false);
  });

  test("a run left idle by an overflow is nudged", async () => {
    expect((await compacted("overflow", [say("OK.")]))[0].entries[0].details.recoveryKind).toBe("overflow");
  });
});

describe("a silent stream", () => {
  test("is tried again three times, with the allowance doubled, and then given up", async () => {
    const harness = started();
    expect((await harness.run(() => "hang")).action).toBe("give-up");
    expect(harness.requests.map(({ at }) => (at - harness.requests[0].at) / 1000)).toEqual([0, 600, 1800, 4200]);
  });

  test("that a crash interrupts during its retry leaves a turn to recover", async () => {
    const harness = started({ path: "/sessions/session.jsonl" });
    const replies = ["hang", "crash"];
    await harness.run(() => replies.shift());
    harness.reopen();
    expect((await harness.recovery.recover()).prompt).toContain("recovery prompt");
  });

  test.for([
    ["content comes", { type: "content" }],
    ["a dialog is open", { type: "dialog-opened" }],
  ])("is not one while %s", async ([, happening]) => {
    const harness = started();
    const decision = await harness.run(async () => {
      for (let minutes = 0; minutes < 45; minutes += 9) {
        harness.keeper.observe(happening);
        await harness.clock.sleepUntil(harness.clock.now() + (happening.type === "content" ? 540_000 : 900_000));
      }
      return say("All done.");
    });
    expect([decision.action, harness.requests.length]).toEqual(["done", 1]);
  });
});

test("commands get a timeout from the setting, or an hour under supervision", () => {
  const timeout = (audience, watchdog) =>
    createHarness({ audience, settings: { watchdog } }).keeper.commandTimeoutSeconds();
  expect([timeout("interactive"), timeout("supervised"), timeout("supervised", { bashTimeoutSeconds: 5 })]).toEqual([
    undefined,
    3600,
    5,
  ]);
});
