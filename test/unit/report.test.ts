import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { manualClock } from "../../adapters/fake/clock.ts";
import { fakeProfile } from "../../adapters/fake/host-profile.ts";
import { scriptedProcesses } from "../../adapters/fake/process-runner.ts";
import { memoryArchive } from "../../adapters/fake/session-archive.ts";
import { announce } from "../../adapters/pi/telling/announce.ts";
import { piSessionFiles } from "../../adapters/pi/session-files/index.ts";
import { DECISION } from "../../core/journal/records.ts";
import { LAUNCH } from "../../core/journal/launch.ts";
import { addressOf, nextStep } from "../../core/report/next.ts";
import { sendReport } from "../../core/report/notify.ts";
import { readChronicle, readReport } from "../../core/report/saved.ts";
import { reportScreen } from "../../core/report/screen.ts";
import { fails, FIXTURES, inspect, PLACES, profileWith, record, says, user } from "./recovery/builders.ts";

const START = 1e12;
const USAGE = { input: 1000, output: 10, cacheRead: 0, cacheWrite: 0, cost: 0.5 };
const paid = (text = "Done.", inputTokens = 1000) => ({ ...says(text), usage: USAGE, inputTokens });
const decided = (action: string, more = {}) => record(DECISION, { policy: "any", action, reason: action, ...more });
const FINISHED = decided("done", { outcome: "finished" });
const launch = (runStartedAt: number, isRestart = false) => record(LAUNCH, { runStartedAt, isRestart });

async function read(drafts, { isLive = false } = {}) {
  const entries = drafts.map((draft, index) => ({
    id: `e${index}`,
    parentId: index ? `e${index - 1}` : null,
    at: START + index * 1000,
    ...draft,
  }));
  const session = { path: "/s/a.jsonl", id: "a", cwd: "/", entries };
  const [profile, processes] = [fakeProfile(), scriptedProcesses()];
  profile.heldElsewhere.set("a", { pid: 7, boundary: 0, since: START });
  if (isLive) processes.alive.add(7);
  return readChronicle(session, {
    archive: memoryArchive([session]),
    profile,
    processes,
    clock: manualClock(START + 1e6),
  });
}

describe("a saved session's report", () => {
  const waits = [user(), fails(), decided("wait", { waitUntil: START + 1e7 })];

  test.for([
    ["asking", [user(), says("Which database should I use?")], false],
    ["gave-up", [user(), fails()], false],
    ["crashed", [user()], false],
    ["running", [user()], true],
    ["crashed", waits, false],
    ["waiting", waits, true],
    ["crashed", [launch(1), user(), says("All tests pass.")], false],
    ["over-budget", [user(), says(), decided("give-up", { outcome: "over-budget" })], false],
    ["crashed", [user(), says(), FINISHED, { ...user("Or rather this."), parentId: "e0" }], false],
  ] as const)("is %s (case %#)", async ([outcome, drafts, isLive]) => {
    expect((await read(drafts, { isLive })).report.outcome).toBe(outcome);
  });

  test("counts the latest task, and the prompts of one supervised run as one", async () => {
    const prompt = (run: number) => [launch(run), user(), paid(), FINISHED];

    expect((await read([...prompt(1), ...prompt(2)])).report).toMatchObject({ turns: 1, cost: 0.5 });
    expect((await read([...prompt(1), ...prompt(2), ...prompt(2)])).report).toMatchObject({ turns: 2, cost: 1 });
  });

  test("has the outcome that recovery finds, for every real crashed session", async () => {
    const archive = piSessionFiles(PLACES);
    const ports = { archive, ...profileWith({}), processes: scriptedProcesses(), clock: manualClock(START) };
    for (const name of fs.readdirSync(FIXTURES).filter((file) => file.endsWith(".jsonl"))) {
      const path = `${FIXTURES}/${name}`;
      expect((await readReport({ id: name, path }, ports)).outcome, name).toBe((await inspect(archive, path)).outcome);
    }
  });
});

