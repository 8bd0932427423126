import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { extension, nudges, say, shown } from "../fixtures/extensions/index.ts";
import { at, firstOf, type Lab, openLab, runLab, STALL, task } from "../lab/index.ts";

const ANSWERS = {
  "/stamina": /Watchdog: on[^]*Waits: on[^]*Compaction: on[^]*Recovery[^]*Muse[^]*Recent decisions/,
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
    args: [task(1)],
    prompt: "/stamina",
    extensions: [extension("tool-probe")],
    settings: { compaction: { thresholdPercent: 900 }, watchdog: { colour: "red" } },
    files: { "project/.pi/stamina.json": `\uFEFF${JSON.stringify(project, null, 2).replaceAll("\n", "\r\n")}` },
  });

  await lab.expectClean();
  expect(lab.notices().filter((line) => !line.includes("bashTimeoutSeconds"))).toEqual(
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
