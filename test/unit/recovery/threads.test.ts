import { describe, expect, test } from "vitest";
import { memoryArchive } from "../../../adapters/fake/session-archive.ts";
import { memorySession } from "../../../adapters/fake/session.ts";
import { piSessionFiles } from "../../../adapters/pi/session-files/index.ts";
import {
  inspect,
  agentCall,
  bash,
  calls,
  ends,
  fails,
  FIXTURES,
  inspectDrafts,
  job,
  note,
  notifies,
  PLACES,
  record,
  result,
  says,
  spawn,
  startJob,
  step,
  user,
} from "./builders.ts";

const recorded = (name: string) => inspect(piSessionFiles(PLACES), `${FIXTURES}/${name}.jsonl`);

describe("the last turn", () => {
  const aborted = { kind: "reply", text: "", calls: [bash("never ran")], stop: "aborted" } as const;
  const done = { id: "w", tool: "watchdog_answer", args: { done: true } };

  test.for([
    ["a failed reply that was retried", false, [fails(), { kind: "edit", targetId: "e2", text: null }, says()]],
    ["a failed reply that was hidden and not retried", true, [fails(), { kind: "edit", targetId: "e2", text: null }]],
    ["a result with no reply", true, step(bash("ls"), "ok")],
    ["a nudge with no reply", true, [says(), note("compaction-continue:watchdog-nudge", "Go on")]],
    ["a note that asks for no turn", false, [says(), note("stamina:reload", "Reloaded"), record("stamina:notice", {})]],
    ["an abort", false, [aborted]],
    ["an abort that arrived as an error", false, [fails("This operation was aborted")]],
    ["an answer to the watchdog that the work is done", false, step(done, "Noted")],
    ["talk of a 429 quota", false, [says("We hit a 429: usage limit, quota exceeded.")]],
  ] as const)("after %s, cut off is %s", async ([, turnCutOff, drafts]) => {
    expect(await inspectDrafts(user(), [...drafts])).toMatchObject({ turnCutOff, interruptedCalls: [] });
  });

  test("an interrupted call stays open until the model has replied", async () => {
    const killed = [user(), calls(bash("ls"), bash("migrate")), result(bash("ls"), "ok"), user("continue"), fails()];
    expect((await inspectDrafts(killed)).interruptedCalls).toEqual([bash("migrate")]);
    expect((await inspectDrafts(killed, says())).interruptedCalls).toEqual([]);
  });

  test("it is the active branch's, and threads on another are marked", async () => {
    const session = memorySession();
    const fork = session.append(user(), ...spawn("kept"), says()).at(-1)!;
    session.append(user("Try this"), ...spawn("left"), ...Array(1200).fill(says()), calls(bash("migrate")));
    session.moveTo(fork.id);
    session.append(note("branch-summary", "Tried something"));
    const found = await inspect(memoryArchive([{ path: "/s", id: "s", cwd: "/", entries: session.entries() }]), "/s");
    expect(found).toMatchObject({ turnCutOff: false, interruptedCalls: [] });
    expect(found.loose.map(({ id, abandoned }) => [id, abandoned])).toEqual([
      ["kept", false],
      ["left", true],
    ]);
  });
});

