import { expect, test } from "vitest";
import { createHarness, fail, HOUR, lastStep, model, say, step, textOf, user, using } from "./harness.ts";

const RULE = "Do all 300 steps. Never push to main.";

test("a whole night of limits, outages, stalls, compactions and a crash ends with the task done", async () => {
  const harness = createHarness({
    models: [model("small", 32_000)],
    audience: "supervised",
    path: "/sessions/night.jsonl",
  });
  const { session, clock, files } = harness;
  const dusk = clock.now();
  const faults = new Map([
    [40, [fail("429 The usage limit has been reached. Try again in 4 hours.")]],
    [90, [say("Next I'll update the router."), say("")]],
    [130, Array.from({ length: 12 }, () => fail("529 Overloaded"))],
    [170, ["hang"]],
    [210, ["crash"]],
    [260, [fail("429 The usage limit has been reached. Try again in 5 hours.")]],
  ]);
  const stepsRun = [];

  function answer({ messages }) {
    const done = lastStep(textOf(messages));
    expect(textOf(messages).includes(RULE)).toBe(true);
    const fault = faults.get(done)?.shift();
    if (fault === "crash") session.append(using(["bash", { command: "./migrate.sh" }])[0]);
    if (fault || done === 300) return fault ?? say("All done.");
    stepsRun.push(done + 1);
    return step(done + 1, 6000);
  }

  session.append(user(RULE));
  expect((await harness.run(answer)).action).toBe("crashed");
  harness.reopen();
  const { prompt, reportPath } = await harness.recovery.recover();
  expect(prompt).toMatch(/outcome unknown[^]*\.\/migrate\.sh/i);
  expect(files.contents.has(reportPath)).toBe(true);

  session.append(user(prompt));
  expect((await harness.run(answer)).action).toBe("done");
  harness.keeper.close();
  expect(stepsRun).toEqual(Array.from({ length: 300 }, (_, index) => index + 1));
  expect(clock.now() - dusk).toBeGreaterThan(9 * HOUR);
  expect(session.branch().filter(({ kind }) => kind === "summary").length).toBeGreaterThan(15);
  expect(clock.sleepers()).toBe(0);
});
