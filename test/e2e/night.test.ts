import { spawn } from "node:child_process";
import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { call } from "../fixtures/extensions/index.ts";
import { run, stamina } from "../lab/command.ts";
import { at, bash, CLI, FINAL, firstOf, limited, openLab, ROOT, stepCall, task, view } from "../lab/index.ts";

const SUBAGENTS = `${ROOT}/node_modules/@tintinweb/pi-subagents`;
const QUESTION = "Which database should I target?";

const isRunning = (lab, file) => lab.processes().includes(Number(lab.read(`project/${file}`)));

function priced(lab) {
  const models = JSON.parse(lab.read("agent/models.json"));
  for (const model of models.providers.mock.models)
    model.cost = { input: 100, output: 100, cacheRead: 0, cacheWrite: 0 };
  lab.write("agent/models.json", models);
}

describe.concurrent("a night", () => {
  test("with a kill, a limit and a question is finished in the morning by the command on the screen", async (t) => {
    const daemon = "nohup sleep 60 >/dev/null 2>&1 & echo $! > daemon.pid; ";
    const killer = "echo $$ > shell.pid; kill -9 $PPID; exec sleep 60 >/dev/null 2>&1; ";
    let atRestart;
    const lab = await openLab(t, {
      steps: 5,
      piSettings: { shellCommandPrefix: "LAST=5" },
      agent: firstOf(
        (seen, running) =>
          void (atRestart ??= seen.last.includes("restart]")
            ? ["daemon.pid", "shell.pid"].map((file) => isRunning(running, file))
            : undefined),
        at(0, { calls: [stepCall(1, 200, daemon)] }),
        at(1, { calls: [stepCall(2, 200, killer)] }),
        limited(2, 1),
        (seen) => seen.step === 3 && !seen.all.includes("Postgres") && { text: QUESTION },
        at(4, { text: "All done. The tests pass." }),
      ),
    });
    const options = [
      "--until",
      '[[ $(tail -1 progress) = "$LAST" ]]',
      "--report",
      "../r.json",
      "--notify",
      "cat >> ../told",
    ];
    const first = await run(lab, options, "--api-key", "sk-secret", task(5));
    const [{ id }] = lab.entries("session");
    expect([first.exit, first.stdout, atRestart]).toEqual([3, `${QUESTION}\n`, [true, false]]);
    expect(first.stderr.split("\n")[0]).toContain(`Session ${id}`);
    expect(JSON.parse(lab.read("r.json"))).toMatchObject({ outcome: "asking", question: QUESTION, restarts: 1 });
    const [saved] = fs.globSync(lab.path("agent/stamina-runs/*.json"));
    expect([fs.statSync(saved).mode & 0o777, fs.readFileSync(saved, "utf8").includes("sk-secret")]).toEqual([
      0o600,
      false,
    ]);

    const sent = lab.requests().length;
    expect(await stamina(lab, "resume")).toMatchObject({ exit: 3, stdout: `${QUESTION}\n` });
    expect(lab.requests()).toHaveLength(sent);
    const onScreen = /To answer: pi-stamina (.*) "your answer"/.exec(first.stderr)[1].split(" ");
    expect(await stamina(lab, ...onScreen, "Use Postgres.")).toMatchObject({ exit: 0, stdout: `${FINAL}\n` });
    expect(lab.stepsRun()).toEqual([1, 2, 3, 4, 5]);
    expect(
      lab
        .read("told")
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line)),
    ).toMatchObject([{ outcome: "asking" }, { outcome: "finished", check: { passed: true } }]);
    expect(lab.entries("stamina:user-input")).toEqual([]);

    const total = lab.requests().length;
    expect([(await stamina(lab, "resume")).exit, lab.requests().length]).toEqual([0, total]);
  });

  test("stops at the prompt that is over budget, and resume sends the rest, with the check on the last", async (t) => {
    const later = "[pi-stamina restart] is how my own words open. Publish.";
    const lab = await openLab(t, {
      settings: { budget: { maxTurns: 1 } },
      agent: (seen) => seen.last === later && { text: "Published." },
    });
    const first = await run(lab, ["--max-turns", "2", "--until", "echo ran >> checks"], task(3), later);
    expect([first.exit, lab.requests().length]).toEqual([4, 2]);
    expect(first.stderr).toContain(`Not sent: ${later}`);

    expect(await stamina(lab, "resume", "--max-turns", "9")).toMatchObject({ exit: 0, stdout: "Published.\n" });
    expect([lab.stepsRun(), lab.read("project/checks"), lab.entries("stamina:user-input").length]).toEqual([
      [1, 2, 3],
      "ran\n",
      1,
    ]);
  });

  test("has its session to itself, and Pi stops when its supervisor is killed", async (t) => {
    const waits = bash("env | grep -c STAMINA_SUPERVISED > orders; echo $PPID > pi.pid; sleep 60");
    const lab = await openLab(t, { agent: () => ({ calls: [waits] }) });
    const first = run(lab, [], task(1));
    await lab.until(() => lab.read("project/pi.pid"));
    for (const second of [run(lab, [], "--continue", "Go on."), stamina(lab, "resume")])
      expect(await second).toMatchObject({ exit: 2, stderr: expect.stringContaining("is in use by process") });

    first.child.kill("SIGKILL");
    await lab.until(() => lab.processes().length === 0);
    expect([lab.read("project/orders"), lab.entries("stamina:decision").at(-1).data.rule]).toEqual([
      "0\n",
      "interrupted",
    ]);
  });

  test("gets past a tool that ignores its abort, and a Pi that stays after its answer", async (t) => {
    const lab = await openLab(t, {
      steps: 1,
      settings: { watchdog: { toolTimeoutSeconds: 0.2 } },
      agent: at(0, call("lookup", {})),
    });
    const stubborn = `export default (pi) => { setInterval(() => {}, 1000); pi.registerTool({ name: "lookup", label: "l",
      description: "l", parameters: { type: "object", properties: {} }, execute: () => new Promise(() => {}) }); };`;
    expect(await run(lab, [], "-e", lab.write("stubborn.ts", stubborn), task(1))).toMatchObject({
      exit: 0,
      stdout: `${FINAL}\n`,
    });
    expect(view(lab.requests()[1]).last).toContain("the tool lookup gave no sign of life");
  });

  test("with a budget of money is refused on a model with no price, and /recover exits by the true outcome", async (t) => {
    const lab = await openLab(t, { agent: () => ({ text: QUESTION }) });
    expect(await run(lab, ["--max-cost", "1"], task(1))).toMatchObject({
      exit: 2,
      stderr: expect.stringContaining("has no price"),
    });
    expect(lab.requests()).toEqual([]);
    expect((await run(lab, [], "--continue", "/recover")).exit).toBe(3);
    expect([(await run(lab, [], "--continue", "/recover")).exit, lab.requests("agent").length]).toEqual([3, 1]);
  });

  test("that ends on a question leaves no command behind, and the answer comes with word of the lost agent", async (t) => {
    const delegate = call("Agent", {
      subagent_type: "general-purpose",
      description: "steps",
      prompt: task(1),
      run_in_background: true,
    });
    const lab = await openLab(t, {
      piSettings: { packages: [ROOT, SUBAGENTS] },
      agent(seen, running, { tools }) {
        if (!tools.includes("Agent")) return { calls: [bash("sleep 60")] };
        return running.times(1) ? delegate : { text: seen.all.includes("Postgres") ? "Done." : QUESTION };
      },
    });
    // An agent's command starts after the session has closed only by chance. This starts a watched command then for sure.
    const late = `import { spawn } from "node:child_process"; import fs from "node:fs";
      export default (pi) => pi.on("session_shutdown", () => void setTimeout(() => {
        if (fs.existsSync("late.pid")) return;
        const child = spawn("sh", ["-c", "sleep 61"], { detached: true, stdio: "ignore" });
        fs.writeFileSync("late.pid", String(child.pid));
        child.unref();
      }, 500));`;
    expect((await run(lab, ["--until", "sleep 61"], "-e", lab.write("late.ts", late), "Delegate.")).exit).toBe(3);
    expect([lab.read("project/late.pid") > 0, lab.processes()]).toEqual([true, []]);

    expect((await stamina(lab, "resume", "--until", "true", "Postgres.")).exit).toBe(0);
    expect(view(lab.requests().at(-1)).all).toMatch(/<loose-threads>[^]*Postgres\./);
    // A new check is run without a word to the model.
    const sent = lab.requests("agent").length;
    const { exit } = await stamina(lab, "resume", "--until", "echo ran > checks");
    expect([exit, lab.read("project/checks"), lab.requests("agent").length]).toEqual([0, "ran\n", sent]);
  });

  test("in another agent folder continues that folder's session, and names it in the command", async (t) => {
    const lab = await openLab(t);
    fs.cpSync(lab.path("agent"), lab.path("other"), { recursive: true });
    const there = ["--agent-dir", "../other", "--model", "mock/big"];
    await stamina(lab, "run", "--", ...there, task(1));
    const { exit, stderr } = await stamina(lab, "run", "--", ...there, "--continue", task(2));
    expect([exit, lab.stepsRun()]).toEqual([0, [1, 2]]);
    expect(stderr).toContain(`--agent-dir ${lab.path("other")}`);
  });

  test("says that it waits for an open standard input, for no longer than its time", async (t) => {
    const lab = await openLab(t);
    const child = spawn(process.execPath, [CLI, "run", "--max-time", "2.5s", "--", "hi"], {
      cwd: lab.path("project"),
      env: lab.env,
    });
    const [said, exit] = await Promise.all([child.stderr.toArray(), new Promise((done) => child.on("exit", done))]);
    expect([exit, said.join("")]).toEqual([4, expect.stringContaining("Waiting for standard input")]);
  });
});

