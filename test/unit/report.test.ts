import { execFileSync } from "node:child_process";
import { marked } from "marked";
import { describe, expect, test, vi } from "vitest";
import { manualClock } from "../../adapters/fake/clock.ts";
import { fakeProfile } from "../../adapters/fake/host-profile.ts";
import { scriptedProcesses } from "../../adapters/fake/process-runner.ts";
import { memoryArchive } from "../../adapters/fake/session-archive.ts";
import { activityRecord } from "../../core/journal/course.ts";
import { DECISION } from "../../core/journal/records.ts";
import { LAUNCH } from "../../core/journal/launch.ts";
import { addressOf, nextStep } from "../../core/report/next.ts";
import { reportMarkdown } from "../../core/report/markdown.ts";
import { sendReport } from "../../core/report/notify.ts";
import { readChronicle } from "../../core/report/saved.ts";
import { reportScreen } from "../../core/report/screen.ts";
import { localTime } from "../../core/text/wording.ts";
import { bash, calls, fails, note, record, says, step, user } from "./recovery/builders.ts";

const START = 1e12;
const USAGE = { input: 1000, output: 10, cacheRead: 0, cacheWrite: 0, cost: 0.5 };
const paid = (text = "Done.", inputTokens = 1000) => ({ ...says(text), usage: USAGE, inputTokens });
const decided = (action: string, more = {}) => record(DECISION, { policy: "any", action, reason: action, ...more });
const FINISHED = decided("done", { outcome: "finished" });
const launch = (runStartedAt: number, isRestart = false) => record(LAUNCH, { runStartedAt, isRestart });

async function read(drafts, { isLive = false, supervisorsEnd = undefined } = {}) {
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
  return readChronicle(
    session,
    {
      archive: memoryArchive([session]),
      profile,
      companions: [],
      processes,
      clock: manualClock(START + 1e6),
    },
    { supervisorsEnd },
  );
}

