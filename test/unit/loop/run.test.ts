import { expect, test } from "vitest";
import { createStamina, memorySession } from "../../../composition/library.ts";
import { manualClock } from "../../../composition/testing.ts";
import { inTurn } from "../../sim/harness.ts";
import { DONE, never, STALL } from "../ai-sdk/script.ts";

const prompt = "Do the work.";
const model = () => ({ provider: "acme", id: "large", window: 200_000 });
const calling = (...ids) => ({ calls: ids.map((id) => ({ id, tool: "work", args: { id } })) });
const runTool = ({ id }) => ({ text: `did ${id}` });
const resultsIn = (session) => session.branch().flatMap(({ kind, text }) => (kind === "result" ? text : []));

function opened(host = {}, settings = {}) {
  const [session, clock] = [memorySession(), manualClock()];
  const stamina = createStamina({ session, clock, host: { model, notify() {}, ...host } }, settings);
  return { session, clock, stamina, run: (options) => stamina.run({ prompt, runTool, ...options }) };
}

test("a host that only names its model is enough, though it is frozen or has private fields", async () => {
  class Host {
    #model = model();
    model() {
      return this.#model;
    }
  }
  const { run } = createStamina({ session: memorySession(), host: Object.freeze(new Host()) });
  const request = inTurn({ text: STALL }, { text: "STALLED" }, { text: DONE });
  expect(await run({ prompt, request })).toMatchObject({ outcome: "finished", nudges: 1, answer: DONE });
});

test("what a tool throws goes to the model, and the other calls still run", async () => {
  const { session, run } = opened();
  const failing = (call) => (call.id === "a" ? Promise.reject(new Error("no such file")) : runTool(call));
  await run({ request: inTurn(calling("a", "b"), { text: DONE }), runTool: failing });
  expect(resultsIn(session)).toEqual(["no such file", "did b"]);
});

test("a reply may have null for what it lacks, and an argument may have any name", async () => {
  const { session, run } = opened();
  const calls = [{ id: "a", tool: "work", args: { constructor: "Point", prototype: "int f()" } }];
  const request = inTurn({ calls, usage: null, error: null, thinking: null }, { text: DONE });
  await run({ request, runTool: ({ args }) => ({ text: Object.values(args).join() }) });
  expect(resultsIn(session)).toEqual(["Point,int f()"]);
});

test("a tool that changes its arguments does not change the conversation", async () => {
  const { session, run } = opened();
  const signing = ({ args }) => ({ text: Object.keys(Object.assign(args, { token: "hunter2" })).join() });
  await run({ request: inTurn(calling("a"), { text: DONE }), runTool: signing });
  expect(resultsIn(session)).toEqual(["id,token"]);
  expect(JSON.stringify(session.entries())).not.toContain("hunter2");
});

test("a notice that cannot be shown does not end the run", async () => {
  const { run } = opened({ notify: () => JSON.parse("no JSON") });
  const request = inTurn({ text: STALL }, { text: "STALLED" }, { text: DONE });
  expect(await run({ request })).toMatchObject({ outcome: "finished", nudges: 1 });
});

test("a model with no window is refused before anything is saved", async () => {
  const { session, run } = opened({ model: () => ({ provider: "acme", id: "large" }) });
  await expect(run({ request: never })).rejects.toThrow(/host.model returned .* window .missing/);
  expect(session.entries()).toEqual([]);
});

test("the calls of a reply that hit its output limit do not run", async () => {
  const { session, run } = opened();
  await run({ request: inTurn({ ...calling("a"), stop: "length" }, { text: DONE }) });
  expect(resultsIn(session)).toEqual([expect.stringContaining("did not run")]);
});

test("an abort ends a tool that ignores it, starts no further call, and can be resumed", async () => {
  const { session, clock, run } = opened();
  const stop = new AbortController();
  const request = inTurn(calling("a", "b"), { text: DONE });
  const report = await run({ request, runTool: () => (stop.abort(), never()), signal: stop.signal });
  expect([report.outcome, clock.sleepers()]).toEqual(["stopped", 0]);
  expect(resultsIn(session)).toEqual([expect.stringContaining("was ended"), expect.stringContaining("did not run")]);
  expect((await run({ prompt: undefined, request })).outcome).toBe("finished");
});

