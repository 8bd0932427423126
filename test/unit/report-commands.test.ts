import fs from "node:fs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { channelForRun } from "../../adapters/cli/channel.ts";
import { chosenSession } from "../../adapters/cli/named-session.ts";
import { close } from "../../adapters/cli/closing.ts";
import { report } from "../../adapters/cli/report.ts";
import { saveEnd } from "../../adapters/cli/run-ends.ts";
import { keyOf, saveRun } from "../../adapters/cli/saved-runs.ts";
import { scan } from "../../adapters/cli/scan.ts";
import { showProgress, watch } from "../../adapters/cli/watch.ts";
import { diskFiles } from "../../adapters/disk/file-system.ts";
import { scriptedProcesses } from "../../adapters/fake/process-runner.ts";
import { piSessionFiles } from "../../adapters/pi/session-files/index.ts";
import { RUN_START } from "../../core/report/progress.ts";
import { runClaim } from "../../core/supervisor/claims.ts";
import { piCall, piLines, piResult, PLACES, profileWith, saved, scratchFolder } from "./recovery/builders.ts";

const record = (customType, data) => ({ type: "custom", customType, data });
const launch = (runStartedAt = 1, more = {}) => record("stamina:launch", { runStartedAt, isRestart: false, ...more });
const decided = (more) => record("stamina:decision", { policy: "p", action: "a", reason: "the reason", ...more });
const asks = (content) => ({ role: "user", content });
const ANSWER = { role: "assistant", content: [{ type: "text", text: "Done." }], stopReason: "stop" };
const command = (id, text) => ({ ...piCall(id, "bash", { command: text }), usage: { cost: { total: 0.25 } } });
const ended = (outcome) => [launch(), asks("The task"), ANSWER, decided({ outcome })];

/** The commands on real files. `meanwhile` holds what happens during each of their sleeps. */
function machine() {
  const root = scratchFolder();
  const [cwd, sessionDir] = [`${root}/project`, `${root}/sessions`];
  fs.mkdirSync(`${cwd}/.git`, { recursive: true });
  const places = { ...PLACES, agentDir: `${root}/agent` };
  const [held, meanwhile] = [new Set(), []];
  const holders = {
    hold: () => () => {},
    holderOf: (id) => (held.has(id) ? { pid: 7, boundary: 0, since: 0 } : undefined),
  };
  const processes = scriptedProcesses();
  processes.alive.add(7);
  const ports: any = {
    ...profileWith({ holders }),
    cwd,
    places,
    processes,
    files: diskFiles,
    companions: [],
    clock: { now: () => Date.now(), sleepUntil: async () => meanwhile.shift()?.() },
    archive: () => piSessionFiles(places, { sessionDir }),
  };
  let age = 1000;
  function write(id, entries, folder = cwd) {
    const path = saved(`${piLines({ id, cwd: folder }, ...entries).join("\n")}\n`, sessionDir, `${id}.jsonl`);
    const time = Date.now() / 1000 - age--;
    fs.utimesSync(path, time, time);
    return { id, path, cwd: folder };
  }
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    const spy = vi.spyOn(process[name], "write").mockImplementation((text) => Boolean((output[name] += text)));
    onTestFinished(() => spy.mockRestore());
  }
  const keepRun = ({ path, cwd }) =>
    saveRun({ cwd, pin: { path }, startedAt: 1, options: {}, piOptions: [], prompts: [] }, ports);
  return { root, cwd, ports, write, keepRun, held, meanwhile, output };
}

