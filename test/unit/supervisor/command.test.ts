import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { channelForRun } from "../../../adapters/cli/channel.ts";
import { keepAwake } from "../../../adapters/cli/keep-awake.ts";
import { main } from "../../../adapters/cli/main.ts";
import { RUN_FLAGS } from "../../../adapters/cli/run-options.ts";
import { folderOf, keyOf, runOf, saveRun } from "../../../adapters/cli/saved-runs.ts";
import { diskFiles } from "../../../adapters/disk/file-system.ts";
import {
  fakeProfile,
  manualClock,
  memoryArchive,
  memorySession,
  scriptedProcesses,
} from "../../../composition/testing.ts";
import { piSettings } from "../../../composition/pi-stamina/settings.ts";
import { runClaim } from "../../../core/supervisor/claims.ts";
import { ORDERS_VARIABLE } from "../../../core/supervisor/orders.ts";
import { HOUR, PLACES, say, user } from "../../sim/harness.ts";
import { scratchFolder } from "../recovery/builders.ts";

// `run` would otherwise wait for standard input to end.
process.stdin.isTTY = true;

const record = (type, data) => ({ kind: "record", type, data });
const ends = (outcome, check?) => ({
  entries: [say("Words."), record("stamina:decision", { policy: "p", action: "done", reason: "why", outcome, check })],
});
const PASSES = ends("finished", { command: "make", passed: true });
const FAILS = ends("gave-up", { command: "make", passed: false });
const KILLED = { entries: [], exit: { kind: "killed", signal: "SIGKILL" } };
const STOPPED_AT_START = { exit: { kind: "killed", signal: "SIGTERM" } };
const MISSING = { exit: { kind: "not-started", missing: true, reason: "ENOENT" } };
const NO_TURN = {};
const holding = (key) => ({ holderOf: (name) => (name === runClaim(key) ? { pid: 7 } : undefined) });

/** The command, with a scripted Pi. Each act is one launch: what follows its first prompt, if that is saved, and the exit. */
function commandWith(...acts) {
  const cwd = scratchFolder();
  const clock = manualClock(Date.now());
  const session = memorySession({ now: () => clock.now() });
  const saved = { id: "abc", path: `${cwd}/abc.jsonl`, cwd };
  const launches = [];
  const processes = scriptedProcesses(({ program, args, env, input }) => {
    // The program that keeps the machine awake, or the search for the check's program.
    if (!env?.[ORDERS_VARIABLE]) return {};
    const orders = JSON.parse(env[ORDERS_VARIABLE]);
    const { entries, exit } = acts.shift();
    launches.push({ program, input, args, check: orders.check, orders });
    const launch = { ...orders, prompt: orders.firstPrompt, isAutomatic: orders.automatic !== undefined };
    if (entries) session.append(record("stamina:launch", launch), user(input), ...entries);
    return exit ? { exit } : {};
  });
  const ports = {
    cwd,
    clock,
    processes,
    files: diskFiles,
    companions: [],
    profile: fakeProfile(),
    places: { ...PLACES, agentDir: `${cwd}/agent` },
    archive() {
      const now = () => memoryArchive(session.entries().length > 0 ? [{ ...saved, entries: session.entries() }] : []);
      return {
        list: () => now().list(),
        describe: (path) => now().describe(path),
        read: (path, visitor) => now().read(path, visitor),
      };
    },
    openWorkTree: async () => "no repository",
    settings: (given) => piSettings(diskFiles, ports.places, cwd, given),
    newSessionPath: async () => saved.path,
  };

  async function stamina(...args) {
    await clock.advance(1000);
    let said = "";
    const spies = [process.stdout, process.stderr].map((stream) =>
      vi.spyOn(stream, "write").mockImplementation((text) => Boolean((said += text))),
    );
    onTestFinished(() => spies.forEach((spy) => spy.mockRestore()));
    return { exit: await main(args, ports), said };
  }
  const outcomes = async () => [
    JSON.parse((await stamina("scan", "--json")).said)[0].outcome,
    JSON.parse((await stamina("report", "--json")).said).outcome,
  ];
  return { stamina, outcomes, launches, session, clock, cwd, ports, saved };
}

