import { createAgentUIStream, isLoopFinished, readUIMessageStream } from "ai";
import { describe, expect, test } from "vitest";
import { manualClock } from "../../../composition/testing.ts";
import { agentOn, anyTool, call, DONE, finish, MODES, never, refusal, scriptedModel, sent, STALL } from "./script.ts";

const RESET = Object.assign(new Error("read ECONNRESET"), { code: "ECONNRESET" });
const countOf = (parts, type) => parts.filter((part) => part.type === type).length;

describe.for(MODES)("%s", (mode) => {
  test("a stall, a limit and a reply lost halfway are rescued inside one result", async () => {
    const lost = { parts: ["Half of", call("lost")], cut: RESET };
    const { agent, model, ran } = agentOn([STALL, refusal(429, "Rate limit reached"), call("a"), lost, DONE]);
    const { text, parts } = await finish(agent, mode);

    expect([text, ran]).toEqual([DONE, ["a"]]);
    expect(agent.report()).toMatchObject({ outcome: "finished", turns: 3, nudges: 1, waits: 2 });
    expect(sent(model.requests.at(-1))).not.toMatch(/Half of|the loop goes on/);
    if (mode === "generate") return;
    expect(["start", "finish", "error", "steering-message"].map((type) => countOf(parts, type))).toEqual([1, 1, 0, 0]);
    expect(countOf(parts, "text-start")).toBe(countOf(parts, "text-end"));
  });

  test("a fault that nothing cures resolves as gave-up, and onError gets the provider's error once", async () => {
    const error = refusal(402, "Your credit balance is too low");
    const errors = [];
    const { agent, outcome } = agentOn(() => error, { onError: (event) => errors.push(event.error) });
    const { text, parts } = await finish(agent, mode);
    expect([text, outcome(), errors]).toEqual(["", "gave-up", [error]]);
    if (mode === "stream") expect(parts.map(({ type }) => type).slice(-3)).toEqual(["error", "finish-step", "finish"]);
  });

  test("a forced call survives a lost reply, and giving up on one still resolves", async () => {
    const script = [{ parts: ["Half"], cut: RESET }, call("a"), refusal(402, "Your credit balance is too low")];
    const { agent, ran } = agentOn(script, { toolChoice: "required" });
    await finish(agent, mode);
    expect([ran, agent.report().reason]).toEqual([["a"], expect.stringMatching(/credit/)]);
  });

  test("calls in a reply that hit the output limit do not run, and the model is nudged", async () => {
    const { agent, ran } = agentOn([{ parts: [call("cut")], finish: "length" }, call("a"), DONE]);
    await finish(agent, mode);
    expect([ran, agent.report().outcome]).toEqual([["a"], "finished"]);
  });

  test("a request and a tool that ignore their signals are ended, and the run goes on", async () => {
    const watchdog = { streamSilenceSeconds: 0.1, toolTimeoutSeconds: 0.1 };
    const { agent, notices } = agentOn(
      [never(), call("a"), DONE],
      { tools: { work: anyTool(never) } },
      { settings: { watchdog } },
    );
    expect((await finish(agent, mode)).text).toBe(DONE);
    expect(notices.join("\n")).toMatch(/sent nothing[^]*no sign of life/);
  });

  test("a limit moves the run to a fallback, at that model's price", async () => {
    const spare = scriptedModel([{ parts: [DONE], tokens: 990 }], { modelId: "spare" });
    const fallbacks = [{ model: spare, window: 100_000, price: { input: 1000, output: 1000 } }];
    const { agent } = agentOn([refusal(429, "Usage limit reached. Try again in 2h.")], {}, { fallbacks });
    expect((await finish(agent, mode)).text).toBe(DONE);
    expect(agent.report()).toMatchObject({ outcome: "finished", cost: 1, waits: 0 });
  });

  test("an abort ends a wait at once, as stopped, and frees the session", async () => {
    const stop = new AbortController();
    const limit = refusal(429, "Too many requests", { "retry-after": "3600" });
    const { agent, outcome } = agentOn([limit, DONE], {}, { notify: () => setTimeout(() => stop.abort(), 20) });
    await expect(finish(agent, mode, { prompt: "Go.", abortSignal: stop.signal })).rejects.toThrow(/abort/i);
    expect(outcome()).toBe("stopped");
    expect((await finish(agent, mode)).text).toBe(DONE);
  });

  test("the SDK's total timeout ends a wait too", async () => {
    const { agent, outcome } = agentOn([refusal(429, "Too many requests", { "retry-after": "3600" })]);
    await expect(finish(agent, mode, { prompt: "Go.", timeout: 200 })).rejects.toThrow(/timeout|abort/i);
    expect(outcome()).toBe("stopped");
  });

  test("a full context is summarised, and what the summary cost is counted", async () => {
    const model = scriptedModel((_request, index) => (index < 12 ? call(`c${index}`) : DONE), {
      side: () => `## Goal\nDo the work.\n## Progress\n${"Some of it is done. ".repeat(30)}`,
    });
    const tools = { work: anyTool(({ n }) => `${n} ${"lorem ipsum ".repeat(1200)}`) };
    const { agent } = agentOn(model, { tools, instructions: "Be brief." }, { window: 32_000 });
    const { result } = await finish(agent, mode);

    expect(agent.report().compactions).toBeGreaterThan(0);
    expect(Math.max(...model.requests.map((request) => sent(request).length / 4))).toBeLessThan(32_000);
    expect(agent.report().tokens.input).toBeGreaterThan((await result.usage).inputTokens);
  });

  test.for([
    ["turns", { budget: { maxTurns: 3 } }],
    ["cost", { budget: { maxCost: 2.5 } }],
  ])("a bound on %s stops the run as over budget", async ([, settings]) => {
    const script = (_request, index) => ({ parts: [call(`c${index}`)], tokens: 1000 });
    const { agent, model, outcome } = agentOn(
      script,
      { stopWhen: isLoopFinished() },
      { settings, price: { input: 1000, output: 0 } },
    );
    await finish(agent, mode);
    expect([outcome(), model.requests.length]).toEqual(["over-budget", 3]);
  });

  test("a bound on time ends a tool that is still running", async () => {
    const settings = { budget: { maxHours: 0.2 / 3600 } };
    const { agent, outcome } = agentOn([call("a")], { tools: { work: anyTool(never) } }, { settings });
    await finish(agent, mode);
    expect(outcome()).toBe("over-budget");
  });

  test("a failing check is sent back, and the run is not finished until it passes", async () => {
    const { agent, model } = agentOn(() => DONE, {}, { until: "echo 2 tests fail; exit 1" });
    await finish(agent, mode);
    expect(sent(model.requests[1])).toContain("2 tests fail");
    expect(agent.report()).toMatchObject({ outcome: "gave-up", check: { passed: false } });

    const passing = agentOn([DONE], {}, { until: "true" }).agent;
    await finish(passing, mode);
    expect(passing.report()).toMatchObject({ outcome: "finished", check: { passed: true } });
  });
});