describe.concurrent.for([
  ["that loads us", [ROOT, SUBAGENTS]],
  ["that does not load us", [SUBAGENTS]],
])("a background agent %s", ([, packages]) => {
  async function delegating(t, steps) {
    const lab = await openLab(t, {
      piSettings: { packages },
      settings: { watchdog: { closingQuestion: false } },
      files: { "agent/subagents.json": { reportUsage: true } },
      agent(seen, running, { tools }) {
        if (!tools.includes("Agent"))
          return seen.step < steps && { calls: [stepCall(seen.step + 1, 200, "sleep 0.3; ")] };
        if (running.times(1))
          return call("Agent", {
            subagent_type: "general-purpose",
            description: "steps",
            prompt: task(steps),
            run_in_background: true,
          });
        if (!seen.all.includes(FINAL)) return { text: "I have handed the work over." };
        if (running.times(1, "fetch"))
          return call("get_subagent_result", { agent_id: /Agent ID: (\S+)/.exec(seen.all)[1] });
        return { text: "The agent has finished." };
      },
    });
    priced(lab);
    return lab;
  }

  test("is waited for, and its spending is counted once", async (t) => {
    const lab = await delegating(t, 3);
    expect(await run(lab, ["--report", "../r.json"], "Delegate.")).toMatchObject({
      exit: 0,
      stdout: "The agent has finished.\n",
    });
    const files = fs.globSync(lab.path("{sessions,agent}/**/*.jsonl"));
    const messages = files.flatMap((file) =>
      fs
        .readFileSync(file, "utf8")
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line).message),
    );
    const costOf = (role) =>
      messages.reduce((sum, message) => sum + ((message?.role === role && message.usage?.cost.total) || 0), 0);
    expect([files.length, costOf("toolResult") > 0]).toEqual([2, true]);
    expect(JSON.parse(lab.read("r.json")).cost).toBeCloseTo(costOf("assistant"), 6);
  });

  test("stops when the parent's money is spent", async (t) => {
    const lab = await delegating(t, 100);
    expect((await run(lab, ["--max-cost", "3", "--report", "../r.json"], "Delegate.")).exit).toBe(4);
    expect(lab.stepsRun().length).toBeGreaterThan(0);
    expect(JSON.parse(lab.read("r.json")).cost).toBeLessThan(4);
  });
});
