import { describe, expect, onTestFinished, test } from "vitest";
import { scriptedHost } from "../../../adapters/fake/host.ts";
import { memorySession } from "../../../adapters/fake/session.ts";
import { AUTOMATIC_DISCLAIMER } from "../../../core/session/authorship.ts";
import { createRecovery } from "../../../core/recovery/index.ts";
import {
  bash,
  calls,
  ends,
  fails,
  job,
  notifies,
  openRecovery,
  placed,
  profileWith,
  says,
  spawn,
  startJob,
  step,
  user,
} from "./builders.ts";

const CRASHED = [user(), spawn("a"), calls(bash('echo "1" >> log'))];
const REPORT = /^\/project\/.ai-work\/recover\/01234567-89ab-cdef-2030-01-01T00-00-00.000Z-\w{12}\/report.md$/;

describe("recover", () => {
  test("it saves the report with the prompts, and writes a prompt that quotes the interrupted command", async () => {
    const { recovery, files } = openRecovery(CRASHED);
    const { reportPath, prompt } = (await recovery.recover())!;
    expect(reportPath).toMatch(REPORT);
    const folder = reportPath!.replace("/report.md", "");
    expect(files.contents.get(`${folder}/.gitignore`)).toBe("*\n");
    expect(files.contents.get(`${folder}/prompts/1-work-a.md`)).toBe("Do a.");
    expect(prompt).toMatch(/^\[pi-stamina/);
    for (const part of [AUTOMATIC_DISCLAIMER, "outcome unknown, check before repeating", 'echo "1" >> log'])
      expect(prompt).toContain(part);
  });

  test("threads are superseded only once the prompt is answered, and the prompt is not the user's request", async () => {
    const { recovery, session, reports, clock } = openRecovery(CRASHED);
    session.append(user((await recovery.recover())!.prompt), fails());
    await clock.advance(1);
    session.append(user((await recovery.recover())!.prompt), says());
    expect(await recovery.recover()).not.toHaveProperty("prompt");
    expect(reports().at(-1)).toMatch(/## Last user request\n\n```text\nAudit the project.\n[^]*## Superseded/);
  });

  test("a dry run leaves the session alone, and a clean session gets no report", async () => {
    const crashed = openRecovery(CRASHED);
    expect(await crashed.recovery.recover({ dry: true })).not.toHaveProperty("prompt");
    expect([crashed.session.entries().length, crashed.reports().length]).toEqual([4, 1]);
    const clean = openRecovery([user(), says()]);
    expect(await clean.recovery.recover()).toEqual({ summary: "There is nothing to recover." });
    expect(clean.files.contents.size).toBe(1);
  });

  test.for([undefined, "/sessions/own.jsonl", "0123"])(
    "work started in this process is live, with the target %s",
    async (target) => {
      const { recovery, session } = openRecovery([user(), spawn("old"), says()]);
      session.append(user(), ...spawn("new"), calls(bash("running now")));
      const { prompt, summary } = (await recovery.recover({ target }))!;
      expect(summary).toContain("Found 1 loose thread.");
      expect(prompt).toMatch(/Do not relaunch these:\n<live-threads>\nagent new/);
    },
  );

  test("another session is settled by an answered prompt here, until it goes on", async () => {
    const { recovery, session, archive, clock } = openRecovery([user(), spawn("a"), says()]);
    const other = { path: "/other.jsonl", id: "other", cwd: "/gone", entries: placed(...CRASHED) };
    archive.save(other);
    const { prompt, reportPath } = (await recovery.recover({ target: "oth" }))!;
    expect(reportPath).toMatch(/^\/home\/me\/.ai-work\/recover\/other-/);
    expect(prompt).toContain("Audit the project.");
    session.append(user(prompt), says());
    expect(await recovery.recover({ target: "oth" })).not.toHaveProperty("prompt");
    expect((await recovery.recover({ dry: true }))!.summary).toContain("1 loose thread");
    archive.save({
      ...other,
      entries: [...other.entries, { ...user(), id: "x", parentId: "e4", at: clock.now() + 1 }],
    });
    expect((await recovery.recover({ target: "oth" }))!.summary).toContain("cut off");
  });

  test.for([
    [job("j1", 5), false],
    [{ id: "j1", logPath: "/logs/5.log" }, false],
    [{ ...job("j1", 5), startedAt: 6 }, true],
    [{ id: "j1" }, true],
  ] as const)("with %o in pi-jobs' registry, an earlier job is loose: %s", async ([held, isLoose]) => {
    const { recovery, session } = openRecovery([user(), startJob("j1", 5), says()]);
    const registry = Symbol.for("pi-jobs.sessionOwners.v2");
    Reflect.set(globalThis, registry, new Map([[session.id, { manager: { list: () => [held] } }]]));
    onTestFinished(() => void Reflect.deleteProperty(globalThis, registry));
    expect("prompt" in (await recovery.recover())!).toBe(isLoose);
  });

  test("work that runs on in another process is live until that process is gone", async () => {
    const server = step({ id: "p", tool: "process", args: { action: "start" } }, "", {
      process: { id: "proc_1", pid: 7 },
    });
    const detached = step({ id: "d", tool: "subagent", args: {} }, "", { asyncId: "r", asyncDir: "/runs/r" });
    const { recovery, processes, files } = openRecovery([user(), server, detached, says()]);
    await files.writeText("/runs/r/status.json", '{"pid":8,"state":"running"}');
    processes.alive.add(7).add(8);
    expect(await recovery.recover()).not.toHaveProperty("prompt");
    processes.alive.clear();
    expect((await recovery.recover())!.summary).toContain("2 loose threads");
  });

  test("what another process started in this session is live until that process is gone", async () => {
    const holderOf = () => ({ pid: 7, boundary: 0, since: 0 });
    const { recovery, processes } = openRecovery(CRASHED, profileWith({ holders: { holderOf, hold: () => () => {} } }));
    processes.alive.add(7);
    expect((await recovery.recover())!.summary).toMatch(/nothing to recover.*open in process 7/);
    processes.alive.clear();
    expect((await recovery.recover())!.summary).toContain("1 loose thread");
  });

  test("a job whose ending the model fetched just before a limit is a result not acted on", async () => {
    const fetch = step(
      { id: "o", tool: "job_output", args: { id: "j1" } },
      "j1 · job · failed",
      job("j1", 5, "failed"),
    );
    const { recovery } = openRecovery([user(), startJob("j1", 5), fetch, fails()]);
    expect((await recovery.recover())!.prompt).toContain("<results>\njob j1 (npm test): failed");
  });

  test("a result from a branch that the user left says so", async () => {
    const { recovery } = openRecovery([], {
      session: memorySession({
        entries: [...placed(user(), spawn("a"), ends("a")), { ...says(), id: "x", parentId: "e1", at: 1 }],
      }),
    });
    expect((await recovery.recover())!.prompt).toContain("(work a), on a branch that the user left");
  });

  test("the prompt stays small whatever the session holds", async () => {
    const many = Array.from({ length: 300 }, (_, n) => [
      ...spawn(`a${n}`),
      ...spawn(`b${n}`),
      ends(`b${n}`, "completed", { result: "x".repeat(9000) }),
    ]);
    const { prompt } = (await openRecovery([user(), ...many, calls(bash("y".repeat(99_000)))]).recovery.recover())!;
    expect(prompt!.length).toBeLessThan(25_000);
    expect(prompt).toContain("280 more are left out here");
  });
});

describe("notices", () => {
  test("a crashed session gets one hint and no file; a clean or new one gets nothing", async () => {
    const opened = [CRASHED, [user(), says()], []].map((earlier) => openRecovery(earlier));
    for (const { recovery, session } of opened) {
      session.append(...(session.entries().length === 2 ? [user("A new request, under way")] : []));
      await recovery.hint("startup");
    }
    expect(opened.map(({ host }) => host.notices.length)).toEqual([1, 0, 0]);
    expect(opened[0].host.notices[0].text).toContain("1 loose thread, 1 interrupted call. Run /recover");
    expect(opened[0].reports()).toEqual([]);
  });

  test("a subagent's session points to its parent", async () => {
    const { recovery, host } = openRecovery([user()], profileWith({ spawnedBy: () => "/sessions/parent.jsonl" }));
    await recovery.hint("startup");
    expect(host.notices[0].text).toMatch(/subagent's session.*pi --session .*parent.jsonl/);
  });

  test("a reload lists twenty open agents to the user and the model, and counts the rest", async () => {
    const told: string[] = [];
    const open = Array.from({ length: 23 }, (_, n) => spawn(`a${n}`));
    const earlier = [user(), spawn("over"), ends("over", "error"), ...open];
    const { recovery, host } = openRecovery(earlier, profileWith({ tellModel: (_, text) => void told.push(text) }));
    await recovery.hint("reload");
    for (const text of [host.notices[0].text, told[0]]) {
      expect(text).toMatch(/23 unfinished agents[^]*\/tmp\/a19.output[^]*and 3 more/);
      expect(text).not.toMatch(/a20|work over/);
    }
  });

  test("the user is told once when a subagent's limit will lift", async () => {
    const { recovery, session, host } = openRecovery([]);
    const limit = (id: string, error: string) => [
      ...spawn(id),
      ends(id, "error", { error }),
      notifies(id, "error"),
      says(),
    ];
    session.append(user(), ...limit("a", "401 invalid key"));
    await recovery.idle();
    session.append(...limit("b", "429 Usage limit reached. Try again in 2 hours."));
    await Promise.all([recovery.idle(), recovery.idle()]);
    expect(host.notices).toMatchObject([
      { text: expect.stringMatching(/^1 subagent stopped on a limit. Run \/recover after .*\d\d:\d\d/) },
    ]);
  });

  test("open work is what still runs", async () => {
    const { recovery, session } = openRecovery([user(), spawn("dead")]);
    session.append(...spawn("a"), ...spawn("b"), ends("b"), ...startJob("j1", 1));
    expect(await recovery.openWork()).toEqual([
      "agent a (work a) is still running; output: /tmp/a.output",
      "job j1 (npm test) is still running; output: /logs/1.log",
    ]);
  });
});

describe("checkpoints", () => {
  test("a limit saves one in five minutes, and none while nothing changes", async () => {
    const { recovery, session, clock, reports, host } = openRecovery([user(), fails()]);
    expect(await Promise.all([recovery.checkpoint("limit"), recovery.checkpoint("limit")])).toEqual([
      expect.stringMatching(REPORT),
      undefined,
    ]);
    session.append(says(), fails());
    await clock.advance(299_999);
    expect(await recovery.checkpoint("limit")).toBeUndefined();
    await clock.advance(1);
    expect(await recovery.checkpoint("limit")).toBeDefined();
    session.append(fails());
    await clock.advance(600_000);
    expect(await recovery.checkpoint("limit")).toBeUndefined();
    expect([reports().length, host.notices.length]).toEqual([2, 0]);
  });

  test("giving up does not wait five minutes, and names the last report if it still holds", async () => {
    const { recovery, session, clock } = openRecovery([user(), fails()]);
    const first = await recovery.checkpoint("limit");
    await clock.advance(1);
    expect(await recovery.checkpoint("gave-up")).toBe(first);
    session.append(says(), fails());
    expect(await recovery.checkpoint("gave-up")).not.toBe(first);
  });

  test("none is saved for a child or without a session file", async () => {
    for (const override of [{ host: scriptedHost({ audience: "child" }) }, { session: memorySession() }]) {
      expect(await openRecovery(CRASHED, override).recovery.checkpoint("gave-up")).toBeUndefined();
    }
  });

  test("a full disk is reported", async () => {
    const { recovery, files } = openRecovery(CRASHED);
    files.writeFailure = "ENOSPC";
    await expect(recovery.checkpoint("limit")).rejects.toThrow("could not be saved: ENOSPC");
  });

  test("closing ends the work under way, and nothing is written or shown afterwards", async () => {
    const { ports, files, host } = openRecovery(CRASHED);
    const closesMidway = { ...files, info: (path: string) => (recovery.close(), files.info(path)) };
    const recovery = createRecovery({ ...ports, files: closesMidway });
    expect(await recovery.checkpoint("gave-up")).toBeUndefined();
    await recovery.hint("startup");
    expect([files.contents.size, host.notices, await recovery.openWork()]).toEqual([1, [], []]);
  });
});