describe("resume", () => {
  test("sends the prompt that a signal between two launches kept back", async () => {
    const { stamina, outcomes, launches } = commandWith(ends("finished"), STOPPED_AT_START, PASSES);
    expect((await stamina("run", "--until", "make", "--", "One.", "/two")).exit).toBe(143);
    expect(await outcomes()).toEqual(["stopped", "stopped"]);
    expect([(await stamina("resume")).exit, launches[2]]).toMatchObject([0, { input: "/two", check: "make" }]);
    expect(await outcomes()).toEqual(["finished", "finished"]);
  });

  test("does not send again a last command that started no turn", async () => {
    const { stamina, launches } = commandWith(ends("finished"), NO_TURN);
    await stamina("run", "--", "One.", "/export");
    expect([(await stamina("resume")).exit, launches.length]).toEqual([0, 2]);
  });

  test.for([
    { kind: "saved", first: ["--until", "make"], second: [] },
    { kind: "given", first: [], second: ["--until", "make"] },
  ])("runs a $kind check that has not passed, and then no more", async ({ first, second }) => {
    const { stamina, launches } = commandWith(ends("finished"), PASSES);
    await stamina("run", ...first, "--", "One.");
    expect([(await stamina("resume", ...second)).exit, launches[1]?.check]).toEqual([0, "make"]);
    expect([(await stamina("resume")).exit, launches.length]).toEqual([0, 2]);
  });

  test("that cannot start Pi leaves the run as it was", async () => {
    const { stamina, launches } = commandWith(ends("over-budget"), MISSING, ends("asking"));
    await stamina("run", "--", "One.", "Two.");
    expect(await stamina("resume", "--pi", "nosuch")).toEqual({ exit: 1, said: expect.stringContaining("sent: Two.") });
    await stamina("resume");
    expect(launches[2]).toMatchObject({ program: "pi", args: expect.arrayContaining(["Two."]) });
  });

  test("with an answer keeps the later prompts for a plain resume, and the report lists them", async () => {
    const { stamina, launches } = commandWith(ends("asking"), ends("finished"), ends("finished"));
    await stamina("run", "--", "One.", "Publish.");
    expect((await stamina("resume", "Postgres.")).said).toContain("Not sent: Publish.");
    expect(launches[1].args).not.toContain("Publish.");
    expect(JSON.parse((await stamina("report", "--json")).said).prompts.at(-1)).toEqual({
      text: "Publish.",
      outcome: "unsent",
    });
    expect([(await stamina("resume")).exit, launches[2].input]).toEqual([0, "Publish."]);
  });

  test("sends the prompts that were left before a run that continued the session", async () => {
    const { stamina, launches } = commandWith(ends("asking"), ends("finished"), ends("finished"));
    await stamina("run", "--", "One.", "Publish.");
    expect((await stamina("run", "--", "--continue", "Postgres.")).said).toContain("Not sent: Publish.");
    await stamina("resume");
    expect(launches.map(({ input }) => input)).toEqual(["One.", "Postgres.", "Publish."]);
  });

  test("with the text of several waiting prompts stands in for only one", async () => {
    const { stamina } = commandWith(ends("asking"), ends("finished"));
    await stamina("run", "--", "One.", "Go on.", "Go on.", "Go on.");
    expect((await stamina("resume", "Go on.")).said.match(/Not sent: Go on/g)).toHaveLength(2);
  });

  test.for([
    { first: "asking", given: [], check: undefined },
    { first: "asking", given: ["--until", "make"], check: "make" },
    { first: "gave-up", given: [], check: "make" },
  ])("with a message and $given, after a first prompt that is $first, has the check $check", async (each) => {
    const { stamina, launches } = commandWith(ends(each.first), each.check ? PASSES : ends("finished"), PASSES);
    await stamina("run", "--until", "make", "--", "Write the tests.", "Make them pass.");
    const { exit, said } = await stamina("resume", ...each.given, "Postgres.");
    expect([exit, launches[1].check, said.includes("The check waits")]).toEqual([0, each.check, !each.check]);
    await stamina("resume");
    expect(launches[2]).toMatchObject({ input: "Make them pass.", check: "make" });
  });

  test("--model replaces the run's provider and model, for later resumes too", async () => {
    const { stamina, launches } = commandWith(ends("gave-up"), ends("gave-up"), ends("finished"));
    await stamina("run", "--", "--provider", "one", "--model", "old", "--thinking", "low", "One.");
    await stamina("resume", "--model", "two/new");
    await stamina("resume");
    expect(launches[2].args.slice(0, 4)).toEqual(["--thinking", "low", "--model", "two/new"]);
  });

  test.for([
    { after: "a crash", first: { ...KILLED, entries: [say("One turn.")] }, given: [], turns: 1 },
    { after: "a crash", first: { ...KILLED, entries: [say("One turn.")] }, given: ["--max-turns", "9"], turns: 0 },
    { after: "giving up", first: ends("gave-up"), given: [], turns: 0 },
  ])("after $after, with $given, counts $turns turns as spent", async ({ first, given, turns }) => {
    const { stamina, launches } = commandWith(first, ends("finished"));
    await stamina("run", "--max-restarts", "0", "--max-turns", "9", "--", "One.");
    await stamina("resume", ...given);
    expect(launches[1].orders.spentBefore.turns).toBe(turns);
  });

  test("keeps the turns that were spent when the supervisor was killed between two prompts", async () => {
    const { stamina, launches, ports, saved } = commandWith(ends("finished"), ends("finished"));
    await stamina("run", "--", "One.");
    const run = await runOf(saved, ports);
    await saveRun({ ...run, prompts: [...run.prompts, { text: "Two." }], unsent: 2 }, ports);
    fs.rmSync(`${folderOf(ports)}/${keyOf(saved)}.end`);
    await (await channelForRun(saved.id, ports)).setStatus({ session: saved });
    await stamina("resume");
    expect([launches[1].input, launches[1].orders.spentBefore.turns]).toEqual(["Two.", 1]);
  });

  test("sends a message that came too late for a run that finished", async () => {
    const { stamina, launches, ports, saved } = commandWith(ends("finished"), NO_TURN, ends("finished"));
    await stamina("run", "--", "One.");
    const channel = await channelForRun(saved.id, ports);
    await channel.setStatus({ session: saved, isOver: true });
    await channel.send("Also the docs.");
    expect([(await stamina("resume")).exit, launches.at(-1).input]).toEqual([0, "Also the docs."]);
  });

  test("loses no waiting prompt to a message that comes as the answer finishes", async () => {
    const acts = [ends("asking"), ends("finished"), ends("finished"), ends("finished")];
    const { stamina, launches, ports, saved } = commandWith(...acts);
    await stamina("run", "--", "One.", "Publish.");
    const channel = await channelForRun(saved.id, ports);
    await channel.setStatus({ session: saved });
    await channel.send("Also the docs.");
    await stamina("resume", "Postgres.");
    await stamina("resume");
    expect(launches.map(({ input }) => input)).toEqual(["One.", "Postgres.", "Also the docs.", "Publish."]);
  });

  test("finds the run from a subfolder", async () => {
    const { stamina, launches, ports, cwd } = commandWith(ends("gave-up"), ends("finished"));
    await stamina("run", "--", "One.");
    ports.cwd = `${cwd}/src/deep`;
    expect([(await stamina("resume")).exit, launches.length]).toEqual([0, 2]);
  });

  test.for(["- use Postgres", "--force is fine", "-1, I think"])("takes '%s' for a message", async (message) => {
    const { stamina, launches } = commandWith(ends("asking"), ends("finished"));
    await stamina("run", "--", "One.");
    expect([(await stamina("resume", message, "--max-turns", "5")).exit, launches[1].input]).toEqual([0, message]);
  });
});

