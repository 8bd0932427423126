// The user's will, on real Pi: Esc, and what they have queued for afterwards.
import { describe, expect, test } from "vitest";
import { NO_RETRIES, say, shown } from "../fixtures/extensions/index.ts";
import {
  at,
  firstOf,
  type Lab,
  openLab,
  type Reply,
  type Scenario,
  SERVER_ERROR,
  STALL,
  stepCall,
  usageLimit,
} from "../lab/index.ts";

const LATER = "Now publish the result.";
const SLOW_RETRY = { retry: { baseDelayMs: 60_000 } };
const outcomes = (lab: Lab) => lab.entries("stamina:decision").flatMap(({ data }) => data.outcome ?? []);
const publishedAfter = (lab: Lab) => lab.requests("agent").findIndex(({ messages }) => messages.at(-1)!.text === LATER);

/** The user queues a follow-up during step 2, after which the model meets `faults`. */
async function withFollowUp(t, faults: Reply[], scenario: Scenario = {}) {
  const lab = await openLab(t, {
    mode: "rpc",
    piSettings: NO_RETRIES,
    async agent(seen, running) {
      if (seen.last === LATER) return { text: "Published." };
      if (seen.step === 1) await running.rpc({ type: "follow_up", message: LATER });
      return seen.step === 1 ? { calls: [stepCall(2, 200)] } : seen.step === 2 && faults.shift();
    },
    ...scenario,
  });
  return lab.start();
}

describe.concurrent("a queued follow-up", () => {
  test("waits through a stall, a limit and a rejection until the task is finished", async (t) => {
    const lab = await withFollowUp(t, [
      STALL,
      { text: 'Error: API request failed (429): {"error":{"code":429,"message":"Slow down"}}' },
      usageLimit(0),
      { status: 400, error: "Something is off." },
    ]);
    await lab.expectClean();
    expect([lab.stepsRun(), publishedAfter(lab)]).toEqual([[1, 2, 3, 4], lab.requests("agent").length - 1]);
  });

  test.for([
    ["a question", { text: "This drops the table. Shall I go ahead?" }, "asking"],
    ["giving up", { status: 402, error: "Insufficient Balance" }, "gave-up"],
  ])("is held back by %s, and sent once the task is finished", async ([, fault, outcome], t) => {
    const lab = await withFollowUp(t, [fault]);
    await lab.settle();
    expect([outcomes(lab), publishedAfter(lab)]).toEqual([[outcome], -1]);
    expect(shown(lab)).toContainEqual(expect.stringContaining("queued message was not sent"));

    await say(lab, "Yes, go on.");
    await lab.expectClean();
    expect([lab.stepsRun(), publishedAfter(lab)]).toEqual([[1, 2, 3, 4], lab.requests("agent").length - 1]);
  });

  test("is offered back after quitting in a wait", async (t) => {
    const lab = await withFollowUp(t, [usageLimit(3600)]);
    await lab.until(() => shown(lab).some((line) => line.includes("resuming")));
    await lab.pi.stop();
    await lab.run({ args: ["--continue"], prompt: null });
    expect(shown(lab)).toContainEqual(expect.stringContaining(`never sent: ${LATER}`));
    expect(shown(lab)).toContainEqual(expect.stringContaining("/recover"));
    expect(publishedAfter(lab)).toBe(-1);
  });
});

describe.concurrent("Esc ends the run", () => {
  test.for([false, true])("in Pi's own countdown (with a follow-up: %s)", async (isQueued, t) => {
    const lab = isQueued
      ? await withFollowUp(t, [SERVER_ERROR], { piSettings: SLOW_RETRY })
      : await (await openLab(t, { mode: "rpc", piSettings: SLOW_RETRY, agent: at(2, SERVER_ERROR) })).start();
    await lab.until(() => lab.events("auto_retry_start").length);
    await lab.rpc({ type: "abort_retry" });
    await lab.expectClean();
    expect([lab.requests().length, outcomes(lab)]).toEqual([3, ["stopped"]]);
  });

  test("and leaves Pi's next retry alone", async (t) => {
    const lab = await openLab(t, {
      mode: "rpc",
      piSettings: { retry: { baseDelayMs: 1500 } },
      agent: at(2, SERVER_ERROR, 2),
    });
    await lab.start();
    await lab.until(() => lab.events("auto_retry_start").length);
    await lab.rpc({ type: "abort_retry" });
    await lab.settle();
    await lab.prompt("continue");
    await lab.expectFinished();
  });

  test("in our summary, and Pi starts no compaction of its own", async (t) => {
    const settings = { compaction: { background: false } };
    const lab = await openLab(t, {
      mode: "rpc",
      model: "medium",
      steps: 12,
      bytes: 30_000,
      settings,
      summary: () => ({ hang: "pings" }),
    });
    await lab.start();
    await lab.until(() => lab.requests("summary").length);
    await lab.rpc({ type: "abort" });
    await lab.expectClean();
    expect([lab.requests().at(-1)!.kind, lab.requests("summary").length, outcomes(lab)]).toEqual([
      "summary",
      1,
      ["stopped"],
    ]);
  });

  test("in a verdict", async (t) => {
    const lab = await openLab(t, { mode: "rpc", agent: firstOf(at(2, STALL)), verdict: () => ({ hang: "pings" }) });
    await lab.start();
    await lab.until(() => lab.requests("verdict").length);
    await lab.rpc({ type: "abort" });
    await lab.expectClean();
    expect([lab.requests("agent").length, outcomes(lab)]).toEqual([3, ["stopped"]]);
  });
});