describe("a saved session's report", () => {
  const waits = [user(), fails(), decided("wait", { waitUntil: START + 1e7 })];

  test.for([
    ["asking", [user(), says("Which database should I use?")], false],
    ["gave-up", [user(), fails()], false],
    ["gave-up", [user(), says("I'll now run the tests.")], false],
    ["gave-up", [user(), { ...says("The three causes are"), stop: "length" }], false],
    [
      "crashed",
      [user(), says(), FINISHED, note("any", "Wake up."), record("stamina:resumed", { afterCrash: false })],
      false,
    ],
    ["crashed", [user(), says(), FINISHED, launch(2)], false],
    [
      "asking",
      [user(), says(), decided("ask", { outcome: "asking" }), decided("retry", { rule: "model-chosen" })],
      false,
    ],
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

  test("tells a supervised task from a later one of the user's by their order", async () => {
    const night = [user(), says(), FINISHED, launch(1), user(), says(), FINISHED];
    expect((await read(night)).chronicle.journal.wasSupervised).toBe(true);
    expect((await read([...night, user()])).chronicle.journal.wasSupervised).toBe(false);
  });

  test("has a row for each prompt, and none for an answer or a steering message", async () => {
    const asked = decided("ask", { outcome: "asking" });
    const first = [launch(1), user("One"), ...step(bash("ls"), ""), user("Quickly"), says(), FINISHED];
    const second = [launch(1), user("Two"), says("Which?"), asked];
    const rows = async (drafts) => (await read(drafts)).report.prompts.map(({ text, outcome }) => `${text} ${outcome}`);

    expect(await rows([...first, ...second])).toEqual(["One finished", "Two asking"]);
    expect(await rows([...first, ...second, launch(2), user("This one")])).toEqual(["One finished", "Two crashed"]);
  });

  test("keeps the cause of giving up, and the question of a run that finished", async () => {
    const ends = async (ending) => (await read([user("Do it"), says("Shall I push?"), decided("any", ending)])).report;
    expect(await ends({ outcome: "gave-up", giveUpCause: "model" })).toMatchObject({ cause: "model", task: "Do it" });
    expect(await ends({ outcome: "finished", question: "Push?" })).toMatchObject({
      question: "Push?",
      answer: "Shall I push?",
    });
  });

  test.for([
    ["bash: npm test", [calls(bash("npm test"))]],
    ["a request to the model", step(bash("npm test"), "ok")],
    ["a request to the model", [calls(bash("npm test")), launch(1, true), user("[pi-stamina restart]")]],
    ["the review", [says(), activityRecord("the review")]],
    [
      `a wait (usage limit) until ${localTime(START + 1e7, START)}`,
      [fails(), decided("wait", { waitUntil: START + 1e7, waitLabel: "usage limit" })],
    ],
  ] as const)("says what runs now: %s", async ([doing, drafts]) => {
    const since = new Date(START + drafts.length * 1000).toISOString();
    expect((await read([user(), ...drafts], { isLive: true })).report.now).toEqual({ doing, since });
  });

  test("holds to a supervisor's end until the run moves, whatever the clock has done", async () => {
    const outcomeWith = async (end, ...later) => {
      const supervisorsEnd = { outcome: "gave-up", reason: "too many restarts", ...end };
      return (await read([launch(1), user(), ...later], { supervisorsEnd })).report.outcome;
    };
    expect(await outcomeWith({ afterId: "e1", at: 0 }, record("other", {}))).toBe("gave-up");
    expect(await outcomeWith({ afterId: "e1", at: START * 2 }, says(), FINISHED)).toBe("finished");
    // Version 1 has only the time.
    expect(await outcomeWith({ at: START + 1500 })).toBe("gave-up");
    expect(await outcomeWith({ at: START + 1500 }, says(), FINISHED)).toBe("finished");
  });
});

describe("the screen", () => {
  async function screenOf(drafts, checkOutput?) {
    const { report, chronicle } = await read(drafts);
    return reportScreen(report, chronicle, { next: nextStep(report.outcome, { id: "a" }), now: START, checkOutput });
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
      /^Outcome +asking[^]*Postgres or SQLite\?[^]*failed: npm test[^]*\$1\.00; tokens 2k in[^]*█▁ peak 8k[^]*1 failed check, 1 crash\n.* check .*\n.* crash /,
    );
    expect(lines.at(-1)).toBe('  pi-stamina resume --session a "your answer"');
  });

  test("leads with the work, and says so when there is none", async () => {
    const { report, chronicle } = await read([user(), says("It is mended."), FINISHED]);
    const shown = (more) => reportScreen({ ...report, ...more }, chronicle, { next: { lead: "" }, now: START });
    const files = Array.from({ length: 50 }, (_, n) => ({ path: `src/${n}.ts`, status: "modified" }));
    const lines = shown({ changes: { files, commits: 2 }, lookAt: [{ path: "a.test.ts", reason: "it was deleted" }] });

    expect(lines.length).toBeLessThan(24);
    expect(lines.join("\n")).toMatch(
      /^Outcome.*\nChanges +50 files changed, 2 commits\n +modified src\/0.ts[^]*… \d+ more.*\nLook at +a.test.ts.*\nAnswer +It is mended/,
    );
    expect(shown({ changes: { files: [], commits: 0 } })[1]).toMatch(/nothing has changed/);
  });

  test("shows a few changed files and a long path's reason, however much else there is to say", async () => {
    const { report, chronicle } = await read([user(), says(), FINISHED]);
    const files = ["a", "b", "c"].map((path) => ({ path, status: "added" as const }));
    const lookAt = Array.from({ length: 20 }, () => ({ path: "deep/".repeat(15), reason: "deleted" }));
    const crowded = { ...report, changes: { files, commits: 0 }, lookAt };
    const screen = reportScreen(crowded, chronicle, { next: { lead: "" }, now: START }).join("\n");

    expect(screen).toMatch(/added +a\n +added +b\n +added +c\n/);
    expect(screen.match(/deleted/g)).toHaveLength(20);
  });

  test("gives an objection in words, and counts the objections", async () => {
    const review = { accepted: false, objection: "It drops a row." };
    const lines = await screenOf([user(), says(), decided("retry", { review })]);
    expect(lines.join("\n")).toMatch(
      /Review +objects, after 1 round\nObjection It drops a row.[^]*Timeline +1 objection/,
    );
  });

  test("calls a hang-up a hang-up, once", async () => {
    const stopped = (reason) => decided("leave", { outcome: "stopped", rule: "interrupted", reason });
    const night = [user(), stopped("the terminal hung up"), stopped("it was told to end")];

    expect((await screenOf(night))[0]).toMatch(/hung up/);
    expect((await screenOf([...night, user(), says(), FINISHED])).filter((line) => /stopped  /.test(line))).toEqual([
      expect.stringContaining("hung up"),
    ]);
  });

  test("shows the end of a failed check's output, without its colours", async () => {
    const failed = decided("give-up", { outcome: "gave-up", check: { command: "make", passed: false } });
    const lines = await screenOf([user(), says(), failed], `${"noise\n".repeat(99)}\u001b[31m1 test failed\u001b[0m\n`);
    expect(lines).toContain("          1 test failed");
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

  test("sends the prompts that are left before it asks for more", () => {
    expect(nextStep("finished", { id: "a" }, { hasUnsent: true }).command).toBe("pi-stamina resume --session a");
  });

  test("is not offered while another process has the session", () => {
    expect(nextStep("asking", { id: "a" }, { openIn: 7 })).toEqual({ lead: expect.stringContaining("process 7") });
  });
});

describe("the Markdown", () => {
  test("keeps every outside text as text", async () => {
    const text = "``` `x` [a](http://a.example) ![b](b.png) <img src=x> @someone #12 **c**\n# d\n| e |";
    const ending = {
      outcome: "gave-up",
      giveUpCause: "check",
      reason: text,
      question: text,
      check: { command: text, passed: false },
    };
    const { report, chronicle } = await read([user(text), says(`${text}!`), decided("give-up", ending)]);
    const work = {
      changes: { files: [{ path: text, status: "added" }], commits: 0 },
      lookAt: [{ path: text, reason: text }],
      review: { rounds: 1, accepted: false, objection: text },
      assumed: [text],
    };
    const html = marked.parse(reportMarkdown({ ...report, ...work } as never, chronicle, START)) as string;

    expect(html.match(/@someone/g)).toHaveLength(10);
    expect(html.replace(/<code[^>]*>[^<]*<\/code>/g, "")).not.toMatch(/someone|<a |<img|<strong|<table|<h1/);
    expect(html).toContain("Cause: check");
  });
});

describe("the notifier", () => {
  test("gets none of the session's text but the question", async () => {
    const { report } = await read([user("SECRET"), calls(bash("echo SECRET")), says("SECRET")], { isLive: true });
    const processes = scriptedProcesses(() => ({}));
    const more = { assumed: ["SECRET"], review: { rounds: 2, accepted: false, objection: "SECRET" } };
    await sendReport("page-me", { ...report, ...more }, { processes, profile: fakeProfile(), cwd: "/", warn() {} });

    expect(processes.commands[0].input).not.toContain("SECRET");
    expect(JSON.parse(processes.commands[0].input)).toMatchObject({ cwd: "/", review: { rounds: 2 } });
  });

  test.for([
    ["the model asks", { outcome: "asking" }, "Which?"],
    ["needs no answer", { outcome: "finished" }, undefined],
    ["quotes a reviewer", { outcome: "asking", review: { accepted: false, objection: "Which?" } }, undefined],
  ] as const)("and a question that %s", async ([, ending, sent]) => {
    const { report } = await read([user(), says(), decided("ask", { ...ending, question: "Which?" })]);
    const processes = scriptedProcesses(() => ({}));
    await sendReport("page-me", report, { processes, profile: fakeProfile(), cwd: "/", warn() {} });
    expect(JSON.parse(processes.commands[0].input).question).toBe(sent);
  });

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
});