describe("a check that an earlier run gave up on", () => {
  test("holds for /recover", async () => {
    const { stamina, launches } = commandWith(FAILS, FAILS);
    await stamina("run", "--until", "make", "--", "One.");
    expect([(await stamina("run", "--", "--continue", "/recover")).exit, launches[1].check]).toEqual([1, "make"]);
  });

  test("is said to be dropped for another prompt, and leaves the report", async () => {
    const { stamina, launches } = commandWith(FAILS, ends("finished"));
    await stamina("run", "--until", "make", "--", "One.");
    expect((await stamina("run", "--", "--continue", "Other.")).said).toContain("dropped. To keep it: --until make");
    expect([launches[1].check, JSON.parse((await stamina("report", "--json")).said).check]).toEqual([
      undefined,
      undefined,
    ]);
  });

  test("is never taken from the session", async () => {
    const { stamina, launches, session } = commandWith(ends("finished"));
    session.append(user("One."), ...FAILS.entries);
    await stamina("run", "--", "--continue", "/recover");
    expect(launches[0].check).toBeUndefined();
  });
});

test("a finished prompt shows as running for as long as its supervisor lives", async () => {
  const { stamina, outcomes, ports, saved } = commandWith(ends("finished"));
  await stamina("run", "--", "One.");
  ports.profile = { ...ports.profile, holders: holding(saved.id) };
  expect(await outcomes()).toEqual(["running", "running"]);
});

