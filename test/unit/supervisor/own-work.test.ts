import { describe, expect, test } from "vitest";
import { genericProfile } from "../../../adapters/system/profile.ts";
import { followJournal } from "../../../core/journal/reader.ts";
import { resolveSettings } from "../../../core/settings/layers.ts";
import { holdForOwnWork } from "../../../core/supervisor/hold.ts";
import { HOUR, MINUTE, say, started, textOf, using } from "../../sim/harness.ts";
import { ends, notifies, record, spawn, step } from "../recovery/builders.ts";

const DONE = say("All done.");
const LIMIT = { error: "429 Usage limit reached. Resets in 2h.", result: undefined };
const unattended = (options = {}) => started({ audience: "supervised", ...options });
const costing = (cost) => ({ input: 0, output: 0, cacheRead: 0, cacheWrite: 0, cost });
const SERVER = step(
  { id: "p", tool: "process", args: { action: "start", name: "dev", command: "npm run dev" } },
  "Started",
  {
    action: "start",
    success: true,
    process: { id: "proc_1", name: "dev", pid: 7, status: "running" },
  },
);

describe("a final answer", () => {
  test.for([
    ["supervised", DONE, "waiting"],
    ["supervised", say("Which database should I target?"), "asking"],
    ["interactive", DONE, "finished"],
  ])("for the audience %s, with an agent at work: %j is %s", async ([audience, reply, outcome]) => {
    expect((await started({ audience }).stop([...spawn("a"), reply])).outcome).toBe(outcome);
  });

  test("is not checked until the agent's result has been read", async () => {
    const harness = unattended({ command: () => ({}) });
    harness.keeper.setCheck("npm test");
    await harness.stop([...spawn("a"), DONE]);
    expect(harness.processes.commands.filter(({ program }) => program === "sh")).toEqual([]);
    expect(await harness.stop([ends("a"), notifies("a"), DONE])).toMatchObject({
      outcome: "finished",
      check: { passed: true },
    });
  });

  test("is not held by a server", async () => {
    const harness = unattended();
    expect((await harness.stop([...SERVER, DONE])).outcome).toBe("finished");
    expect(await harness.recovery.openWork()).toHaveLength(1);
  });
});

describe("a subagent's limit", () => {
  const limited = [...spawn("a"), ends("a", "error", LIMIT), notifies("a", "error"), say("The agent hit a limit.")];

  test("is waited out in the parent, which is then told to go on", async () => {
    const harness = unattended();
    const since = harness.clock.now();
    expect((await harness.stop(limited)).action).toBe("wait");
    expect((await harness.run(() => DONE)).outcome).toBe("finished");
    expect(harness.requests[0].at - since).toBeGreaterThanOrEqual(2 * HOUR);
    expect(textOf(harness.requests[0].messages)).toContain("A limit stopped these agents");
  });

  test("is waited out three times with no progress, and then given up on", async () => {
    const harness = unattended();
    const actions = [];
    for (let round = 0; round < 4; round++) {
      actions.push((await harness.stop(limited)).action);
      await harness.clock.runUntil(harness.keeper.beforeTurn());
    }
    expect(actions).toEqual(["wait", "wait", "wait", "give-up"]);
  });

  test("past the longest wait is given up on", async () => {
    expect((await unattended({ settings: { waits: { maxHours: 1 } } }).stop(limited)).outcome).toBe("gave-up");
  });

  test("is not waited for when the check passes", async () => {
    const harness = unattended({ command: () => ({}) });
    harness.keeper.setCheck("npm test");
    expect((await harness.stop(limited)).outcome).toBe("finished");
  });
});

describe("a hold", () => {
  async function holding(given = {}) {
    const harness = unattended({ settings: given });
    await harness.stop([...spawn("a"), DONE]);
    const settings = () => resolveSettings(given);
    const journal = followJournal({ session: harness.session, profile: genericProfile, settings });
    const woken = [];
    const state = { isOver: false, pending: undefined };
    const ports = {
      ...harness,
      journal,
      settings,
      pendingWork: async () => state.pending ?? harness.recovery.pendingWork(),
      isIdle: () => true,
      wake: (note) => woken.push(note.text),
    };
    const held = holdForOwnWork(ports, new AbortController().signal).then(() => (state.isOver = true));
    return { ...harness, woken, state, held, outcome: () => journal().ending.outcome };
  }

  test("lasts until the model has answered the agent's result", async () => {
    const { clock, state, stop, woken } = await holding();
    await clock.advance(MINUTE);
    expect(state.isOver).toBe(false);
    await stop([ends("a"), notifies("a"), DONE]);
    await clock.advance(1000);
    expect([state.isOver, woken]).toEqual([true, []]);
  });

  test("ends when the agent's notice is lost", async () => {
    const { clock, session, held, outcome } = await holding();
    session.append(ends("a"));
    await clock.runUntil(held);
    expect(outcome()).toBe("finished");
  });

  test("does not let a run stand as finished while its agent works", async () => {
    const { clock, session, state, outcome } = await holding();
    session.append(record("stamina:decision", { policy: "p", action: "done", reason: "", outcome: "finished" }));
    await clock.advance(1000);
    expect([state.isOver, outcome()]).toEqual([false, "waiting"]);
  });

  test("ends at the deadline", async () => {
    const { clock, held, outcome } = await holding({ budget: { maxHours: 0.01 } });
    await clock.runUntil(held);
    expect(outcome()).toBe("over-budget");
  });

  test("asks the model once about work that does not end, and then gives up", async () => {
    const { clock, held, outcome, woken, state } = await holding({ waits: { maxHours: 0.25 } });
    state.pending = ["job dev is still running"];
    await clock.runUntil(held);
    expect([outcome(), woken]).toEqual(["gave-up", [expect.stringContaining("job dev")]]);
  });
});

test("what subagents have booked is not counted again when an agent's tool states it", () => {
  const harness = started();
  const stating = (tool, cost) =>
    using([tool, {}]).map((entry) => (entry.kind === "result" ? { ...entry, usage: costing(cost) } : entry));
  const costs = [
    [record("stamina:spent", costing(3))],
    stating("Agent", 2),
    stating("web_search", 10),
    stating("Agent", 5),
  ].map((entries) => (harness.session.append(...entries), harness.keeper.report().cost));
  expect(costs).toEqual([3, 3, 13, 17]);
});