describe("watch", () => {
  test("prints each command and decision once, with the run's money, and ends with the run's exit code", async () => {
    const { ports, write, held, meanwhile, output } = machine();
    const earlier = [
      launch(1),
      asks("Old"),
      command("a", "old"),
      piResult("a", "bash", ""),
      decided({ outcome: "finished" }),
    ];
    const entries = [...earlier, launch(2), asks("New"), command("b", "make")];
    write("s", entries);
    held.add(runClaim("s"));
    const grows =
      (...more) =>
      () =>
        entries.push(...more) && write("s", entries);
    meanwhile.push(
      grows(piResult("b", "bash", ""), ANSWER, decided({ outcome: "finished" })),
      grows(launch(2, { prompt: 1 }), asks("Next"), command("c", "make \u001b[2Jtest")),
      grows(decided({ action: "wait", reason: "a limit" }), decided({ outcome: "asking", question: "Which?" })),
      () => held.clear(),
    );

    expect(await watch([], ports)).toBe(3);
    expect(output.stdout.split("\n").map((line) => line.replace(/^.*?\$/, "$"))).toEqual([
      expect.stringMatching(/^Watching s /),
      expect.stringMatching(/^\$0.25 {2}now, .*bash: make$/),
      "$0.25  you: Next",
      "$0.50  bash: make [2Jtest",
      "$0.50  wait: a limit",
      "$0.50  Needs an answer: the reason.",
      "The question: Which?",
      "The report: pi-stamina report s",
      "",
    ]);
  });

  test("gives the code of the signal that stopped the run", async () => {
    const { ports, write } = machine();
    const session = write("s", [launch(), asks("Go")]);
    const verdict = { outcome: "stopped", reason: "the terminal hung up" } as const;
    await saveEnd(session, { runStartedAt: 1, at: 0, afterId: "e1", exitCode: 129, verdict, unsent: 0 }, ports);
    expect(await watch([], ports)).toBe(129);
  });

  test("goes with a run that an extension moves to a new session, which is saved a while later", async () => {
    const { ports, write, keepRun, held, meanwhile, output } = machine();
    const first = write("first", ended("finished"));
    await keepRun(first);
    const [file] = fs.globSync(`${ports.places.agentDir}/stamina-runs/*.json`);
    fs.utimesSync(file, 1000, 1000);
    held.add(runClaim(keyOf({ path: first.path })));
    meanwhile.push(() => (held.clear(), keepRun(write("second", ended("asking")))));

    expect(await watch([], ports)).toBe(3);
    expect(output.stdout).toMatch(/moved to session second[^]*report second\n$/);
  });

  test("tells of a request that failed", async () => {
    const { ports, write, held, meanwhile, output } = machine();
    const failed = { role: "assistant", content: [], stopReason: "error", errorMessage: "503 busy" };
    write("s", [launch(), asks("Go")]);
    held.add(runClaim("s"));
    meanwhile.push(
      () => write("s", [launch(), asks("Go"), failed]),
      () => held.clear(),
    );
    await watch([], ports);
    expect(output.stdout).toMatch(/\$0.00 {2}a request failed: 503 busy\n/);
  });

  test("under run, prints only what is new, and leaves the ending to the closing lines", async () => {
    const { ports, write, output } = machine();
    const session = write("s", ended("finished"));
    ports.clock.sleepUntil = (_time, signal) => new Promise((wake) => signal.addEventListener("abort", wake));
    const stop = await showProgress(async () => session, ports);
    write("s", [...ended("finished"), launch(2), asks("More"), command("a", "make"), decided({ outcome: "gave-up" })]);
    await stop();
    expect(output.stderr).toMatch(/^.*you: More\n.*bash: make\n$/);
  });

  test("a session is followed from its last run's start, and a line only once it is whole", async () => {
    const { ports, write } = machine();
    const large = piResult("a", "bash", "x".repeat(700_000));
    const { path } = write("s", [launch(1), large, launch(2), large, large, launch(2, { number: 1 })]);
    const ids = [];
    const readNew = await ports
      .archive()
      .follow(path, { readsResultsOf: () => false, onEntry: ({ id }) => ids.push(id) }, RUN_START);
    for (const piece of ['{"type":"custom",', '"id":"late"}', "\n", '{"type":"custom","id":"last"}\n']) {
      fs.appendFileSync(path, piece);
      await readNew();
    }
    expect(ids).toEqual(["e2", "e3", "e4", "e5", "late", "last"]);
  });
});

test("scan lists a run that needs the user past its limit, and no other", async () => {
  const { ports, write, keepRun, output } = machine();
  const old = write("old", ended("gave-up"));
  await keepRun(old);
  fs.utimesSync(old.path, 1000, 1000);
  write("asked", ended("asking"));
  write("done", ended("finished"));
  write("without-us", [asks("Hello")]);
  write("newest", ended("finished"));
  await scan(["--limit", "1", "--json"], ports);
  expect(JSON.parse(output.stdout).map(({ id }) => id)).toEqual(["newest", "asked", "old"]);
});

