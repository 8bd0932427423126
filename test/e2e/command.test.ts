import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { at, bash, CLI, firstOf, killPi, openLab, ROOT, runLab, stepCall, task } from "../lab/index.ts";
import { FIXTURES, scratchFolder } from "../unit/recovery/builders.ts";

function command(args: string[], { cwd = scratchFolder(), input = "" } = {}) {
  const env = { HOME: cwd, PATH: process.env.PATH };
  return spawnSync(process.execPath, [CLI, ...args], { cwd, env, input, encoding: "utf8" });
}

test("help and the version go to stdout", () => {
  const { version } = JSON.parse(fs.readFileSync(`${ROOT}/package.json`, "utf8"));
  expect(command(["--version"])).toMatchObject({ status: 0, stdout: `${version}\n` });
  expect(command(["run", "--help"])).toMatchObject({ status: 0, stdout: expect.stringContaining("Exit codes") });
});

test.for([
  ["", "Name a command"],
  ["scan --limit 0", "--limit takes a whole number"],
  ["recover --jsno", "--jsno"],
  ["run -- --no-session hello", "cannot use --no-session"],
  ["run -- -c --session-id x hello", "cannot be used together"],
  ["run -- --model m", "needs a prompt"],
  ["run --max-time 8 -- hello", "with its unit"],
])("the wrong call '%s' exits 2 and names its cause", ([args, cause]) => {
  expect(command(args.split(" ").filter(Boolean))).toMatchObject({
    status: 2,
    stdout: "",
    stderr: expect.stringContaining(cause),
  });
});

test("recover prints this folder's newest session and writes nothing", () => {
  const cwd = scratchFolder();
  const crashed = fs.readFileSync(`${FIXTURES}/background-sigkill.jsonl`, "utf8");
  fs.writeFileSync(`${cwd}/a.jsonl`, crashed.replace("/srv/demo/project", cwd));
  expect(command(["recover", "--session-dir", "."], { cwd }).stdout).toContain("Subtask: audit the parser");
  expect(JSON.parse(command(["recover", "--json", "a.jsonl"], { cwd }).stdout)).toMatchObject({
    needsRecovery: true,
    loose: [{ kind: "agent" }],
  });
  expect(fs.readdirSync(cwd)).toEqual(["a.jsonl"]);
  expect(command(["recover", `${ROOT}/package.json`])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("is not a Pi session"),
  });
});

test("scan gives counts, with no session text and no colour in a pipe", () => {
  const { stdout } = command(["scan", "--limit", "99", "--session-dir", FIXTURES]);
  expect(stdout).toContain("25 sessions, 18 to recover.");
  expect(stdout).not.toMatch(/audit|[^\P{Cc}\n]/u);
  const json = command(["scan", "--json", "--session-dir", FIXTURES]).stdout;
  expect(JSON.parse(json)).toHaveLength(20);
  expect(json).not.toContain("audit");
});

describe("run", () => {
  test("a Pi that dies before it saves gets the same prompt and session again, three times", () => {
    const cwd = scratchFolder();
    fs.writeFileSync(`${cwd}/pi`, '#!/bin/sh\necho "$(cat) $*"\nkill -9 $$\n', { mode: 0o755 });
    const { status, stdout, stderr } = command(["run", "--pi", "./pi", "--", "-p", "- a list", "--model", "m"], {
      cwd,
      input: "piped",
    });
    const launches = stdout.trimEnd().split("\n");
    expect(launches[0].replace(ROOT, "ROOT")).toMatch(/^piped- a list --model m -e ROOT --session \S+ -p -- /);
    expect([status, launches.length, new Set(launches).size]).toEqual([1, 4, 1]);
    expect(stderr).toContain("3 restarts made no progress");
  });

  test("a budget that cannot be read is exit 2, and starts nothing", () => {
    const cwd = scratchFolder();
    fs.mkdirSync(`${cwd}/.pi`);
    fs.writeFileSync(`${cwd}/.pi/stamina.json`, '{ "budget": { "maxCost": "five" } }');
    expect(command(["run", "--pi", "./none", "--", "hi"], { cwd })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("budget.maxCost"),
    });
  });

  test("a missing Pi is named", () => {
    expect(command(["run", "--pi", "./none", "--", "hi"])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("/none was not found"),
    });
  });

  test.concurrent("a continued run that is killed twice finishes in one session, with its later prompt", async (t) => {
    const later = "Now say goodbye.";
    const kills = firstOf(at(2, killPi(3)), at(4, killPi(5)));
    const lab = await openLab(t, {
      steps: 6,
      agent: (seen, ...rest) => (seen.last === later ? { text: "Goodbye." } : kills(seen, ...rest)),
    });
    await lab.seed({ prompt: task(1) });
    await lab.run({ mode: "run", args: ["--continue", task(6)], prompt: later });
    expect([lab.exit, lab.stdout, lab.stepsRun(), lab.sessionFiles().length]).toEqual([
      0,
      "Goodbye.\n",
      [1, 2, 3, 4, 5, 6],
      1,
    ]);
  });

  test.concurrent("an uncaught error in mid-turn is restarted, between an opening and a closing line", async (t) => {
    const lab = await openLab(t, {
      mode: "run",
      agent: at(2, { calls: [stepCall(3, 200, "kill -USR2 $PPID; sleep 9; ")] }),
    });
    const crasher = `export default () => void process.on("SIGUSR2", () => { throw new Error("Oops"); });`;
    await lab.start({ extensions: [lab.write("crasher.ts", crasher)] });
    await lab.expectFinished();
    expect(lab.notices().map((line) => line.replace("pi-stamina: ", ""))).toEqual([
      expect.stringMatching(/^Session [\w-]{36}\. No budget/),
      "Ended the command that Pi had left running.",
      "Pi crashed (exit 1). Starting it again (restart 1).",
      expect.stringMatching(/^Finished after \d+s, \d turns, \$0.00: /),
      expect.stringMatching(/^To ask for more: pi-stamina resume --session [\w-]{36} /),
    ]);
  });

  test.concurrent("a question exits 3, also when the package is installed in Pi too", async (t) => {
    const lab = await runLab(t, {
      mode: "run",
      piSettings: { packages: [ROOT] },
      agent: () => ({ text: "Which database should I use?" }),
    });
    expect([lab.exit, lab.stdout]).toEqual([3, "Which database should I use?\n"]);
  });

  test.concurrent.for([
    ["SIGTERM", 143],
    ["SIGINT", 130],
  ] as const)("%s is passed on, and nothing is restarted", async ([signal, code], t) => {
    const lab = await openLab(t, { mode: "run", agent: () => ({ calls: [bash("touch started; sleep 60")] }) });
    await lab.start();
    await lab.until(() => fs.existsSync(lab.path("project/started")));
    lab.pi.child.kill(signal);
    await lab.pi.exited;
    expect([lab.exit, lab.requests().length]).toEqual([code, 1]);
    expect(lab.entries("stamina:decision").at(-1).data).toMatchObject({ outcome: "stopped", rule: "interrupted" });
  });
});