test("a run that has no session yet is not mistaken for the one before", async () => {
  const { stamina, ports, cwd } = commandWith(ends("finished"));
  await stamina("run", "--", "One.");
  const pin = { path: `${cwd}/next.jsonl` };
  for (const name of fs.readdirSync(folderOf(ports))) fs.utimesSync(`${folderOf(ports)}/${name}`, 1, 1);
  await saveRun({ cwd, pin, startedAt: 1, options: {}, piOptions: [], prompts: [] }, ports);
  expect((await stamina("report")).exit).toBe(0);
  ports.profile = { ...ports.profile, holders: holding(keyOf(pin)) };
  expect(await stamina("watch")).toEqual({ exit: 2, said: expect.stringContaining("A run is starting") });
});

test.for([
  [["run", "--model", "m", "One."], "Pi's options go after --"],
  [["run", "--until", "npm", "test", "--", "One."], '"test" stands before --'],
  [["resume", "--", "--thinking", "high"], "--thinking would be sent as a message"],
  [["resume", "01a2d6a0-3d4e-73b8-87c4-e9879e798cb7"], "use --session"],
  [["say", "01a2d6a0-3d4e-73b8-87c4-e9879e798cb7", "Hurry."], "use --session"],
])("%j is refused, and says what to type", async ([args, advice]) => {
  expect(await commandWith().stamina(...args)).toEqual({ exit: 2, said: expect.stringContaining(advice) });
});

test.for(["3f2b8c1e-9a4d-4c6b-8e2f-1a2b3c4d5e6f", "--force"])("%s can answer a question", async (answer) => {
  const { stamina, launches } = commandWith(ends("asking"), ends("finished"));
  await stamina("run", "One.");
  expect(await stamina("resume", "--", answer, "More.")).toMatchObject({ exit: 2 });
  expect(await stamina("resume", "--", answer)).toMatchObject({ exit: 0 });
  expect(await stamina("resume", "--", answer)).toMatchObject({ exit: 2 });
  expect(launches).toHaveLength(2);
});

