import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { extension, nudges, say, shown } from "../fixtures/extensions/index.ts";
import { at, firstOf, type Lab, openLab, runLab, STALL, task, usageLimit } from "../lab/index.ts";

const ANSWERS = {
  "/stamina":
    /Check: none[^]*Budget: none[^]*Watchdog: on[^]*Waits: on[^]*Compaction: on[^]*Recovery[^]*Muse[^]*Recent decisions/,
  "/stamina report": /Outcome +finished: nothing has been asked/,
  "/stamina help": /\/stamina report[^]*\/until COMMAND[^]*\/recover/,
  "/until": /Check: none/,
  "/compaction-continue": /Watchdog: on; stall streak 0[^]*Ralph loop: tidy[^]*Tracking: off/,
  "/compaction-continue off": /Watchdog: off/,
  "/ralph-compact-watchdog enable": /Watchdog: on/,
  "/auto-compact status": /summarize-all[^]*Threshold: 80%; in effect 160000 tokens/,
  "/auto-compact reset": /keep-recent[^]*Threshold: 90%; in effect 180000 tokens/,
  "/auto-compact": /menu needs the TUI/,
  "/auto-compact sideways": /"sideways" is not/,
  "/recover --dry": /pi-stamina: .*(nothing|no )/i,
};

const FILES = {
  "agent/auto-compact-settings.json": { autoCompactPercent: 80, strategy: "summarize-all" },
  "project/.ralph/tidy.state.json": { name: "tidy", taskFile: ".ralph/tidy.md", iteration: 2, status: "active" },
};

const footer = (lab: Lab) =>
  lab.ui("setStatus").findLast(({ statusKey }) => statusKey === "compaction-continue")?.statusText;

describe.concurrent("commands", () => {
  test("each answers an RPC client and starts no turn, and a reset outlasts a reload", async (t) => {
    const lab = await openLab(t, { mode: "rpc", prompt: null, files: FILES, extensions: [extension("hands")] });
    await lab.start();
    for (const command of [...Object.keys(ANSWERS), "/reload-all", "/auto-compact status"]) await lab.prompt(command);

    await lab.expectClean();
    expect(shown(lab)).toEqual(
      [...Object.values(ANSWERS), ANSWERS["/auto-compact reset"]].map((answer) => expect.stringMatching(answer)),
    );
    expect(lab.requests()).toEqual([]);
    expect(fs.statSync(lab.path("agent/stamina.json")).mode & 0o777).toBe(0o600);
    expect(JSON.parse(lab.read("agent/stamina.json")).waits.backoffSeconds).toBe(0.1);
  });

  test("each answers in print mode", async (t) => {
    const lab = await runLab(t, { prompt: null, files: FILES, args: Object.keys(ANSWERS) });

    await lab.expectClean();
    expect(lab.stderr).toMatch(
      new RegExp(
        Object.values(ANSWERS)
          .map(({ source }) => source)
          .join("[^]*"),
        "i",
      ),
    );
    // One of them is given a wrong argument.
    expect([lab.exit, lab.requests()]).toEqual([1, []]);
  });

  test("the watchdog's switch shows in the footer and decides about nudges, and /stamina gives the reasons", async (t) => {
    const lab = await openLab(t, { mode: "rpc", prompt: null, agent: firstOf(at(1, STALL), at(2, STALL)) });
    await lab.start();
    expect(footer(lab)).toBe("watchdog:on");
    await say(lab, "/stamina off");
    expect(footer(lab)).toBe("watchdog:off");
    await say(lab, "/stamina on");
    expect(footer(lab)).toBe("watchdog:on");
    await say(lab, "/compaction-continue off");
    await say(lab, task(4));
    expect([footer(lab), lab.stepsRun()]).toEqual(["watchdog:off", [1]]);

    await say(lab, "/compaction-continue on");
    await say(lab, "continue");
    await say(lab, "/stamina");
    await lab.expectFinished();
    expect(nudges(lab)).toHaveLength(1);
    expect(shown(lab).at(-1)).toMatch(/watchdog is off[^]*nudged[^]*finished/);
  });
});

test.concurrent("each bad setting gets one warning with its file and key, and a project can only make us do less", async (t) => {
  const project = {
    watchdog: { maxNudges: 1, bashTimeoutSeconds: 86_400 },
    waits: { maxHours: 100, fallbackModels: ["mock/small"] },
    compaction: { strategy: "keep-bookends" },
    muse: { sandbox: false },
  };
  const lab = await runLab(t, {
    mode: "run",
    args: ["/stamina"],
    prompt: task(1),
    extensions: [extension("tool-probe")],
    settings: { compaction: { thresholdPercent: 900 }, watchdog: { colour: "red" } },
    files: { "project/.pi/stamina.json": `\uFEFF${JSON.stringify(project, null, 2).replaceAll("\n", "\r\n")}` },
  });

  await lab.expectClean();
  expect(lab.notices().filter((line) => line.includes("ignored") && !line.includes("bashTimeoutSeconds"))).toEqual(
    [
      /agent\/stamina.json.*compaction.thresholdPercent/,
      /agent\/stamina.json.*watchdog.colour/,
      /\.pi\/stamina.json.*waits.maxHours/,
      /\.pi\/stamina.json.*waits.fallbackModels/,
      /\.pi\/stamina.json.*muse.sandbox/,
    ].map((line) => expect.stringMatching(line)),
  );
  expect(lab.stderr).toMatch(/streak 0 of 1[^]*longest 6h.*fallback models: none[^]*keep-bookends[^]*Threshold: 90%/);
  expect(lab.read("project/timeouts"), "the hour that a supervised command gets by default").toBe("3600\n");
});

