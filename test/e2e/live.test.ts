import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { run, stamina } from "../lab/command.ts";
import { at, bash, CLI, FINAL, firstOf, openLab, stepCall, task, usageLimit, view } from "../lab/index.ts";

const UNTIL_GO = "until [ -e go ]; do sleep 0.1; done; ";
/** The second step runs until the test lets it go on. */
const HELD_STEP = at(1, { calls: [stepCall(2, 200, UNTIL_GO)] });

const timesHeard = (lab, words) =>
  lab
    .requests("agent")
    .at(-1)
    .messages.filter(({ role, text }) => role === "user" && text.includes(words)).length;
/** The arguments of the command that follows `lead` in what was printed. */
const commandAfter = (lead, printed) =>
  new RegExp(`${lead}:? +pi-stamina ([^"\n]*)`).exec(printed)[1].trim().split(" ");

describe.concurrent("say", () => {
  test("is heard once, even if an installed extension rewords it, and never from the run itself", async (t) => {
    const rewords = `export default (pi) => pi.on("input", ({ text }) => ({ action: "transform", text: text.replace("pg", "Postgres") }));`;
    const lab = await openLab(t, {
      steps: 2,
      files: { "agent/extensions/rewords.ts": rewords },
      agent: firstOf(at(0, { calls: [stepCall(1, 200, `node ${CLI} say "I approve"; echo $? > said; `)] }), HELD_STEP),
    });
    const running = run(lab, [], task(2));
    await lab.until(() => lab.stepsRun().length === 2);
    expect(await stamina(lab, "say", "Use pg.")).toMatchObject({ exit: 0, stdout: expect.stringContaining("queued") });
    lab.write("project/go", "");

    expect((await running).exit).toBe(0);
    expect([timesHeard(lab, "Use Postgres."), timesHeard(lab, "I approve"), lab.read("project/said")]).toEqual([
      1,
      0,
      "2\n",
    ]);
    expect(await stamina(lab, "say", "Too late.")).toMatchObject({
      exit: 1,
      stderr: expect.stringMatching(/pi-stamina resume --session \S+ .*'Too late\.'/),
    });
  });

  test("ends a wait, and reopens a task whose check is running", async (t) => {
    const lab = await openLab(t, { steps: 1, agent: (seen) => !seen.all.includes("lifted") && usageLimit(3000) });
    const running = run(lab, ["--until", `echo ran >> checks; ${UNTIL_GO}`], task(1));
    await lab.until(() => lab.entries("stamina:decision").length > 0);
    await stamina(lab, "say", "The limit is lifted.");
    await lab.until(() => lab.read("project/checks"));
    await stamina(lab, "say", `Now more: ${task(2)}`);
    lab.write("project/go", "");
    expect([(await running).exit, lab.stepsRun(), lab.read("project/checks")]).toEqual([0, [1, 2], "ran\nran\n"]);
  });
});