test("a waiting prompt that is given again with a line break is sent once", async () => {
  const { stamina, launches } = commandWith(ends("gave-up"), ends("finished"));
  await stamina("run", "--", "One.", "Two.");
  await stamina("resume", "Two.\n");
  expect([(await stamina("resume")).exit, launches.length]).toEqual([0, 2]);
});

test("help describes every command", async () => {
  const { stamina } = commandWith();
  const names = /use one of (.*)/.exec((await stamina("nosuch")).said)[1].split(", ");
  const { said } = await stamina("--help");
  expect(names.filter((name) => !said.includes(`  pi-stamina ${name} `))).toEqual([]);
  expect(Object.keys(RUN_FLAGS).filter((flag) => !said.includes(`  --${flag} `))).toEqual([]);
});

test("the restart cap shows as gave-up until the session goes on", async () => {
  const { stamina, outcomes, session, clock } = commandWith(KILLED);
  expect((await stamina("run", "--max-restarts", "0", "--", "One.")).exit).toBe(1);
  expect(await outcomes()).toEqual(["gave-up", "gave-up"]);
  await clock.advance(1);
  session.append(user("Go on."), ...ends("finished").entries);
  expect(await outcomes()).toEqual(["finished", "finished"]);
});

test("a second --until, and a report onto a pipe, are refused before anything starts", async () => {
  const { stamina, launches, cwd } = commandWith();
  execFileSync("mkfifo", [`${cwd}/pipe`]);
  expect(await stamina("run", "--until", "a", "--until=b", "hi")).toEqual({
    exit: 2,
    said: expect.stringContaining("twice"),
  });
  expect(await stamina("run", "--report", "pipe", "hi")).toEqual({
    exit: 2,
    said: expect.stringContaining("regular file"),
  });
  expect(launches).toEqual([]);
});

test.for([["--max-time", "soon"], ["--review"], ["--protect", "test/**"]])(
  "a call that is refused, with %s, leaves no old report",
  async (options) => {
    const { stamina, launches, cwd } = commandWith();
    fs.writeFileSync(`${cwd}/night.json`, "{}");
    const { exit } = await stamina("run", "--report", "night.json", ...options, "hi");
    expect([exit, launches, fs.existsSync(`${cwd}/night.json`)]).toEqual([2, [], false]);
  },
);

test.for([
  { own: {}, waits: { maxHours: 48 } },
  { own: { waits: { maxHours: 2 } }, waits: undefined },
])("--max-time allows a wait that long, unless the user's settings are $own", async ({ own, waits }) => {
  const { stamina, launches, ports } = commandWith(ends("finished"));
  await diskFiles.writeText(`${ports.places.agentDir}/stamina.json`, JSON.stringify(own));
  await stamina("run", "--max-time", "2d", "One.");
  expect(launches[0].orders.settings.waits).toEqual(waits);
  expect(launches[0].orders.flags["budget.maxHours"]).toBe("--max-time");
});

test("the machine is kept awake until the run ends", async () => {
  const { ports, clock } = commandWith();
  const over = new AbortController();
  await clock.runUntil(keepAwake(ports, over.signal));
  expect(ports.processes.commands).toMatchObject([
    { program: expect.stringMatching(/caffeinate|systemd-inhibit/), signal: over.signal },
  ]);
});

test("a saved run is cleared away once it is old and its session is gone", async () => {
  const { stamina, clock, cwd, ports, saved } = commandWith(ends("finished"), NO_TURN, NO_TURN);
  const kept = () => fs.readdirSync(`${cwd}/agent/stamina-runs`).length;
  await stamina("run", "One.");
  const whileSaved = kept();
  ports.newSessionPath = async () => `${saved.path}.never`;
  await stamina("run", "/help");
  expect(kept()).toBe(whileSaved + 1);
  await clock.advance(31 * 24 * HOUR);
  await stamina("run", "/help");
  expect(kept()).toBe(whileSaved);
});