describe.concurrent("/until", () => {
  const CHECK = "grep -q 3 progress || { echo NOT-YET; exit 1; }";
  const CLAIM = { text: "All tests pass." };

  test("outlasts a reload, sends a false claim back, and is gone once it passes", async (t) => {
    const options = { mode: "rpc", prompt: null, steps: 3, extensions: [extension("hands")] } as const;
    const lab = await openLab(t, { ...options, settings: { budget: { maxTurns: 50 } }, agent: at(1, CLAIM) });
    await lab.start();
    for (const message of [`/until ${CHECK}`, "/reload-all", task(3), "/stamina report", "/stamina"])
      await say(lab, message);

    await lab.expectFinished();
    expect(lab.requests("agent")[2].messages.at(-1).text).toContain("NOT-YET");
    const [report, status] = shown(lab).slice(-2);
    expect(report).toMatch(
      /^Outcome +finished[^]*Check +passed: grep[^]*1 failed check[^]*resume --session \S+ --session-dir/,
    );
    expect(status).toMatch(/Check: none[^]*Budget: 5 of 50 turns/);
  });

  test("yields to an order to stop that comes after a reload", async (t) => {
    const replies = [{ text: "Should I use Postgres or SQLite?" }, { text: "Understood." }];
    const script = { agent: () => replies.shift(), verdict: () => ({ text: "LEAVE" }) };
    const lab = await openLab(t, { mode: "rpc", prompt: null, extensions: [extension("hands")], ...script });
    await lab.start();
    for (const message of ["/until false", task(3), "/reload-all", "Neither. Stop here."]) await say(lab, message);

    await lab.expectClean();
    expect(lab.requests().map(({ kind }) => kind)).toEqual(["agent", "agent", "verdict"]);
  });

  test("cannot be set or cleared by an extension, and /stamina off outlasts a reload", async (t) => {
    const extensions = [extension("hands"), extension("relay")];
    const lab = await openLab(t, { mode: "rpc", prompt: null, steps: 1, extensions });
    await lab.start();
    for (const message of ["/until true", "/relay /until off", "/stamina off", "/reload-all"]) await say(lab, message);
    for (const message of ["/relay-later /until touch planted", task(1), "/until", "/until off"])
      await say(lab, message);

    await lab.expectFinished();
    expect(shown(lab)).toEqual(
      [/passes.*: true$/, /only you can/, /is off/, /only you can/, /while pi-stamina is off.*: true$/, /none/].map(
        (line) => expect.stringMatching(line),
      ),
    );
  });
});

describe.concurrent("notify.command", () => {
  const notify = { command: "sleep 0.3; cat >> ../notified" };
  const notified = (lab: Lab) =>
    lab
      .read("notified")
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line));

  test("has the report before pi -p exits, and its failure is told and changes no exit code", async (t) => {
    const lab = await runLab(t, { steps: 1, settings: { notify: { command: `${notify.command}; exit 7` } } });

    await lab.expectFinished();
    expect(notified(lab)).toMatchObject([{ outcome: "finished", turns: 2 }]);
    expect(lab.notices()).toEqual([expect.stringMatching(/notifier.*exit 7/)]);
  });

  test("is told of a long wait, and not of the Esc that ends it", async (t) => {
    const lab = await openLab(t, { mode: "rpc", settings: { notify }, agent: at(1, usageLimit(3600), 9) });
    await lab.start();
    await lab.until(() => lab.read("notified"));
    await lab.rpc({ type: "abort" });

    await lab.expectClean();
    expect(notified(lab)).toMatchObject([{ outcome: "waiting", waitingUntil: expect.any(String) }]);
  });
});

test.concurrent("Pi still starts beside an installed extension that has our Muse flag, and is told how to remove it", async (t) => {
  const lab = await openLab(t, { mode: "rpc", prompt: null });
  lab.write("pi-muse-code/package.json", { pi: { extensions: ["./index.js"] } });
  lab.write("pi-muse-code/index.js", 'export default (pi) => pi.registerFlag("muse-sandboxed", { type: "boolean" });');
  lab.write("agent/settings.json", { packages: [lab.path("pi-muse-code")] });
  await lab.start();

  await lab.expectClean();
  expect(shown(lab)).toEqual([expect.stringContaining(`pi remove ${lab.path("pi-muse-code")}`)]);
});
