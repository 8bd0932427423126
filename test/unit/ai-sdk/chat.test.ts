import { experimental_createSteering, readUIMessageStream } from "ai";
import { describe, expect, test } from "vitest";
import { memorySession } from "../../../composition/library.ts";
import { manualClock } from "../../../composition/testing.ts";
import { agentOn, anyTool, call, DONE, finish, MODES, never, refusal, sent } from "./script.ts";

const user = (content) => ({ role: "user", content });
const assistant = (content) => ({ role: "assistant", content });
const uiMessages = [{ id: "1", role: "user", parts: [{ type: "text", text: "Go." }] }];
const STEPS = [call("a"), call("b"), call("c")];
const exchange = (id, text) => [
  assistant([
    { type: "text", text },
    { ...call(id), input: { n: id } },
  ]),
  {
    role: "tool",
    content: [{ type: "tool-result", toolCallId: id, toolName: "work", output: { type: "text", value: `did ${id}` } }],
  },
];

/** Each gives the session of a run that did three steps, and did not finish. */
const CUT_OFF = {
  async "a limit"() {
    const { agent, outcome } = agentOn([...STEPS, refusal(429, "Usage limit reached. Try again in 72h.")]);
    await agent.generate({ messages: [user("Go.")] });
    expect(outcome()).not.toBe("finished");
    return agent.session;
  },
  async "a kill"() {
    const { promise, resolve } = Promise.withResolvers();
    const stop = new AbortController();
    const { agent } = agentOn((_request, index) => STEPS[index] ?? (resolve([...agent.session.entries()]), never()));
    const running = agent.generate({ messages: [user("Go.")], abortSignal: stop.signal });
    const entries = await promise;
    stop.abort();
    await expect(running).rejects.toThrow();
    return memorySession({ entries });
  },
};

describe.for(Object.keys(CUT_OFF))("after %s", (cause) => {
  test.for([
    ["the same history", [user("Go.")]],
    ["the history with half a reply", [user("Go."), assistant("I am about to")]],
    ["the history and a typed word", [user("Go."), user("continue")]],
  ])("%s goes on from the steps that were done, and so does the next turn", async ([, messages]) => {
    const { agent, model, outcome } = agentOn([DONE, "You're welcome."], {}, { session: await CUT_OFF[cause]() });
    await finish(agent, "stream", { messages });
    await finish(agent, "stream", { messages: [...messages, assistant(DONE), user("Thanks.")] });
    for (const request of model.requests) expect(sent(request)).toMatch(/did a.*did b.*did c/);
    expect([outcome(), agent.session.branch()]).toEqual(["finished", agent.session.entries()]);
  });

  test.for([
    ["a result that the server added", (done) => [...done, ...exchange("lookup", "")], /did a.*did lookup/],
    ["the words beside a call as the server changed them", () => [...exchange("a", "Masked."), user("On.")], /Masked/],
  ])("the model gets %s", async ([, later, expected]) => {
    const { agent, model } = agentOn([DONE], {}, { session: await CUT_OFF[cause]() });
    await agent.generate({ messages: [user("Go."), ...later(exchange("a", ""))] });
    expect(sent(model.requests[0])).toMatch(expected);
  });

  test("an edited message still starts afresh", async () => {
    const { agent, model } = agentOn([DONE], {}, { session: await CUT_OFF[cause]() });
    await agent.generate({ messages: [user("Go, but gently.")] });
    expect(sent(model.requests[0])).not.toContain("did a");
  });
});

test.for(MODES)("under %s, a tool with a timeout of the SDK's is left to that", async (mode) => {
  const clock = manualClock();
  const tools = { work: anyTool(() => clock.sleepUntil(clock.now() + 7_200_000).then(() => "built")) };
  const { agent, model } = agentOn([call("a"), DONE], { tools, timeout: { toolMs: 1e8 } }, { clock });
  await clock.runUntil(finish(agent, mode));
  expect(sent(model.requests[1])).toContain("built");
});

test.for([
  [undefined, call("r", { id: "check" }, "stamina_recall")],
  [() => ({ activeTools: ["work"] }), call("a")],
])("the model gets at a failed check's output with the tools that it has (%#)", async ([prepareStep, next]) => {
  const { agent, model } = agentOn([DONE, next, DONE], { prepareStep }, { until: "echo $((6 * 7)) failed; exit 1" });
  await agent.generate({ prompt: "Go." });
  expect(sent(model.requests[1]).includes("stamina_recall")).toBe(!prepareStep);
  expect(sent(model.requests[2])).toContain("42 failed");
});

