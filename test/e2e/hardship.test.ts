// Tests may run as root, for whom no folder is read-only, so a file stands where a folder is needed.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { NO_RETRIES, say, shown } from "../fixtures/extensions/index.ts";
import { at, firstOf, openLab, runLab, STALL, usageLimit } from "../lab/index.ts";

const NO_CREDIT = { status: 402, error: "Insufficient credit balance" };
const TRACKING = { "agent/compaction-continue.json": { enabled: true } };
const matching = (lines: string[], pattern: RegExp) => lines.filter((line) => pattern.test(line));

describe.concurrent("Pi goes on, and the user is told once, with", () => {
  test("a settings file that does not parse, which is never overwritten", async (t) => {
    const broken = '{ "watchdog": { "maxNudges": 5, ';
    const lab = await openLab(t, { mode: "rpc", files: { "agent/stamina.json": broken }, agent: at(1, STALL) });
    await (await lab.start()).settle();
    expect(matching(shown(lab), /stamina\.json/)).toHaveLength(1);

    await say(lab, "/auto-compact reset");
    await lab.expectFinished();
    expect(lab.ui("notify").at(-1)).toMatchObject({
      notifyType: "error",
      message: expect.stringContaining("stamina.json"),
    });
    expect(lab.read("agent/stamina.json")).toBe(broken);
  });

  test("a home and a project that cannot be written to", async (t) => {
    const lab = await runLab(t, {
      mode: "rpc",
      piSettings: NO_RETRIES,
      files: { ...TRACKING, "home/.cache": "", "home/.ai-work": "", "project/.ai-work": "" },
      agent: firstOf(at(1, STALL), at(2, STALL), at(3, usageLimit(0)), at(3, NO_CREDIT)),
    });

    await lab.expectClean();
    expect(lab.stepsRun()).toEqual([1, 2, 3]);
    expect(matching(shown(lab), /Could not/)).toEqual([
      expect.stringMatching(/tracking/),
      expect.stringMatching(/checkpoint/),
    ]);
    expect(shown(lab).at(-1)).toMatch(/Gave up: billing/);
  });

  test.skipIf(!fs.existsSync("/dev/full"))("a full disk under the log", async (t) => {
    const lab = await runLab(t, {
      files: TRACKING,
      env: { PI_COMPACTION_CONTINUE_LOG: "/dev/full" },
      agent: firstOf(at(1, STALL), at(2, STALL)),
    });

    await lab.expectFinished();
    expect(matching(lab.notices(), /Could not/)).toEqual([expect.stringMatching(/no space left/)]);
  });

  test("no git, where the checkpoint says so", async (t) => {
    const lab = await openLab(t, { agent: at(0, NO_CREDIT) });
    execFileSync("git", ["init", "-q", lab.path("project")]);
    await lab.run({ env: { PATH: lab.path("home") } });

    await lab.expectClean();
    expect([lab.exit, lab.notices()]).toEqual([1, [expect.stringMatching(/Gave up: billing.*report\.md$/)]]);
    const report = fs.readFileSync(/\S+$/.exec(lab.notices()[0])![0], "utf8");
    expect(report.match(/git could not be run/g)).toHaveLength(1);
  });
});
