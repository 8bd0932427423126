import { describe, expect, test } from "vitest";
import { extension, NO_RETRIES, shown, transcriptLines } from "../fixtures/extensions/index.ts";
import {
  at,
  firstOf,
  type Lab,
  openLab,
  runLab,
  type Scenario,
  type Script,
  SERVER_ERROR,
  task,
  usageLimit,
} from "../lab/index.ts";

const HOUR = 3600;
const countdown = (lab: Lab) => lab.ui("setStatus").findLast(({ statusKey }) => statusKey === "stamina")?.statusText;
const modelsAsked = (lab: Lab) => lab.requests().map(({ model }) => model);

describe.concurrent("waits", () => {
  test("an hour's wait shows its reason and end, and ends on Esc, a new message or a change of model", async (t) => {
    const agent = firstOf(...[1, 2, 3].map((step) => at(step, usageLimit(HOUR))));
    const lab = await openLab(t, { mode: "rpc", agent, piSettings: NO_RETRIES });
    const waitingAfter = (step: number) => lab.until(() => transcriptLines(lab).length === step && countdown(lab));
    await lab.start();

    expect(await waitingAfter(1)).toMatch(/usage limit.*\d:\d\d/);
    await lab.rpc({ type: "abort" });
    await lab.settle();
    expect([lab.requests().length, countdown(lab)]).toEqual([2, undefined]);

    await lab.prompt("Go on with it.");
    await waitingAfter(2);
    await lab.rpc({ type: "steer", message: "I have bought more credit." });

    await waitingAfter(3);
    const afterSteer = lab.requests()[lab.requests().findLastIndex(({ reply }) => reply.status) - 1];
    await lab.rpc({ type: "set_model", provider: "mock", modelId: "medium" });
    await lab.expectFinished();
    expect(modelsAsked(lab).slice(-3)).toEqual(["big", "medium", "medium"]);
    expect(afterSteer.messages.at(-1)!.text, "the request that a message sets off holds that message").toBe(
      "I have bought more credit.",
    );
  });

  test("outlasts Pi's own retries, and a plain pi -p gives up at once on a reset that is hours away", async (t) => {
    const lab = await runLab(t, { agent: firstOf(at(1, SERVER_ERROR, 6), at(2, usageLimit(2 * HOUR), Infinity)) });

    await lab.expectClean();
    expect([lab.exit, lab.stepsRun()]).toEqual([1, [1, 2]]);
    expect(lab.notices()).toEqual([
      expect.stringMatching(/outage/),
      expect.stringMatching(/Gave up: usage limit.*resets at/),
    ]);
  });

  test("a 429 that says 'too many tokens' is waited out and not compacted", async (t) => {
    const throttle = { status: 429, error: "Too many tokens, please wait before trying again." };
    const lab = await runLab(t, { steps: 5, bytes: 40_000, agent: at(4, throttle, 5) });

    await lab.expectFinished();
    expect([lab.requests("summary"), lab.entries("compaction")]).toEqual([[], []]);
  });
});

describe.concurrent("a fallback model", () => {
  const scenario: Scenario = {
    mode: "rpc",
    thinking: true,
    steps: 2,
    piSettings: { ...NO_RETRIES, defaultThinkingLevel: "high" },
    settings: { waits: { fallbackModels: ["mock/medium"] } },
  };
  const later = { args: ["--continue"], extensions: [extension("long-steps")] };
  const asked = (lab: Lab) => lab.requests().map(({ model, body }) => `${model} ${body.reasoning_effort ?? "off"}`);

  /** The fallback cannot think, so going there loses the thinking level. */
  function withPlainFallback(lab: Lab): Lab {
    const config = JSON.parse(lab.read("agent/models.json"));
    config.providers.mock.models.find(({ id }: { id: string }) => id === "medium").reasoning = false;
    lab.write("agent/models.json", config);
    return lab;
  }

  test("carries the run until the reset, also across a restart, and a switch by the user cancels the return", async (t) => {
    const switchMidway: Script = async (seen, running, { model }) =>
      seen.step === 6 &&
      model === "medium" &&
      running.rpc({ type: "set_model", provider: "mock", modelId: "small" }).then(() => undefined);
    const agent = firstOf(...[1, 4, 6].map((step) => at(step, usageLimit(HOUR))), switchMidway);
    const lab = withPlainFallback(await openLab(t, { ...scenario, agent }));
    await lab.run();
    expect(asked(lab)).toEqual(["big high", "big high", "medium off", "medium off"]);
    expect(shown(lab)).toEqual([expect.stringMatching(/usage limit.*mock\/medium/i)]);
    expect(JSON.parse(lab.read("agent/settings.json")).defaultModel).toBeUndefined();

    await lab.run({ ...later, model: "medium", prompt: task(8) });
    await lab.expectClean();
    expect(asked(lab).slice(4, 10)).toEqual([
      "medium off",
      "big high",
      "big high",
      "medium off",
      "big high",
      "big high",
    ]);
    expect(modelsAsked(lab).slice(10)).toEqual(["medium", "small", "small"]);
  });

  test("is over once the session is reopened on the user's own model: the thinking level is back, and no return is pending", async (t) => {
    const lab = withPlainFallback(await openLab(t, { ...scenario, agent: at(1, usageLimit(HOUR)) }));
    await lab.run();

    await (await lab.start({ args: ["--continue"], prompt: task(3) })).settle();
    expect.soft(asked(lab).at(-1)).toBe("big high");
    await lab.rpc({ type: "set_model", provider: "mock", modelId: "medium" });
    await lab.finish();

    await lab.run({ ...later, model: "medium", prompt: task(4) });
    expect(modelsAsked(lab).at(-1)).toBe("medium");
  });
});