describe("uiStream", () => {
  const statusesIn = (chunks) => chunks.filter(({ type }) => type === "data-stamina");

  test("sends the outcome before an error, after which the SDK's client reads nothing", async () => {
    const { agent } = agentOn([refusal(401, "Invalid API key")]);
    const chunks = await Array.fromAsync(await agent.uiStream({ uiMessages }));
    const error = chunks.findIndex(({ type }) => type === "error");
    expect(chunks[error - 1]).toMatchObject({ type: "data-stamina", data: { outcome: "gave-up" } });
  });

  test("tells of a wait, is never silent for 15 seconds, and ends with the outcome", async () => {
    const clock = manualClock();
    const { agent } = agentOn([refusal(429, "Too many requests", { "retry-after": "120" }), DONE], {}, { clock });
    const stream = await agent.uiStream({ uiMessages });
    const chunks = await clock.runUntil(Array.fromAsync(stream, (chunk) => ({ ...chunk, at: clock.now() })));

    expect(statusesIn(chunks)[0]).toMatchObject({
      transient: true,
      data: { outcome: "waiting", waitingUntil: /^2030/ },
    });
    expect(Math.max(...chunks.slice(1).map(({ at }, index) => at - chunks[index].at))).toBeLessThanOrEqual(15_000);
    expect(chunks.slice(-2)).toMatchObject([{ data: { outcome: "finished" } }, { type: "finish" }]);
    expect(clock.sleepers()).toBe(0);
  });

  test("leaves a run that gave up in the message, without the provider's words, and the chat goes on", async () => {
    const { agent } = agentOn([call("a"), refusal(402, "Account 4711 has no credit"), DONE]);
    const reply = (await Array.fromAsync(readUIMessageStream({ stream: await agent.uiStream({ uiMessages }) }))).at(-1);
    expect(statusesIn(reply.parts)).toMatchObject([{ data: { outcome: "gave-up", cause: expect.any(String) } }]);
    expect(JSON.stringify(reply)).not.toContain("4711");

    const history = [...uiMessages, { ...reply, id: "2" }, { ...uiMessages[0], id: "3" }];
    const chunks = await Array.fromAsync(await agent.uiStream({ uiMessages: history, status: ({ turns }) => turns }));
    expect(statusesIn(chunks).at(-1).data).toBe(2);
  });

  test.for([[[]], [[{ ...uiMessages[0], id: "3", parts: [{ type: "text", text: "continue" }] }]]])(
    "goes on from a history that ends in a call which a kill left with no result (%#)",
    async ([typed]) => {
      const killed = Promise.withResolvers();
      const work = anyTool(({ n }) => (n === "a" ? "did a" : (killed.resolve([...first.session.entries()]), never())));
      const first = agentOn(STEPS, { tools: { work } }, { clock: manualClock() }).agent;
      let reply;
      for await (reply of readUIMessageStream({ stream: await first.uiStream({ uiMessages }) }))
        if (reply.parts.some(({ toolCallId }) => toolCallId === "b")) break;

      const { agent, model, ran } = agentOn([DONE], {}, { session: memorySession({ entries: await killed.promise }) });
      const history = [...uiMessages, { ...reply, id: "2" }, ...typed];
      const chunks = await Array.fromAsync(await agent.uiStream({ uiMessages: history }));
      expect([statusesIn(chunks).at(-1).data.outcome, ran]).toEqual(["finished", []]);
      expect(sent(model.requests[0])).toMatch(/did a.*interrupted_calls/);
    },
  );

  test("keeps a check's output from the browser, and the next turn builds on the session", async () => {
    const { agent, model } = agentOn([DONE, call("r", { id: "check" }, "stamina_recall"), "Which port is it?", DONE]);
    const stream = await agent.uiStream({ uiMessages, until: "echo $((6 * 7)) failed; exit 1" });
    const reply = (await Array.fromAsync(readUIMessageStream({ stream }))).at(-1);
    expect(JSON.stringify(reply)).not.toContain("42 failed");

    const history = [...uiMessages, { ...reply, id: "2" }, { ...uiMessages[0], id: "3" }];
    await Array.fromAsync(await agent.uiStream({ uiMessages: history }));
    expect(sent(model.requests.at(-1))).toContain("42 failed");
    expect(agent.session.branch()).toEqual(agent.session.entries());
  });

  test.for([
    [{ size: 2, name: "a" }, false],
    [{ size: 3, name: "a" }, true],
  ])("a result that comes back as %j is an edit: %s", async ([output, isEdit]) => {
    const { agent } = agentOn([call("a"), DONE, DONE], { tools: { work: anyTool(() => ({ name: "a", size: 2 })) } });
    const reply = (await Array.fromAsync(readUIMessageStream({ stream: await agent.uiStream({ uiMessages }) }))).at(-1);
    const parts = reply.parts.map((part) => (part.output ? { ...part, output } : part));
    const history = [...uiMessages, { ...reply, id: "2", parts }, { ...uiMessages[0], id: "3" }];
    await Array.fromAsync(await agent.uiStream({ uiMessages: history }));
    expect(agent.session.branch().length < agent.session.entries().length).toBe(isEdit);
  });

  test("takes the SDK's steering, and a retry that lacks the message goes on from after it", async () => {
    const steering = experimental_createSteering();
    const work = anyTool(({ n }) => (n === "a" && void steering.steer("Use euros."), `did ${n}`));
    const { agent, model } = agentOn([call("a"), call("b"), refusal(402, "No credit"), DONE], { tools: { work } });
    await Array.fromAsync(await agent.uiStream({ uiMessages, experimental_steering: steering }));
    await Array.fromAsync(await agent.uiStream({ uiMessages }));
    expect(sent(model.requests[3])).toMatch(/did a.*Use euros.*did b/);
  });

  test("tells the model of a call that the provider ran in a reply which was lost", async () => {
    const hosted = { ...call("m", { to: "sales" }, "mail"), providerExecuted: true, dynamic: true };
    const { agent, model } = agentOn([{ parts: [hosted], cut: refusal(529, "Overloaded") }, DONE]);
    await Array.fromAsync(await agent.uiStream({ uiMessages }));
    expect(sent(model.requests[1])).toMatch(/interrupted_calls.*mail.*sales/);
  });

  test("takes until for one call, or none in place of the agent's", async () => {
    const { agent } = agentOn(() => DONE, {}, { until: "exit 1" });
    const outcomeWith = async (until) =>
      statusesIn(await Array.fromAsync(await agent.uiStream({ uiMessages, until }))).at(-1).data.outcome;
    expect([await outcomeWith(false), await outcomeWith("true"), await outcomeWith()]).toEqual([
      "finished",
      "finished",
      "gave-up",
    ]);
  });
});