describe("agents", () => {
  test("a resumed agent keeps its spawn prompt, its resume prompt and its steering", async () => {
    expect((await recorded("resume-steer-sigkill")).loose).toMatchObject([
      {
        prompt: "Now fix what you found.",
        spawnPrompt: expect.stringContaining("audit the parser"),
        steering: ["Do not touch the public API."],
      },
    ]);
  });

  test("a result is taken whole from the record, not from the shortened notice", async () => {
    expect((await recorded("batch-then-429")).unactedResults[0].text.length).toBeGreaterThan(500);
  });

  test("a result that was never delivered stays unacted, whatever replies follow", async () => {
    const found = await inspectDrafts(user(), spawn("a"), ends("a"), says(), user("Thanks"), says());
    expect(found.unactedResults).toMatchObject([{ text: "Result of a", delivered: false }]);
  });

  test("a fetch delivers a result, unless the agent is still running", async () => {
    const fetch = (status: string) =>
      step({ id: "f", tool: "get_subagent_result", args: {} }, `Agent: a\nType: x | Status: ${status}\n\nText`);
    expect((await inspectDrafts(user(), spawn("a"), fetch("running"), ends("a"), says())).unactedResults).toHaveLength(
      1,
    );
    expect((await inspectDrafts(user(), spawn("a"), ends("a"), fetch("completed"), says())).needsRecovery).toBe(false);
  });

  test("of two foreground agents in a killed batch, the one that had ended is not run again", async () => {
    const found = await inspectDrafts(user(), calls(agentCall("a"), agentCall("b")), ends("b"));
    expect(found).toMatchObject({
      loose: [{ label: "work a" }],
      unactedResults: [{ text: "Result of b" }],
      interruptedCalls: [],
    });
  });

  test("a background agent may end before its call returns", async () => {
    const [call, started] = spawn("a");
    expect((await inspectDrafts(user(), call, ends("a"), started, says(), notifies("a"), says())).needsRecovery).toBe(
      false,
    );
  });

  test("a resume takes over a failed run, and the late notice of that run does not end it", async () => {
    const found = await inspectDrafts(
      user(),
      spawn("a"),
      ends("a", "error"),
      spawn("a", { resume: "a" }),
      says(),
      notifies("a", "error"),
      says(),
    );
    expect(found).toMatchObject({ superseded: [{ id: "a" }], loose: [{ state: "loose", resumes: "a" }] });
  });

  test("a notice without details is read from its text", async () => {
    const text = "<task-notification><task-id>a</task-id><status>Error: a &lt; b</status></task-notification>";
    const found = await inspectDrafts(user(), spawn("a"), note("subagent-notification", text), says());
    expect(found.loose).toMatchObject([{ state: "failed", error: "a < b" }]);
  });

  test("a schedule that repeats stays scheduled, and one that ran once does not", async () => {
    const schedule = (type: string) =>
      step(agentCall("s"), `Scheduled "work s" (id: x, type: ${type}). Next run: soon.`);
    const fired = [says(), ends("run", "completed", { description: "work s" })];
    expect(await inspectDrafts(user(), schedule("cron"), fired)).toMatchObject({
      scheduled: [{ id: "x" }],
      unactedResults: [{}],
    });
    expect(await inspectDrafts(user(), schedule("once"), fired)).toMatchObject({ scheduled: [], unactedResults: [{}] });
  });

  test("a workflow in which no agent succeeded has failed", async () => {
    expect((await recorded("workflow-children-429")).loose).toMatchObject([
      { kind: "workflow", label: "review", state: "failed" },
    ]);
  });

  test("a detached agent's notice that was held at shutdown is a result never delivered", async () => {
    const started = step({ id: "c", tool: "subagent", args: { task: "Audit" } }, "Async", {
      asyncId: "r",
      asyncDir: "/r",
    });
    const message = { content: "Two bugs", details: { runs: [{ runId: "r", status: "completed" }] } };
    const found = await inspectDrafts(user(), started, says(), record("subagent-notify-pending", { message }));
    expect(found).toMatchObject({ loose: [], unactedResults: [{ text: "Two bugs", delivered: false }] });
  });
});

describe("detached runs whose notices have no details", () => {
  const run = (id: string, args: object, mode: string) =>
    step({ id: `call-${id}`, tool: "subagent", args: { ...args } }, "Async", { mode, asyncId: id, asyncDir: `/${id}` });
  const workflow = (id: string) => run(id, { workflowScript: `return runs.run("${id}")` }, "workflow");
  const notice = (text: string) => note("subagent-notify", text);

  test("a workflow script is the thread's prompt, and its notice ends it", async () => {
    const started = [user(), ...workflow("w1"), says()];
    expect((await inspectDrafts(started)).loose).toMatchObject([{ kind: "workflow", prompt: 'return runs.run("w1")' }]);
    const done = notice("Background task completed: **workflow**\n\nTwo bugs.");
    expect((await inspectDrafts(started, done, says())).needsRecovery).toBe(false);
    expect((await inspectDrafts(started, done, fails())).unactedResults[0].text).toContain("Two bugs.");
  });

  test("a notice ends the run whose id it mentions, and no run of another name", async () => {
    const scout = run("s1", { agent: "scout", task: "Look" }, "single");
    const failed = notice("Background task failed: **workflow**\n\nWorkflow run: w2");
    const { loose } = await inspectDrafts(user(), scout, workflow("w1"), workflow("w2"), failed, says());
    expect(loose.map(({ id, state }) => `${id} ${state}`)).toEqual(["s1 loose", "w1 loose", "w2 failed"]);
  });

  test("one notice can end several runs", async () => {
    const runs = [
      run("a", { agent: "scout" }, "single"),
      run("b", { agent: "scout" }, "single"),
      run("c", {}, "chain"),
    ];
    const done = notice("Background tasks completed (3): **scout**, **scout**, **chain:plan->build**\n\n1. scout");
    expect((await inspectDrafts(user(), ...runs, done, says())).needsRecovery).toBe(false);
  });
});

