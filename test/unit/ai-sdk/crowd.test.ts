import { createHook } from "node:async_hooks";
import { getEventListeners, setMaxListeners } from "node:events";
import { expect, test } from "vitest";
import { agentOn, call, finish, MODES, refusal, sent, STALL } from "./script.ts";

test("200 sessions at once finish with no cross-talk, and leave no timer or listener", async () => {
  const shared = new AbortController();
  setMaxListeners(0, shared.signal);
  const processListeners = () => process.eventNames().map((name) => [name, process.listenerCount(name)]);
  const listenersBefore = processListeners();
  const timers = [];
  const hook = createHook({ init: (_id, type, _trigger, timer) => type === "Timeout" && timers.push(timer) }).enable();

  const sessions = Array.from({ length: 200 }, (_, index) => {
    const name = `session-${index}-`;
    const script = [
      call(`${name}a`),
      STALL,
      refusal(503, `${name} is unavailable`),
      call(`${name}b`),
      `All done, ${name}.`,
    ];
    return { name, ...agentOn(script, {}, { settings: { budget: { maxHours: 1 } } }) };
  });
  const results = await Promise.all(
    sessions.map(({ agent, name }, index) =>
      finish(agent, MODES[index % 2], { prompt: `Work for ${name}.`, abortSignal: shared.signal }),
    ),
  );
  hook.disable();

  for (const [index, { name, agent, model, ran, notices }] of sessions.entries()) {
    expect([results[index].text, ran]).toEqual([`All done, ${name}.`, [`${name}a`, `${name}b`]]);
    expect(agent.report()).toMatchObject({ outcome: "finished", turns: 4, nudges: 1, waits: 1 });
    const everything =
      [...model.requests, ...model.sideRequests].map(sent) + JSON.stringify([notices, agent.session.entries()]);
    expect(new Set(everything.match(/session-\d+-/g))).toEqual(new Set([name]));
  }
  expect(timers.length).toBeGreaterThan(200);
  expect(timers.filter((timer) => !timer._destroyed && timer.hasRef())).toEqual([]);
  expect(getEventListeners(shared.signal, "abort")).toEqual([]);
  expect(processListeners()).toEqual(listenersBefore);
});