test("a chat's UI gets one message across a rescue, and the next turn builds on the session", async () => {
  const { agent, model } = agentOn([STALL, call("a"), { parts: ["Half"], cut: RESET }, DONE, "You're welcome."]);
  const said = (id, text) => ({ id, role: "user", parts: [{ type: "text", text }] });
  async function turn(uiMessages) {
    const stream = await createAgentUIStream({ agent, uiMessages });
    return (await Array.fromAsync(readUIMessageStream({ stream, terminateOnError: true }))).at(-1);
  }

  const reply = await turn([said("1", "Do the work.")]);
  expect(reply.parts.at(-1)).toMatchObject({ text: DONE, state: "done" });
  await turn([said("1", "Do the work."), { ...reply, id: "2" }, said("3", "Thanks.")]);
  expect(model.requests.at(-1).prompt.slice(0, -2)).toEqual(model.requests.at(-2).prompt);
  expect(agent.session.entries()).toEqual(agent.session.branch());
});

test("a stream that nobody reads any more gives way to the next call", async () => {
  const clock = manualClock();
  const script = (request, index) => (sent(request).includes("Stop now.") ? DONE : call(`c${index}`));
  const { agent, outcome } = agentOn(script, { stopWhen: isLoopFinished() }, { clock });
  const abandoned = await agent.stream({ prompt: "Go." });
  for await (const part of abandoned.stream) if (part.type === "tool-result") break;
  await new Promise((resolve) => setTimeout(resolve, 200));

  await expect(agent.generate({ prompt: "Stop now." })).rejects.toThrow(/one at a time/);
  await clock.advance(3000);
  expect([(await agent.generate({ prompt: "Stop now." })).text, outcome()]).toEqual([DONE, "finished"]);
});

test("a summary that the end of the run cancels is counted by an estimate", async () => {
  const model = scriptedModel((_request, index) => (model.sideRequests.length > 0 ? DONE : call(`c${index}`)), {
    side: never,
  });
  const tools = { work: anyTool(({ n }) => `${n} ${"lorem ipsum ".repeat(600)}`) };
  const { agent } = agentOn(model, { tools }, { window: 32_000 });
  const { result } = await finish(agent, "generate");
  await new Promise((resolve) => setImmediate(resolve));
  expect(agent.report().tokens.input - result.usage.inputTokens).toBeGreaterThan(10_000);
});
