import { describe, expect, test } from "vitest";
import { createStamina } from "../../../composition/library.ts";
import * as fakes from "../../../composition/testing.ts";
import { agentCall, calls, ends, openRecovery, says, spawn, user } from "./builders.ts";

const HOUR = 3_600_000;

describe("pending work", () => {
  test("it is the agents and jobs that run, without servers, watches or what an earlier process lost", async () => {
    const companions = (["agent", "job", "watch", "process"] as const).map(fakes.fakeCompanion);
    const { recovery, session } = openRecovery([user(), companions[0].start("lost", "Old")], { companions });
    session.append(...companions.flatMap((companion, n) => companion.start(`t${n}`, "Work")));
    expect(await recovery.openWork()).toHaveLength(4);
    expect(await recovery.pendingWork()).toEqual([
      "agent t0 (Work) is still running",
      "job t1 (Work) is still running",
    ]);
    session.append(companions[0].end("t0", { result: "Done" }), companions[1].end("t1", { error: "Failed" }));
    expect(await recovery.pendingWork()).toEqual([]);
  });

  test("an agent that has ended is pending for as long as its notice can take", async () => {
    const { recovery, session, clock } = openRecovery([]);
    session.append(user(), ...spawn("a"), calls(agentCall("in the foreground")), ends("a"));
    await clock.advance(4999);
    expect(await recovery.pendingWork()).toEqual(["agent a (work a) has ended, and is about to report"]);
    await clock.advance(1);
    expect(await recovery.pendingWork()).toEqual([]);
  });
});

describe("threads stopped by a limit", () => {
  function withFailures() {
    const agents = fakes.fakeCompanion();
    const opened = openRecovery([], { companions: [agents] });
    const errors = {
      a: "429 Usage limit reached. Try again in 1h.",
      b: "429 Usage limit reached. Try again in 2h.",
      c: "401",
    };
    for (const [id, error] of Object.entries(errors))
      opened.session.append(user(), ...agents.start(id, `Do ${id}`), agents.end(id, { error }), says());
    return { ...opened, agents };
  }

  test("they are named with the last reset, until their limits lift", async () => {
    const { recovery, clock } = withFailures();
    const resetAt = clock.now() + 2 * HOUR;
    expect(await recovery.limitedThreads()).toEqual({ resetAt, names: ["agent a (Do a)", "agent b (Do b)"] });
    await clock.advance(HOUR);
    expect(await recovery.limitedThreads()).toEqual({ resetAt, names: ["agent b (Do b)"] });
    await clock.advance(HOUR);
    expect(await recovery.limitedThreads()).toBeUndefined();
  });

  test("one that the model has started again, or has been told to, is left out", async () => {
    const { recovery, clock, session, agents } = withFailures();
    await clock.advance(1);
    session.append(...agents.start("again", "Do b"));
    expect((await recovery.limitedThreads())!.names).toEqual(["agent a (Do a)"]);
    session.append(user((await recovery.recover())!.prompt), says());
    expect(await recovery.limitedThreads()).toBeUndefined();
  });
});

describe("a library host that names no places", () => {
  function open(path?: string) {
    const touched: string[] = [];
    const disk = fakes.memoryFiles({ "/project/README.md": "" });
    const watched = Object.entries(disk).map(([name, method]) => [
      name,
      (file: string, ...rest: unknown[]) => (touched.push(file), method(file, ...rest)),
    ]);
    const entries = fakes.memorySession().append(user("Read ~/notes"), ...spawn("a"));
    const session = fakes.memorySession({ id: "same", cwd: "/project", path, entries });
    const processes = fakes.scriptedProcesses(() => ({}));
    const ports = { session, host: fakes.scriptedHost(), clock: fakes.manualClock(), processes };
    return { ...ports, touched, disk, ...createStamina({ ...ports, files: Object.fromEntries(watched) }) };
  }

  test("gets a prompt with no report, which still supersedes what it covers", async () => {
    const { recovery, session, touched, processes } = open();
    const { prompt, reportPath } = (await recovery.recover())!;
    expect(prompt).toContain("agent a (work a)");
    expect(prompt).not.toMatch(/report/i);
    session.append(user(prompt), says());
    expect(await recovery.recover()).not.toHaveProperty("prompt");
    expect([reportPath, await recovery.checkpoint("gave-up"), touched, processes.commands]).toEqual([
      undefined,
      undefined,
      [],
      [],
    ]);
  });

  test("has its checkpoints beside the session's file, each in a folder of its own", async () => {
    const twins = [open("/store/s.jsonl"), open("/store/s.jsonl")];
    const [first, second] = await Promise.all(twins.map(({ recovery }) => recovery.checkpoint("gave-up")));
    expect(first).not.toBe(second);
    expect(twins[0].disk.contents.get(first!)).toContain("# Recovery report");
    expect(twins[0].touched.filter((file) => !file.startsWith("/store/s.jsonl.recover/"))).toEqual([]);
    expect(twins[0].processes.commands).toEqual([]);
  });
});

test("a full disk costs the report, and not the prompt", async () => {
  const { recovery, files } = openRecovery([user(), spawn("a")]);
  files.writeFailure = "ENOSPC";
  expect(await recovery.recover()).toMatchObject({
    summary: expect.stringContaining("ENOSPC"),
    prompt: expect.any(String),
  });
  await expect(recovery.recover({ dry: true })).rejects.toThrow("ENOSPC");
});
