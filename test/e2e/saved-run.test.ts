// The fixture was written by release 0.2 on real Pi: a run that spent its two turns, with one prompt still to send.
import { createHash } from "node:crypto";
import fs from "node:fs";
import { expect, test } from "vitest";
import { stamina } from "../lab/command.ts";
import { openLab, ROOT, task } from "../lab/index.ts";

const LATER = "Then write the changelog.";

test("a run that 0.2 saved is reported and resumed with all its options", async (t) => {
  const lab = await openLab(t, {
    files: { "project/progress": "1\n2\n" },
    agent: (seen) => seen.last === LATER && { text: "The changelog is written." },
  });
  const fixture = (name) =>
    fs.readFileSync(`${ROOT}/test/fixtures/saved-run-0.2/${name}`, "utf8").replaceAll("/srv/demo", lab.dir);
  // 0.2 named a run's files after its folder and its session.
  const key = (path) => createHash("sha256").update(path).digest("hex").slice(0, 16);
  const session = lab.write("sessions/night.jsonl", fixture("session.jsonl"));
  lab.write(`agent/stamina-runs/${key(lab.path("project"))}-${key(session)}.json`, fixture("run.txt"));
  lab.write(`agent/stamina-runs/${key(session)}.end`, fixture("end.txt"));

  expect(JSON.parse((await stamina(lab, "report", "--json")).stdout).prompts).toEqual([
    { text: task(3), outcome: "over-budget" },
    { text: LATER, outcome: "unsent" },
  ]);
  expect(await stamina(lab, "resume", "--max-turns", "50")).toMatchObject({
    exit: 0,
    stdout: "The changelog is written.\n",
    stderr: expect.stringContaining("Budget: 8h, 50 turns. Check: test -e progress"),
  });
  expect([lab.stepsRun(), JSON.parse(lab.read("report.json")).check.passed]).toEqual([[1, 2, 3], true]);
});