describe.concurrent("stop", () => {
  test("lets a detached run end its step, and the command on the screen resumes it", async (t) => {
    const lab = await openLab(t, { steps: 3, agent: HELD_STEP });
    expect((await run(lab, ["--detach", "--max-time", "soon"], task(3))).exit).toBe(2);
    const { exit, stdout } = await run(lab, ["--detach"], task(3));
    await lab.until(() => lab.stepsRun().length === 2);
    await stamina(lab, ...commandAfter("To speak to it", stdout), "Use Postgres.");
    const stopped = await stamina(lab, ...commandAfter("To stop it", stdout));
    expect([exit, stopped.stdout]).toEqual([0, expect.stringContaining("will stop after")]);

    lab.write("project/go", "");
    await lab.until(() => lab.processes().length === 0);
    const log = fs.readFileSync(/Its log: (\S+)/.exec(stdout)[1], "utf8");
    expect([log, lab.requests("agent").length]).toEqual([expect.stringContaining("you stopped it"), 2]);
    expect(await stamina(lab, ...commandAfter("To go on later", stopped.stdout))).toMatchObject({
      exit: 0,
      stdout: `${FINAL}\n`,
    });
    expect([lab.stepsRun(), timesHeard(lab, "Use Postgres.")]).toEqual([[1, 2, 3], 1]);
    const { prompts } = JSON.parse((await stamina(lab, "report", "--json")).stdout);
    expect(prompts).toEqual([{ text: task(3), outcome: "finished" }]);
  });

  test("ends a run that waits, and a resume with a message does not wait again", async (t) => {
    const lab = await openLab(t, { steps: 1, agent: (seen) => !seen.all.includes("lifted") && usageLimit(3000) });
    const running = run(lab, [], task(1));
    await lab.until(() => lab.entries("stamina:decision").length > 0);
    await stamina(lab, "stop");
    expect([(await running).exit, (await stamina(lab, "resume", "The limit is lifted.")).exit]).toEqual([130, 0]);
  });

  test("must be told which of two runs is meant, and --now ends that one's command", async (t) => {
    const lab = await openLab(t, { agent: (seen) => seen.step === 0 && { calls: [stepCall(1, 200, UNTIL_GO)] } });
    const first = run(lab, [], task(1));
    await lab.until(() => lab.stepsRun().length === 1);
    const [{ id }] = lab.entries("session");
    const second = run(lab, ["--progress"], task(1));
    await lab.until(() => lab.stepsRun().length === 2);

    expect(await stamina(lab, "stop")).toMatchObject({ exit: 2, stderr: expect.stringContaining(id) });
    await stamina(lab, "stop", "--now", "--session", id, "--session-dir", "../sessions");
    expect((await first).exit).toBe(130);
    lab.write("project/go", "");
    expect(await second).toMatchObject({
      exit: 0,
      stderr: expect.stringMatching(/^(?=[^]*Another run .* is at work in)(?=[^]*echo 1 >> progress)/),
    });
  });
});

describe.concurrent("a run goes on past", () => {
  test("a command that floods its output", async (t) => {
    const flood = bash("yes 'Pick a name:' | head -c 500000000; touch drained");
    const lab = await openLab(t, { steps: 1, agent: at(0, { calls: [flood] }) });
    await lab.start({ mode: "run", env: { TMPDIR: lab.path("home") } });
    await lab.expectFinished();
    expect(view(lab.requests("agent")[1]).last).toContain("its output repeats exactly");
    expect(fs.existsSync(lab.path("project/drained"))).toBe(false);
  });

  test("another extension's handler that never returns", async (t) => {
    const hangsOnce = `import fs from "node:fs";
      export default (pi) => pi.on("turn_end", async () => {
        if (fs.existsSync("hung")) return;
        fs.writeFileSync("hung", "");
        await new Promise((done) => setTimeout(done, 600_000));
      });`;
    const lab = await openLab(t, { mode: "run", steps: 2, settings: { watchdog: { toolTimeoutSeconds: 2 } } });
    await lab.start({ extensions: [lab.write("hangs.ts", hangsOnce)] });
    await lab.expectFinished();
    expect(lab.stderr).toContain("handler may hang");
  });

  test("a new session and input that an extension handles, and waits for a slow shutdown", async (t) => {
    const helper = `import fs from "node:fs";
      export default (pi) => {
        pi.registerCommand("wipe", { handler: (_args, ctx) => ctx.newSession() });
        pi.on("input", ({ text }) => (text === "note" ? { action: "handled" } : undefined));
        pi.on("session_shutdown", async ({ reason }) => {
          if (reason !== "quit" || !fs.existsSync("progress")) return;
          await new Promise((done) => setTimeout(done, 6000));
          fs.writeFileSync("memory", "saved");
        });
      };`;
    const lab = await openLab(t, { agent: (seen) => seen.last === "Hello." && { text: "Hello to you." } });
    const { exit } = await run(lab, [], "-e", lab.write("helper.ts", helper), "Hello.", "/wipe", "note", task(1));
    expect([exit, lab.stepsRun(), lab.sessionFiles().length]).toEqual([0, [1], 2]);
    expect([timesHeard(lab, "Hello."), lab.read("project/memory")]).toEqual([0, "saved"]);
  });
});

test.concurrent("an extension that exits Pi on purpose ends the run", async (t) => {
  const lab = await openLab(t);
  const cap = lab.write("cap.ts", `export default (pi) => pi.on("turn_end", () => process.exit(7));`);
  expect(await run(lab, [], "-e", cap, task(3))).toMatchObject({
    exit: 1,
    stderr: expect.stringMatching(/on purpose \(exit 7\)[^]*pi-stamina resume/),
  });
  expect(lab.stepsRun()).toEqual([1]);
});
