import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { expect, test } from "vitest";
import { at, CLI, killPi, type Lab, openLab, ROOT, runLab, type Script } from "../lab/index.ts";

const SUBAGENTS = `${ROOT}/node_modules/@tintinweb/pi-subagents`;
const RELOADER = `export default (pi) => pi.registerCommand("again", { handler: (_, ctx) => ctx.reload() });`;
const SUBTASK = "Subtask: audit the parser.";

const shown = (lab: Lab) =>
  lab
    .ui("notify")
    .map(({ message }) => message)
    .join("\n");
const reportsIn = (lab: Lab) => fs.globSync(lab.path("project/.ai-work/recover/*/report.md"));

/** A parent that starts one background agent, and starts it again when asked to recover. The first agent never ends. */
const delegating: Script = (seen, lab) => {
  const spawn = { name: "Agent", args: { subagent_type: "general-purpose", description: "audit", prompt: SUBTASK } };
  if (!seen.all.includes("Delegate")) return lab.times(1, "child") ? { hang: "pings" } : { text: "Found 2 bugs." };
  if (seen.last.includes("Found 2 bugs")) return { text: "The audit found 2 bugs." };
  return seen.last.includes("Delegate") || seen.last.includes("<loose-threads>")
    ? { calls: [spawn] }
    : { text: "The audit is running in the background. I will report when it is done." };
};

async function withAgentRunning(t: Parameters<typeof openLab>[0]) {
  const lab = await openLab(t, { mode: "rpc", prompt: "Delegate the audit.", agent: delegating, timeoutMs: 40_000 });
  const reloader = lab.write("reloader.ts", RELOADER);
  Object.assign(lab.scenario, { extensions: [SUBAGENTS, reloader], env: { TMPDIR: lab.path("home") } });
  await lab.start();
  await lab.until(() => lab.requests("agent").length === 3 && lab.events("agent_settled").length > 0);
  return lab;
}

test.concurrent("a subagent lost to a kill is reported, relaunched by the model and then superseded", async (t) => {
  const lab = await withAgentRunning(t);
  await lab.prompt("/recover");
  expect(lab.requests("agent"), "a live agent is not recovered").toHaveLength(3);
  const [parent] = lab.sessionFiles();
  const outside = execFileSync(process.execPath, [CLI, "recover", "--json", parent], { env: lab.env, stdio: "pipe" });
  expect(JSON.parse(String(outside)), "nor from another process").toMatchObject({ needsRecovery: false, live: [{}] });
  await lab.pi.kill();
  const [child] = fs.globSync(lab.path("agent/sessions/*/*.jsonl"));

  await lab.start({ args: ["--session", child], prompt: null });
  await lab.until(() => shown(lab).includes("subagent's session") && shown(lab).includes(parent));
  await lab.finish();

  await lab.start({ args: ["--session", parent], prompt: null });
  await lab.until(() => shown(lab).includes("1 loose thread. Run /recover"));
  expect(lab.requests("agent"), "opening starts no turn").toHaveLength(3);
  await lab.prompt("/recover");
  await lab.until(() => lab.requests("agent").some(({ reply }) => reply.text === "The audit found 2 bugs."));
  await lab.settle();
  await lab.prompt("/recover");
  await lab.expectClean();

  expect(fs.readdirSync(lab.path("agent/stamina-open")), "only a crash leaves a session marked as open").toEqual([]);
  const [, recovered, afterwards] = reportsIn(lab).sort();
  expect(fs.readFileSync(recovered.replace("report.md", "prompts/1-audit.md"), "utf8")).toBe(SUBTASK);
  expect(fs.readFileSync(afterwards, "utf8")).toMatch(/To recover: nothing[^]*## Superseded/);
});

test.concurrent("a reload tells the user and the model which agents it ended, and starts no turn", async (t) => {
  const lab = await withAgentRunning(t);
  const [parent] = lab.sessionFiles();
  await lab.prompt("/again");
  await lab.until(() => fs.readFileSync(parent, "utf8").includes("stamina:reload"));
  await lab.expectClean();
  expect(shown(lab)).toMatch(/1 unfinished agent will not report back. Run \/recover.*\(audit\)/);
  expect(lab.requests("agent")).toHaveLength(3);
});

test.concurrent("pi -p /recover finishes a killed run without repeating its command", async (t) => {
  const lab = await openLab(t, { agent: at(2, killPi(3)) });
  await lab.seed();
  await lab.start({ args: ["--continue"], prompt: "/recover" });
  await lab.expectFinished();
  // The start-up hint may come before the command, but never after it.
  expect(lab.notices().at(-1)).toContain("Report: ");
});

test.concurrent("a fresh Pi reports on another session, by a quoted path", async (t) => {
  const crashed = fs.readFileSync(`${ROOT}/test/fixtures/crashed-sessions/429-both.jsonl`, "utf8");
  const lab = await openLab(t);
  lab.write("project/old runs/a.jsonl", crashed.replace("/srv/demo/project", lab.path("project")));
  await lab.run({ prompt: '/recover --dry "old runs/a.jsonl"' });
  expect([lab.exit, lab.requests().length, reportsIn(lab).length]).toEqual([0, 0, 1]);
  await lab.run({ prompt: "/recover nosuchid" });
  expect([lab.exit, lab.notices()]).toEqual([1, [expect.stringContaining('No session has the path or id "nosuchid"')]]);
});

test.concurrent("an older session is found by its id at the first try", async (t) => {
  const lab = await openLab(t);
  const crashed = fs.readFileSync(`${ROOT}/test/fixtures/crashed-sessions/429-both.jsonl`, "utf8");
  const { id } = JSON.parse(crashed.split("\n")[0]);
  fs.utimesSync(
    lab.write("agent/sessions/old/a.jsonl", crashed.replace("/srv/demo/project", lab.path("project"))),
    1,
    1,
  );
  lab.write("agent/sessions/old/b.jsonl", crashed.replace(id, "newer"));
  await lab.run({ prompt: `/recover --dry ${id}` });
  expect([lab.exit, reportsIn(lab).length]).toEqual([0, 1]);
});

test.concurrent("giving up leaves a private report", async (t) => {
  const lab = await runLab(t, { agent: () => ({ status: 401, error: "Invalid API key" }) });
  const [report] = reportsIn(lab);
  expect(fs.readFileSync(report, "utf8")).toContain("cut off by an error");
  expect(fs.statSync(report).mode & 0o777).toBe(0o600);
});
