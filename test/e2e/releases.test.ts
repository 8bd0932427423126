// The fixtures were written by earlier releases on real Pi. Each has a nudge, clips, compactions, a fallback, a kill and a
// receipt, and that of 0.2 has a failed check too.
import { hash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { inspectSession } from "../../composition/library.ts";
import { call, resultsOf, say, shown } from "../fixtures/extensions/index.ts";
import { at, CLI, openLab, task } from "../lab/index.ts";

describe.concurrent.for(["0.1", "0.2"])("release %s", (release) => {
  const folder = path.resolve(import.meta.dirname, `../fixtures/release-${release}`);
  const fixture = (name: string) => fs.readFileSync(path.join(folder, name), "utf8");

  test("its receipt still counts, so nothing is left to recover", async () => {
    expect(await inspectSession(path.join(folder, "session.jsonl"))).toMatchObject({
      needsRecovery: false,
      interruptedCalls: [],
      malformedLines: 0,
    });
  });

  test("its session and settings open whole, and the run goes on through new compactions", async (t) => {
    const stored = fixture("session.jsonl")
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line));
    const clipped = stored.find(({ customType }) => customType === "stamina:clipped").data.ids[0];
    const lab = await openLab(t, {
      mode: "rpc",
      model: "spare",
      bytes: 9000,
      windows: { tiny: 16_000, spare: 16_000 },
      agent: at(9, call("stamina_recall", { id: clipped })),
      files: { "agent/stamina.json": fixture("stamina.json") },
    });
    const file = lab.write("sessions/old.jsonl", fixture("session.jsonl").replaceAll("/srv/demo", lab.dir));
    const before = fs.readFileSync(file, "utf8");
    // The fixture holds no tool definitions, so the tools are named.
    await lab.start({ args: ["--session", file, "--tools", "bash,stamina_recall"], prompt: null });
    expect(shown(lab), "no setting is warned about").toEqual([]);

    await say(lab, "/stamina");
    expect(shown(lab).at(-1)).toMatch(/stall streak 0 of 2[^]*On mock\/spare; back to mock\/tiny/);
    await say(lab, task(15));
    await lab.expectClean();

    expect(lab.stepsRun()).toEqual([10, 11, 12, 13, 14, 15]);
    expect(resultsOf(lab, "stamina_recall")[0], "recall looks behind an old clip").toMatch(/of \d{5}/);
    expect(lab.entries("compaction").length).toBeGreaterThan(stored.filter(({ type }) => type === "compaction").length);
    const context = lab
      .requests("agent")
      .at(-1)!
      .messages.map(({ text }) => text)
      .join("\n");
    expect(context).toContain("Never push to main.");
    expect(context, "the recovery prompt is not carried as the user's").not.toContain("recovery prompt");
    expect(fs.readFileSync(file, "utf8").startsWith(before)).toBe(true);
  });
});

test.concurrent("a run that 0.2 saved, and that was killed before its answer, is resumed with its check and budget", async (t) => {
  const lab = await openLab(t, { windows: { tiny: 16_000, spare: 16_000 }, files: { "project/progress": "9\n" } });
  const fixture = (name: string) =>
    fs.readFileSync(`${import.meta.dirname}/../fixtures/release-0.2/${name}`, "utf8").replaceAll("/srv/demo", lab.dir);
  const file = lab.write("sessions/old.jsonl", fixture("session.jsonl").split("\n").slice(0, -3).join("\n") + "\n");
  const [cwd, digest] = [lab.path("project"), (text: string) => hash("sha256", text).slice(0, 16)];
  lab.write(`agent/stamina-runs/${digest(cwd)}-${digest(file)}.json`, fixture("run.json"));

  const { stderr } = await execa(process.execPath, [CLI, "resume"], { cwd, env: lab.env, extendEnv: false, input: "" });

  expect(stderr).toMatch(/Budget: .*50 turns[^]*Finished.*grep -q 9 progress\) passes/);
  expect(lab.requests("agent").map(({ model }) => model)).toEqual(["big"]);
});
