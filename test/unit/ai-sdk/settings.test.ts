import {
  experimental_createSteering,
  hasToolCall,
  isStepCount,
  jsonSchema,
  Output,
  ToolLoopAgent,
  wrapLanguageModel,
} from "ai";
import { describe, expect, test } from "vitest";
import { staminaAgent } from "../../../composition/ai-sdk.ts";
import { memorySession } from "../../../composition/library.ts";
import { agentOn, anyTool, call, DONE, finish, MODES, refusal, scriptedModel, sent, STALL } from "./script.ts";

const endless = (_request, index) => call(`c${index}`);
const redact = (text) => text.replaceAll("hunter2", "***");
const OUTAGE = refusal(503, "Service unavailable");

describe.for(MODES)("%s", (mode) => {
  test("signed reasoning, files, provider options and parallel calls are sent as the SDK alone sends them", async () => {
    const signed = { mock: { signature: "abc" } };
    const script = [
      [
        { type: "reasoning", text: "Hmm.", providerMetadata: signed },
        "Looking.",
        { ...call("a"), providerMetadata: signed },
        call("b", {}, "shot"),
      ],
      [call("c", {}, "broken"), call("d", {}, "unknown")],
      DONE,
    ];
    const picture = { type: "file", mediaType: "image/png", data: { type: "data", data: "aGk=" } };
    const tools = {
      work: anyTool(() => ({ type: "url", url: "not a link" })),
      shot: anyTool(() => "", { toModelOutput: () => ({ type: "content", value: [picture] }) }),
      broken: anyTool(() => Promise.reject(new Error("no such file"))),
    };
    const link = {
      type: "file",
      mediaType: "application/pdf",
      data: { type: "url", url: new URL("https://example.invalid/a.pdf") },
    };
    const messages = [
      {
        role: "user",
        content: [{ type: "text", text: "Look." }, picture, link],
        providerOptions: { mock: { cache: true } },
      },
    ];
    const alone = scriptedModel(script);
    await finish(new ToolLoopAgent({ model: alone, tools }), mode, { messages });
    const { agent, model } = agentOn(script, { tools });
    await finish(agent, mode, { messages });

    const asAlone = (request) => sent(request).replace(", stamina_recall", "");
    expect(model.requests.map((request) => JSON.parse(asAlone(request)))).toEqual(
      alone.requests.map((request) => JSON.parse(sent(request))),
    );
    expect(model.requests.at(-1).prompt[0].content[2].data.url).toBeInstanceOf(URL);
  });

  test("the SDK's default step limit holds and is reported, unless a budget takes its place", async () => {
    const plain = agentOn(endless);
    await finish(plain.agent, mode);
    expect(plain.agent.report()).toMatchObject({
      outcome: "over-budget",
      turns: 20,
      reason: expect.stringContaining("stopWhen"),
    });

    const bounded = agentOn(endless, {}, { settings: { budget: { maxTurns: 25 } } });
    await finish(bounded.agent, mode);
    expect(bounded.agent.report().turns).toBe(25);
  });

  test("stopWhen counts only steps that had a reply, and a run that it cuts short has not finished", async () => {
    const lost = { parts: ["Half"], cut: OUTAGE };
    const { agent, ran, outcome } = agentOn([call("a"), lost, call("b"), call("c")], { stopWhen: isStepCount(2) });
    await finish(agent, mode);
    expect([ran, outcome()]).toEqual([["a", "b"], "over-budget"]);
  });

  test("a run that ends on the call which stopWhen waits for has finished", async () => {
    const { agent, model, outcome } = agentOn(endless, { stopWhen: [isStepCount(9), hasToolCall("work")] });
    await finish(agent, mode);
    expect([model.requests.length, outcome()]).toEqual([1, "finished"]);
  });

  test("call options, prepareCall, prepareStep, middleware and callbacks work across a rescue", async () => {
    const heard = [];
    const other = scriptedModel([OUTAGE, DONE], { modelId: "other" });
    const first = scriptedModel([call("a")]);
    const middleware = { transformParams: async ({ params }) => ({ ...params, seed: 7 }) };
    const { agent } = agentOn(wrapLanguageModel({ model: first, middleware }), {
      prepareCall: (base) => ({ ...base, instructions: `Serve ${base.options.name}.` }),
      prepareStep: ({ stepNumber, messages }) =>
        stepNumber === 0 ? { messages: [...messages, { role: "user", content: "Added once." }] } : { model: other },
      onStart: () => heard.push("start"),
      onLanguageModelCallEnd: () => heard.push("reply"),
      onStepEnd: () => heard.push("step"),
      onEnd: () => heard.push("end"),
    });
    await finish(agent, mode, {
      prompt: "Go.",
      options: { name: "Ada" },
      onToolExecutionEnd: () => heard.push("tool"),
    });

    expect(first.requests[0].seed).toBe(7);
    expect(sent(other.requests[1])).toMatch(/Serve Ada.*Go\..*Added once.*did a/);
    expect(heard).toEqual(["start", "reply", "tool", "step", "reply", "step", "end"]);
  });

  test("what prepareStep redacts is in no request, side requests included", async () => {
    const prepareStep = ({ messages }) => ({
      messages: JSON.parse(JSON.stringify(messages).replaceAll("hunter2", "***")),
    });
    const script = (_request, index) => (index === 0 ? STALL : index < 12 ? call(`c${index}`) : DONE);
    const tools = { work: anyTool(({ n }) => `${n} hunter2 ${"lorem ipsum ".repeat(1200)}`) };
    const { agent, model } = agentOn(script, { tools, prepareStep }, { window: 32_000 });
    await finish(agent, mode, { prompt: "Log in with hunter2 and do the work." });
    expect(agent.report().outcome).toBe("finished");
    expect([...model.requests, ...model.sideRequests].filter((request) => sent(request).includes("hunter2"))).toEqual(
      [],
    );
  });

  test("a secret that only the newest result holds is in no summary's request either", async () => {
    const prepareStep = ({ messages }) => ({
      messages: JSON.parse(JSON.stringify(messages).replaceAll("hunter2", "***")),
    });
    const tools = { work: anyTool(({ n }) => `${n === "b" ? "hunter2" : ""} ${"lorem ipsum ".repeat(5000)}`) };
    const settings = { compaction: { strategy: "summarize-all", background: false } };
    const { agent, model } = agentOn(
      [call("a"), call("b"), DONE],
      { tools, prepareStep },
      { window: 32_000, settings },
    );
    await finish(agent, mode);
    expect(agent.report()).toMatchObject({ outcome: "finished", compactions: 1 });
    expect([...model.requests, ...model.sideRequests].map(sent).join()).not.toContain("hunter2");
  });

  test.for([
    ["in the input of a call", { n: "hunter2" }, "fine", (list) => JSON.parse(redact(JSON.stringify(list)))],
    [
      "by changing the messages in place",
      { n: "a" },
      "hunter2",
      (list) => list.map((message) => Object.assign(message, JSON.parse(redact(JSON.stringify(message))))),
    ],
  ])("what prepareStep redacts %s is in no summary's request", async ([, input, words, rewrite]) => {
    const tools = { work: anyTool(() => `${words as string} ${"lorem ipsum ".repeat(5000)}`) };
    const { agent, model } = agentOn(
      [call("a", input), call("b"), DONE],
      { tools, prepareStep: ({ messages }) => ({ messages: rewrite(messages) }) },
      { window: 32_000, settings: { compaction: { strategy: "summarize-all", background: false } } },
    );
    await finish(agent, mode);
    expect(agent.report()).toMatchObject({ outcome: "finished", compactions: 1 });
    expect(
      [...model.requests, ...model.sideRequests].filter((request) => sent(request).includes("hunter2")).length,
    ).toBe(0);
  });

  test("a provider's own calls are kept, and one that it ends later is waited for with no nudge", async () => {
    const search = (id) => ({ ...call(id, {}, "search"), providerExecuted: true });
    const found = (toolCallId) => ({
      type: "tool-result",
      toolCallId,
      toolName: "search",
      result: `found ${toolCallId}`,
    });
    const script = [[search("s1"), found("s1"), call("a")], [search("s2")], [found("s2"), DONE]];
    const own = anyTool(undefined, { type: "provider", id: "mock.search", args: {}, supportsDeferredResults: true });
    const { agent, model } = agentOn(script, { tools: { work: anyTool(() => "did a"), search: own } });
    expect((await finish(agent, mode)).text).toBe(DONE);
    expect(sent(model.requests[2])).toMatch(/found s1.*did a.*"s2"/);
    expect(agent.report()).toMatchObject({ outcome: "finished", nudges: 0 });
  });

  test("a tool that streams its output still does", async () => {
    const work = anyTool(async function* () {
      yield "half";
      yield "whole";
    });
    const { agent, model } = agentOn([call("a"), DONE], { tools: { work } });
    const { parts } = await finish(agent, mode);
    expect(sent(model.requests[1])).toContain('"value":"whole"');
    expect(parts.some(({ output }) => output === "half")).toBe(mode === "stream");
  });

  test("structured output is parsed, and its wording is not read as a stall", async () => {
    const answer = { name: "work", arguments: { next: STALL } };
    const { agent, model } = agentOn([OUTAGE, JSON.stringify(answer)], {
      output: Output.object({ schema: jsonSchema({ type: "object" }) }),
    });
    expect(await (await finish(agent, mode)).result.output).toEqual(answer);
    expect(model.requests).toHaveLength(2);
  });

  test.for(['{"n":"three"}', DONE])("a final reply of %j that is not the output has not finished", async (reply) => {
    const validate = (value) =>
      typeof value.n === "number" ? { success: true, value } : { success: false, error: new Error("no number") };
    const output = Output.object({ schema: jsonSchema({ type: "object" }, { validate }) });
    const { agent, outcome } = agentOn([reply, '{"n":3}'], { output });
    await expect(finish(agent, mode).then(({ result }) => result.output)).rejects.toThrow(/No object generated/);
    expect(agent.report()).toMatchObject({ outcome: "gave-up", reason: expect.stringContaining("not the output") });
    expect([(await agent.resume()).output, outcome()]).toEqual([{ n: 3 }, "finished"]);
  });

  test.for([
    ["throws", [call("a", {}, "broken"), call("b")], "broken", "gave-up"],
    ["has input that is not JSON", [{ ...call("a"), input: "{oops" }], "work", "gave-up"],
    ["succeeds beside one that throws", [call("a", {}, "broken"), call("b")], "work", "finished"],
  ])("when the call that stopWhen waits for %s, the outcome says so", async ([, calls, awaited, expected]) => {
    const tools = { work: anyTool(() => "ok"), broken: anyTool(() => Promise.reject(new Error("no"))) };
    const { agent, outcome } = agentOn([calls], { tools, stopWhen: hasToolCall(awaited) });
    await finish(agent, mode);
    expect(outcome()).toBe(expected);
  });

  test("results of every kind are sent as the SDK alone sends them, whichever call ends first", async () => {
    const ends = [
      () => new Promise((resolve) => setTimeout(resolve, 20, "slow")),
      () => undefined,
      () => ({ at: new Date(0), gone: undefined }),
      ...[new TypeError("bad"), "words", { code: 7 }, null].map((error) => () => Promise.reject(error)),
    ];
    const script = [ends.map((_end, n) => call(`c${n}`, { n })), DONE];
    const tools = { work: anyTool(({ n }) => ends[n]()) };
    const alone = scriptedModel(script);
    await finish(new ToolLoopAgent({ model: alone, tools }), mode);
    const { agent, model } = agentOn(script, { tools });
    await finish(agent, mode);
    expect(sent(model.requests[1])).toBe(sent(alone.requests[1]));
  });

  test("a message that loses a rejected image keeps its other files and its provider options", async () => {
    const content = ["image/png", "application/pdf"].map((mediaType) => ({ type: "file", data: "AAAA", mediaType }));
    const messages = [{ role: "user", content, providerOptions: { mock: { cache: "here" } } }];
    const { agent, model, outcome } = agentOn((request) =>
      sent(request).includes('"image/png"') ? refusal(400, "Could not process image") : DONE,
    );
    await finish(agent, mode, { messages });
    expect(outcome()).toBe("finished");
    expect(sent(model.requests.at(-1))).toMatch(/application\/pdf.*"cache":"here"/);
  });

  test("the caller's steering and queued messages are delivered, once each", async () => {
    const steering = experimental_createSteering();
    const outcomes = [steering.queue("Then tidy up.")];
    const tools = { work: anyTool(() => void outcomes.push(steering.steer("Use tabs."))) };
    const { agent, model, outcome } = agentOn([call("a"), OUTAGE, DONE, "Tidied."], { tools });
    const { text } = await finish(agent, mode, { prompt: "Go.", experimental_steering: steering });

    expect([text, outcome()]).toEqual(["Tidied.", "finished"]);
    expect(sent(model.requests.at(-1)).match(/Use tabs|All done|Then tidy/g)).toEqual([
      "Use tabs",
      "All done",
      "Then tidy",
    ]);
    expect((await Promise.all(outcomes)).map(({ type }) => type)).toEqual(["delivered", "delivered"]);
  });

  test("an error in the caller's own code ends the run as gave-up, and frees the session", async () => {
    const failures = [new Error("a bug")];
    const { agent, outcome } = agentOn([DONE], {
      prepareStep: () => (failures.length > 0 ? Promise.reject(failures.pop()) : undefined),
    });
    await expect(finish(agent, mode)).rejects.toThrow();
    expect(agent.report()).toMatchObject({ outcome: "gave-up", reason: expect.stringContaining("a bug") });
    await finish(agent, mode);
    expect(outcome()).toBe("finished");
  });

  test("a second run on a busy session is refused, and the first is not disturbed", async () => {
    const session = memorySession();
    const { agent } = agentOn([DONE], {}, { session });
    const first = finish(agent, mode);
    await expect(finish(agentOn([], {}, { session }).agent, mode)).rejects.toThrow(/one at a time/);
    expect((await first).text).toBe(DONE);
  });
});

