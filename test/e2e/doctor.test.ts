import fs from "node:fs";
import { execa } from "execa";
import { expect, test } from "vitest";
import { CLI, openLab, type Scenario } from "../lab/index.ts";

/** Runs the doctor on the lab's provider. `statuses` has the last status of each check. */
async function doctorOn(t, scenario: Scenario, args = ["--json"]) {
  const lab = await openLab(t, scenario);
  fs.mkdirSync(lab.path("tmp"));
  const options = {
    cwd: lab.path("project"),
    env: { ...lab.env, TMPDIR: lab.path("tmp") },
    extendEnv: false,
    reject: false,
  };
  const piOptions = ["--model", "mock/big", ...(scenario.args ?? [])];
  const ran = await execa(process.execPath, [CLI, "doctor", ...args, "--", ...piOptions], options);
  const findings = args.includes("--json") && ran.stdout ? JSON.parse(ran.stdout).findings : [];
  const statuses = Object.fromEntries(findings.map(({ check, status }) => [check, status]));
  return { ...ran, lab, findings, statuses };
}

test.concurrent("a good provider passes, within the tokens, and nothing is left behind", async (t) => {
  const { exitCode, stdout, stderr, lab } = await doctorOn(
    t,
    {
      agent: (_seen, running) => running.times(1) && { calls: [{ name: "read_sample_log", args: {} }] },
      settings: { notify: { command: "touch ../notified" }, budget: { maxTurns: 1 } },
      files: {
        "project/mark.js":
          'export default (pi) => pi.on("input", ({ text }) => ({ action: "transform", text: text + " MARK" }));',
      },
      args: ["-e", "mark.js"],
    },
    [],
  );

  expect(exitCode, stdout + stderr).toBe(0);
  expect(stdout).toMatch(
    /ok +pi +Pi \d[^]*Will spend under 50,000[^]*ok +warning[^]*ok +nudge[^]*ok +summary[^]*judged 3 of 12/,
  );
  const [first, warned, nudged] = lab.requests("agent");
  expect(first.messages.at(-1).text, "the user's extensions are loaded").toContain("MARK");
  expect(first.tools.toSorted()).toEqual([
    "compaction_continue_state",
    "read_sample_log",
    "stamina_recall",
    "watchdog_answer",
  ]);
  expect(warned.messages.slice(-2)).toMatchObject([
    { role: "tool" },
    { text: expect.stringContaining("You have repeated") },
  ]);
  expect(nudged.messages.at(-1).text).toContain("<watchdog_nudge");
  expect(lab.requests()).toHaveLength(16);
  expect(lab.requests().reduce((sum, { tokens, reply }) => sum + tokens + reply.outputTokens, 0)).toBeLessThan(50_000);
  expect(fs.readdirSync(lab.path("tmp")).filter((name) => name.startsWith("pi-stamina"))).toEqual([]);
  expect([fs.readdirSync(lab.path("project")), lab.read("notified"), fs.readdirSync(lab.path("home"))]).toEqual([
    ["mark.js"],
    "",
    [],
  ]);
});

test.concurrent("each thing that is wrong is found in one go, with what to change", async (t) => {
  const refused = { status: 400, error: "Unexpected role 'user' after role 'tool'" };
  const { exitCode, findings, statuses } = await doctorOn(t, {
    agent: (seen, _lab, { messages }) =>
      ((messages.at(-2)?.role === "tool" && seen.lastRole === "user") || seen.last.includes("watchdog_nudge")) &&
      refused,
    summary: () => ({ text: "" }),
    settings: { budget: { maxCost: 5 }, watchdog: { colour: "red" } },
    files: {
      "agent/extensions/old.js": 'export default (pi) => pi.registerCommand("compaction-continue", { handler() {} });',
    },
  });

  expect([exitCode, statuses.provider, statuses.opinions]).toEqual([1, "ok", "note"]);
  expect(
    findings.filter(({ status }) => status === "failed").map(({ check, text, fix }) => `${check} ${text} ${fix}`),
  ).toEqual(
    [
      /^settings .*stamina.json.*watchdog.colour/,
      /^predecessors .*stop loading .*old.js/,
      /^price .*budget.maxCost/,
      /^warning .*requiresAssistantAfterToolResult/,
      /^nudge .*watchdog.maxNudges/,
      /^summary .*compaction.enabled/,
    ].map((line) => expect.stringMatching(line)),
  );
});

test.concurrent.for([
  [{ status: 401, error: "Incorrect API key provided" }, /apiKey/],
  [{ status: 429, error: "Rate limit reached. Try again in 20s." }, /waits.fallbackModels/],
])("%j ends it after one request", async ([reply, fix], t) => {
  const { exitCode, findings, lab } = await doctorOn(t, { agent: () => reply });
  expect([exitCode, lab.requests().length]).toEqual([1, 1]);
  expect(findings.at(-2)).toMatchObject({ check: "provider", status: "failed", fix: expect.stringMatching(fix) });
});

test.concurrent("a server that answers a large request with nothing is told to have too small a window", async (t) => {
  const { exitCode, findings } = await doctorOn(t, { realWindow: 4096, overflow: () => ({ text: "" }) });
  expect([exitCode, findings.at(-2).fix]).toEqual([1, expect.stringContaining("contextWindow")]);
});

test.concurrent("a missing Pi is a finding, and a prompt is a wrong call", async (t) => {
  expect(await doctorOn(t, {}, ["--json", "--pi", "./nowhere"])).toMatchObject({
    exitCode: 1,
    statuses: { pi: "failed" },
  });
  expect(await doctorOn(t, { args: ["Fix it."] })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('"Fix it."'),
  });
});