describe("the screen", () => {
  async function screenOf(drafts) {
    const { report, chronicle } = await read(drafts);
    return reportScreen(report, chronicle, nextStep(report.outcome, { id: "a" }), START);
  }

  test("shows the question, the check, the cost, the context, what was done and what to type", async () => {
    const check = { command: "npm test", passed: false };
    const asked = decided("ask", { outcome: "asking", question: "Postgres or SQLite?" });
    const lines = await screenOf([
      user(),
      paid("a", 8000),
      decided("retry", { check }),
      launch(1, true),
      paid("b", 1000),
      asked,
    ]);

    expect(lines.join("\n")).toMatch(
      /^Outcome +asking[^]*Postgres or SQLite\?[^]*failed: npm test[^]*\$1\.00; tokens 2k in[^]*█▁ peak 8k[^]*retry[^]*restart/,
    );
    expect(lines.at(-1)).toBe('  pi-stamina resume --session a "your answer"');
  });

  test.for(["long words ", "漢字", "\u001b[2J\r\n\u202e x"])(
    "fits 80 by 24 and is safe when all is %j",
    async (piece) => {
      const text = piece.repeat(900);
      const night = Array.from({ length: 300 }, (_, index) => [
        paid(text, index + 1),
        decided(index % 3 ? "wait" : text, { reason: text }),
      ]);
      const ending = { outcome: "asking", reason: text, question: text, check: { command: text, passed: true } };
      const lines = await screenOf([user(text), ...night.flat(), decided("ask", ending)]);

      expect(lines.length).toBeLessThan(24);
      expect(lines.filter((line) => line.replace(/[漢字]/g, "xx").length > 80)).toEqual([]);
      expect(lines.join("")).not.toMatch(/[\p{Cc}\u202e]/u);
      expect(lines.join("\n")).toMatch(/… \d+ more[^]*wait x2/);
    },
  );
});

describe("the command to go on", () => {
  test("names the folder only where the id alone would not find the session", async () => {
    const usual = { id: "a", path: "/usual/a.jsonl", cwd: "/", entries: [] };
    const archive = memoryArchive([usual]);

    expect(await addressOf(usual, archive)).toEqual({ id: "a" });
    expect(await addressOf({ ...usual, path: "/copy/a.jsonl" }, archive)).toEqual({ id: "a", sessionDir: "/copy" });
  });

  test("gives a shell the id and the folder as they are", () => {
    const [id, sessionDir] = ["x'; echo $HOME `pwd`", "/my  sessions"];
    const { command } = nextStep("crashed", { id, sessionDir });
    const words = execFileSync("sh", ["-c", `printf '%s\\n' ${command}`], { encoding: "utf8" });

    expect(words.trimEnd().split("\n")).toEqual(["pi-stamina", "resume", "--session", id, "--session-dir", sessionDir]);
  });

  test("is not offered while another process has the session", () => {
    expect(nextStep("asking", { id: "a" }, 7)).toEqual({ lead: expect.stringContaining("process 7") });
  });
});

describe("the notifier", () => {
  test("one that hangs is ended, and that is only told", async () => {
    const warn = vi.fn();
    await sendReport("page-me", {} as never, {
      processes: scriptedProcesses(() => "hang"),
      profile: fakeProfile(),
      cwd: "/",
      warn,
    });
    expect(warn.mock.calls).toEqual([[expect.stringMatching(/page-me.*ended after 30s/)]]);
  });

  const inMinutes = (minutes: number) => ({ waitUntil: Date.now() + minutes * 60_000 });
  test.for([
    ["an outcome", { outcome: "asking" }, false, 1],
    ["an outcome under a supervisor", { outcome: "asking" }, true, 0],
    ["Esc", { outcome: "stopped", policy: "user" }, false, 0],
    ["a hand-over to the run's own agents", { outcome: "waiting" }, false, 0],
    ["a short wait", inMinutes(9), false, 0],
    ["a long wait under a supervisor", inMinutes(20), true, 1],
  ] as const)("%s, and the bell", async ([, decision, hasSupervisor, expected]) => {
    const write = vi.spyOn(process.stdout, "write").mockReturnValue(true);
    onTestFinished(() => write.mockRestore());
    const processes = scriptedProcesses(() => ({}));
    const keeper = { onDecision: (listener) => listener(decision), report: () => ({}) };
    const settings = { current: () => ({ notify: { command: "page-me" } }) };
    await announce({ mode: "tui", cwd: "/" }, {
      keeper,
      settings,
      processes,
      profile: fakeProfile(),
      hasSupervisor,
    } as never)();

    const bells = write.mock.calls.filter(([text]) => text === "\u0007");
    expect([processes.commands.length, bells.length]).toEqual([expected, expected]);
  });
});