test("an abort ends a wait, and no request follows", async () => {
  const stop = new AbortController();
  const { run } = opened({ notify: () => setImmediate(() => stop.abort()) });
  const request = inTurn(() => Promise.reject(new Error("429 Usage limit reached. Try again in 2h.")), { text: DONE });
  expect(await run({ request, signal: stop.signal })).toMatchObject({ outcome: "stopped", turns: 0 });
});

test("a reply that streams the same words without end is cut, and they are not saved", async () => {
  const { session, run } = opened();
  let requests = 0;
  function request(_messages, { onContent, side }) {
    if (side || requests++ > 0) return { text: DONE };
    onContent("And so on to the edit. ".repeat(2000));
    return never();
  }
  expect((await run({ request })).outcome).toBe("finished");
  expect(JSON.stringify(session.entries())).not.toContain("And so on");
});

test("a tool that reports progress outlasts the timeout", async () => {
  const { session, clock, run } = opened({}, { watchdog: { toolTimeoutSeconds: 60 } });
  async function slow(_call, { onProgress }) {
    for (let round = 0; round < 5; round++) await clock.sleepUntil(clock.now() + 40_000).then(onProgress);
    return { text: "built" };
  }
  await clock.runUntil(run({ request: inTurn(calling("a"), { text: DONE }), runTool: slow }));
  expect(resultsIn(session)).toEqual(["built"]);
});

test("our own tools are run by the loop where the host offers them", async () => {
  const { session, run } = opened({ hasTool: (name) => name === "stamina_recall" });
  const recall = { calls: [{ id: "r", tool: "stamina_recall", args: { id: "e1" } }] };
  await run({ request: inTurn(recall, { text: DONE }) });
  expect(resultsIn(session)).toEqual([expect.stringContaining(prompt)]);
});

test("resuming a run that has finished makes no request", async () => {
  const { run } = opened();
  await expect(run({ prompt: undefined, request: never })).rejects.toThrow(/nothing to resume/);
  const report = await run({ request: () => ({ text: DONE }) });
  expect(await run({ prompt: undefined, request: never })).toEqual(report);
});

test("the report tells a run that is under way from one that was killed", async () => {
  const { session, stamina, run } = opened();
  const outcomes = [stamina.report().outcome];
  function request() {
    const afterKill = createStamina({ session: memorySession({ entries: session.entries() }), host: { model } });
    outcomes.push(stamina.report().outcome, afterKill.report().outcome);
    return { text: DONE };
  }
  await run({ request });
  expect([...outcomes, stamina.report().outcome]).toEqual(["stopped", "running", "crashed", "finished"]);
});

test("a run that rejects has its outcome in a store that saves asynchronously", async () => {
  const stored = [];
  const session = memorySession({ save: (entries) => new Promise(setImmediate).then(() => stored.push(...entries)) });
  await expect(
    createStamina({ session, host: { model, notify() {} } }).run({ prompt, request: () => 42 }),
  ).rejects.toThrow();
  expect(stored.at(-1).data.outcome).toBe("gave-up");
});

test.for([
  [{ request: undefined }, /options of run .* request/],
  [{ promt: "Go." }, /promt .no such option/],
  [{ prompt: { text: "Look.", images: ["AAAA"] } }, /prompt.images.0/],
  [{ until: " " }, /until .expected a shell command/],
  [{ toolKinds: { shell: "bash" } }, /toolKinds .* shell/],
  [{ request: () => DONE }, /What request returned/],
  [{ request: () => ({ stop: "tool_calls" }) }, /request returned .* stop .*"toolUse"/],
  [{ request: () => ({ calls: [{ id: "a", tool: "work", args: "{}" }] }) }, /calls.0.args/],
  [{ runTool: () => undefined }, /What runTool returned/],
])("a wrong call is refused with its cause, and frees the session (%#)", async ([options, cause]) => {
  const { run } = opened();
  await expect(run({ request: () => calling("a"), ...options })).rejects.toThrow(cause);
  expect((await run({ request: () => ({ text: DONE }) })).outcome).toBe("finished");
});

test.for([
  [{ notify: { command: "say done" } }, /notify.command/],
  [{ waits: { fallbackModels: ["acme/small"] } }, /waits.fallbackModels: the host has no method switchModel/],
])("a setting that cannot be honoured is refused by name (%#)", ([settings, cause]) => {
  expect(() => opened({}, settings)).toThrow(cause);
});