test("scan lists a finished run whose later prompts were never sent", async () => {
  const { ports, write, keepRun, output } = machine();
  const session = write("half", ended("finished"));
  await keepRun(session);
  await saveEnd(session, { runStartedAt: 1, at: 0, unsent: 2 }, ports);
  write("newest", ended("finished"));
  await scan(["--limit", "1"], ports);
  expect(output.stdout).toMatch(/half .*2 prompts not sent\n.*\n.*pi-stamina resume --session half\n/);

  write("half", [...ended("finished"), launch(2), asks("The second")]);
  output.stdout = "";
  await scan([], ports);
  expect(output.stdout).not.toContain("not sent");
});

test("a run that is killed between two prompts has crashed, until the user goes on in the session", async () => {
  const { cwd, ports, write, output } = machine();
  const { id, path } = write("s", ended("finished"));
  const channel = await channelForRun(id, ports);
  await channel.setStatus({ session: { id, path } });
  const keep = (...texts) => {
    const prompts = texts.map((text) => ({ text }));
    return saveRun(
      { cwd, pin: { path }, startedAt: 1, options: {}, piOptions: [], prompts, unsent: texts.length },
      ports,
    );
  };
  async function json(command) {
    output.stdout = "";
    await command(["--json"], ports);
    return JSON.parse(output.stdout);
  }

  await keep("The task");
  expect(await json(report)).toMatchObject({ outcome: "finished" });

  await keep("The task", "Publish.");
  expect(await json(report)).toMatchObject({ outcome: "crashed" });
  expect(await json(scan)).toMatchObject([{ outcome: "crashed", unsent: 1 }]);
  expect(await watch([], ports)).toBe(1);

  write("s", [...ended("finished"), asks("Something else"), ANSWER, decided({ outcome: "finished" })]);
  expect(await json(report)).toMatchObject({ outcome: "finished" });
});

test("the closing lines give an objection once, the prompts that are left, and the command to type", async () => {
  const { cwd, ports, write, output } = machine();
  const review = { accepted: false, objection: "It drops\nthe last row." };
  const asked = decided({ outcome: "asking", question: "Is it right? It drops the last row.", review });
  const { path } = write("s", [launch(), asks("Go"), ANSWER, asked]);
  const run = { cwd, pin: { path }, startedAt: 1, options: {}, piOptions: [], prompts: [] };

  expect(await close(run, { unsent: [{ text: "Publish." }] }, ports)).toMatchObject({ exitCode: 3 });
  expect(output.stderr.match(/last row/g)).toHaveLength(1);
  expect(output.stderr).toMatch(/Not sent: Publish.\n.*resume --session s "your answer"\n.*no message/);
});

describe("the default session", () => {
  test("is the newest run, also from a subfolder, and a newer session is pointed out", async () => {
    const { cwd, ports, write, keepRun, output } = machine();
    await keepRun(write("night", ended("asking")));
    write("chat", [asks("Hello"), ANSWER]);
    await report(["--json"], { ...ports, cwd: `${cwd}/src/deep` });
    expect(JSON.parse(output.stdout)).toMatchObject({ sessionId: "night", cwd, task: "The task" });
    expect(output.stderr).toContain("--session chat");
  });

  test("is never one from above the repository", async () => {
    const { root, ports, write, keepRun } = machine();
    await keepRun(write("outer", ended("finished"), root));
    await expect(chosenSession({}, ports)).rejects.toThrow("No session was found");
  });
});

test("an end that version 1 saved still counts", async () => {
  const { ports, write, output } = machine();
  await saveEnd(write("s", [launch(), asks("Go")]), { runStartedAt: 1, at: 0, unsent: 0 }, ports);
  const [file] = fs.globSync(`${ports.places.agentDir}/stamina-runs/*.end`);
  const verdict = { outcome: "gave-up", reason: "3 restarts made no progress" };
  fs.writeFileSync(file, JSON.stringify({ version: 1, runStartedAt: 1, at: 2e12, verdict, unsent: 0 }));
  await report(["--json"], ports);
  expect(JSON.parse(output.stdout)).toMatchObject(verdict);
});
