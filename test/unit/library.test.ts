import { expect, test } from "vitest";
import { contextOf, createStamina, memorySession } from "../../composition/library.ts";
import { scriptedHost } from "../../composition/testing.ts";

const TASK = { kind: "user", text: "Make the tests pass." };
const CALL = { kind: "reply", text: "", stop: "toolUse", calls: [{ id: "a", tool: "deploy", args: {} }] };

function keeperAfter(...drafts) {
  const session = memorySession();
  session.append(TASK, ...drafts);
  return { session, keeper: createStamina({ session, host: scriptedHost() }).keeper };
}

test.for([
  [undefined, /needs a session/],
  [{ session: memorySession() }, /needs a host, with the methods model/],
  [{ session: memorySession(), host: { notify() {} } }, /host .* has no method model/],
  [{ session: Promise.resolve(), host: scriptedHost() }, /session .* is a promise/],
  [{ session: memorySession(), host: scriptedHost(), clock: { now() {} } }, /clock .* has no method sleepUntil/],
  [{ session: memorySession(), host: scriptedHost(), clok: {} }, /no port "clok"/],
])("a missing port or method is named at once (%#)", ([ports, cause]) => {
  expect(() => createStamina(ports)).toThrow(cause);
});

test("a call with no result is asking, and the context gives it one", async () => {
  const { session, keeper } = keeperAfter(CALL);
  expect(await keeper.stopped()).toMatchObject({ outcome: "asking" });
  expect(contextOf(session.branch()).at(-1)).toMatchObject({ kind: "result", callId: "a", isError: true });
});

test("a request that left no reply is not done", async () => {
  const { keeper } = keeperAfter(CALL, { kind: "result", callId: "a", tool: "deploy", text: "ok", isError: false });
  await keeper.beforeTurn();
  expect((await keeper.stopped()).outcome).not.toBe("finished");
});

test("a reset in a Headers object sets the wait", async () => {
  const { keeper } = keeperAfter({ kind: "reply", text: "", calls: [], stop: "error", error: "Too many requests" });
  keeper.observe({ type: "response", status: 429, headers: new Headers({ "Retry-After": "3600" }) });
  expect((await keeper.stopped()).waitUntil - Date.now()).toBeGreaterThan(3_590_000);
});
