// The user stops an answer and writes again, while the database is still saving the outcome.
import { expect, test } from "vitest";
import { memorySession } from "../../../composition/library.ts";
import { agentOn, call, DONE, finish, never, sent } from "./script.ts";

/** A table with a primary key. The save of a `stopped` outcome takes until `land` is called. */
function database({ isShared = false } = {}) {
  const rows = [];
  const { promise: landed, resolve: land } = Promise.withResolvers();
  let isLocked = false;
  function open() {
    let seen = rows.length;
    async function save(entries) {
      await (entries.some(({ data }) => data?.outcome === "stopped") && landed);
      if (entries.some(({ id }) => rows.some((row) => row.id === id))) throw new Error("duplicate key");
      seen = rows.push(...entries);
    }
    const shared = {
      lock: () => (isLocked ? undefined : ((isLocked = true), () => (isLocked = false))),
      isLocked: () => isLocked,
      readNew: () => rows.slice(seen, (seen = rows.length)),
    };
    // With no id, a session knows as little of the one before it as another process would.
    return memorySession({ entries: rows, save, ...(isShared && { id: "chat", shared }) });
  }
  return { open, land, isLocked: () => isLocked };
}

async function stopAfterOneStep(session) {
  const stop = new AbortController();
  const { agent } = agentOn((_request, index) => (index === 0 ? call("a") : (stop.abort(), never())), {}, { session });
  const { stream } = await agent.stream({ prompt: "Go.", abortSignal: stop.signal });
  void Array.fromAsync(stream).catch(() => {});
  await expect.poll(() => stop.signal.aborted).toBe(true);
}

const reportOn = (session) => agentOn([], {}, { session }).agent.report();

test.for(["before", "after"])("the next message is answered, if the outcome lands %s that answer", async (when) => {
  const db = database();
  const first = db.open();
  await stopAfterOneStep(first);
  const { agent, model } = agentOn([DONE], {}, { session: db.open() });
  if (when === "before") {
    db.land();
    await first.saved();
    expect(reportOn(db.open()).outcome).toBe("stopped");
  }
  await finish(agent, "stream", { prompt: "Next." });
  db.land();
  await first.saved();
  expect(sent(model.requests[0])).toMatch(/did a.*Next/);
  expect(reportOn(db.open())).toMatchObject({ outcome: "finished", answer: DONE });
  await agentOn(["Welcome."], {}, { session: db.open() }).agent.generate({ prompt: "Thanks." });
  expect(reportOn(db.open()).answer).toBe("Welcome.");
});

test("a shared lock is kept until the outcome is saved, and the next message waits for it", async () => {
  const db = database({ isShared: true });
  await stopAfterOneStep(db.open());
  expect(db.isLocked()).toBe(true);
  const next = finish(agentOn([DONE], {}, { session: db.open() }).agent, "stream", { prompt: "Next." });
  db.land();
  expect([(await next).text, db.isLocked()]).toEqual([DONE, false]);
  const session = db.open();
  expect(session.branch()).toEqual(session.entries());
});