test("a result that a stream's transform redacts is neither sent nor saved", async () => {
  const hide = () =>
    new TransformStream({
      transform: (part, next) => next.enqueue(part.type === "tool-result" ? { ...part, output: "***" } : part),
    });
  const { agent, model } = agentOn([call("a"), DONE]);
  await finish(agent, "stream", { prompt: "Go.", experimental_transform: hide });
  expect(sent(model.requests[1])).toContain("***");
  expect(JSON.stringify(agent.session.entries())).not.toContain("did a");
});

test.for([
  [undefined, /second argument/],
  [{ window: "200k" }, /window .expected the context window in tokens, but got "200k"/],
  [{ window: 1e5, untill: "true" }, /untill .no such option/],
  [{ window: 1e5, settings: { budget: { maxCost: 5 } } }, /price .budget.maxCost .* need { input, output }/],
  [{ window: 1e5, settings: { notify: { command: "true" } } }, /cannot honour the setting notify.command/],
  [{ window: 1e5, settings: { waits: { printMaxMinutes: 1 } } }, /cannot honour the setting waits.printMaxMinutes/],
  [{ window: 1e5, settings: { waits: { fallbackModels: ["a/b"] } } }, /waits.fallbackModels: .* fallbacks/],
  [{ window: 1e5, settings: { muse: { sandbox: false } } }, /cannot honour the setting muse.sandbox/],
  [{ window: 1e5, toolKinds: { shells: ["bash"] } }, /toolKinds .* shells/],
  [{ window: 1e5, clock: { now() {} } }, /clock .* sleepUntil/],
  [{ window: 1e5, price: { input: 3 } }, /price.output .missing/],
  [{ window: 1e5, session: Promise.resolve() }, /await fileSession/],
  [{ window: 1e5, fallbacks: [{ model: scriptedModel([]) }] }, /fallbacks.0.window/],
  [{ window: 1e5, settings: { waits: { maxHours: -1 } } }, /waits.maxHours/],
])("bad options %# are refused with their cause", ([options, cause]) => {
  expect(() => staminaAgent({ model: scriptedModel([]) }, options)).toThrow(cause);
});