describe("jobs", () => {
  const completes = (...ended: object[]) => note("pi-jobs", "", { completions: ended.map((each) => ({ job: each })) });

  test("an ending goes to the job with its identity, when an id is used twice", async () => {
    const found = await inspectDrafts(
      user(),
      startJob("j1", 1),
      startJob("j1", 2),
      completes(job("j1", 1, "failed")),
      says(),
    );
    expect(found.loose).toMatchObject([{ outputPath: "/logs/2.log" }]);
  });

  test("a failed job is a result, and one delivered twice is answered once", async () => {
    const ended = [user(), ...startJob("j1", 1), completes(job("j1", 1, "failed"))];
    expect(await inspectDrafts(ended, fails())).toMatchObject({ loose: [], unactedResults: [{ text: "failed" }] });
    expect((await inspectDrafts(ended, says(), ended.slice(-1), fails())).unactedResults).toEqual([]);
  });

  test("a batch is read from its text when it has no details", async () => {
    const batch = note("pi-jobs", "[1/2] Job j1 timed out: unit\nlog: x\n[2/2] Watch j2 matched: ci");
    expect((await inspectDrafts(user(), startJob("j1", 1), startJob("j2", 2), batch, says())).needsRecovery).toBe(
      false,
    );
  });

  test("a kill ends a job, and a notice that it still runs does not", async () => {
    const kill = step({ id: "k", tool: "job_kill", args: { id: "j1" } }, "Stopped: j1", job("j1", 1, "killed"));
    const found = await inspectDrafts(
      user(),
      startJob("j1", 1),
      startJob("j2", 2),
      kill,
      completes(job("j2", 2)),
      fails(),
    );
    expect(found).toMatchObject({ loose: [{ id: "j2" }], unactedResults: [] });
  });
});

describe("receipts", () => {
  const receipt = (data: object) => record("pi-recover:recovered", { callIds: ["call-a"], ...data });
  const prompt = (path: string) => user(`[pi-recover recovery prompt]\nRecovery report: "${path}"\nGo.`);

  test.for([
    ["no prompt", [receipt({ reportPath: "/r" }), user(), says()]],
    ["the prompt of another report", [receipt({ reportPath: "/r" }), prompt("/other"), says()]],
    ["a prompt that came first", [prompt("/r"), receipt({ reportPath: "/r" }), says()]],
    ["no report path", [receipt({}), prompt(""), says()]],
  ] as const)("one with %s supersedes nothing", async ([, drafts]) => {
    expect((await inspectDrafts(user(), spawn("a"), [...drafts])).loose).toHaveLength(1);
  });

  test.for([
    ["/old/place/s.jsonl", 1],
    ["/sessions/2030-01-01_s.jsonl", 1],
    ["/sessions/other.jsonl", 0],
  ] as const)("one of pi-recover's for the file %s supersedes %i threads here", async ([sourceFile, superseded]) => {
    const found = await inspectDrafts(
      user(),
      spawn("a"),
      receipt({ reportPath: "/r", sourceFile }),
      prompt("/r"),
      says(),
    );
    expect(found.superseded).toHaveLength(superseded);
  });

  test("one does not cover a later call that has the same id", async () => {
    const found = await inspectDrafts(
      user(),
      spawn("a"),
      receipt({ reportPath: "/r" }),
      prompt("/r"),
      spawn("a"),
      says(),
    );
    expect([found.superseded.length, found.loose.length]).toEqual([1, 1]);
  });

  test("an answered restart covers all that came before it", async () => {
    const found = await inspectDrafts(
      user(),
      spawn("a"),
      spawn("b"),
      ends("b"),
      user("[pi-stamina restart]\nGo."),
      spawn("c"),
      says(),
    );
    expect(found).toMatchObject({ superseded: [{ id: "a" }], loose: [{ id: "c" }], unactedResults: [] });
  });
});
