import { describe, expect, test } from "vitest";
import { type ProcessAct, processRunnerContract } from "../../adapters/fake/contracts/process-runner.ts";
import { scriptedProcesses } from "../../adapters/fake/process-runner.ts";
import { systemProcesses } from "../../adapters/system/process-runner.ts";
import { runCheck } from "../../core/work/run-check.ts";

describe("scripted processes", () => {
  const cases = processRunnerContract(() => {
    const processes = scriptedProcesses(({ program }) => {
      const act: ProcessAct = JSON.parse(program);
      if (act === "hang") return act;
      if (act === "be-killed") return { exit: { kind: "killed", signal: "SIGKILL" } };
      if (act === "be-missing") return { exit: { kind: "not-started", missing: true, reason: "ENOENT" } };
      return { exit: { kind: "exited", code: act.code }, stdout: act.stdout ?? "", stderr: act.stderr ?? "" };
    });
    processes.alive.add(7);
    return { processes, livePid: 7, commandThat: (act) => ({ program: JSON.stringify(act), args: [] }) };
  });
  for (const { name, run } of cases) test(name, run);
});

describe("the system's processes", () => {
  function commandThat(act: ProcessAct) {
    if (act === "be-missing") return { program: "pi-stamina-no-such-program", args: [] };
    if (typeof act === "string")
      return { program: "sh", args: ["-c", act === "hang" ? "exec sleep 60" : "kill -9 $$"] };
    const script = 'printf %s "$1"; printf %s "$2" >&2; exit "$3"';
    return { program: "sh", args: ["-c", script, "sh", act.stdout ?? "", act.stderr ?? "", `${act.code}`] };
  }
  const cases = processRunnerContract(() => ({ processes: systemProcesses, livePid: process.pid, commandThat }));
  for (const { name, run } of cases) test(name, run);

  test("an id from before the machine started is not alive, whoever has it now", () => {
    expect(systemProcesses.isAlive(process.pid, 0)).toBe(false);
  });
});

test("a run ends with its process, though a stray one holds the pipes open", async ({ onTestFinished }) => {
  const lines = [];
  const command = { program: "sh", args: ["-c", "sleep 600 & echo $!; echo oops >&2; exit 3"] };
  onTestFinished(() => void process.kill(Number(lines[0])));
  expect(await systemProcesses.stream(command, (line) => lines.push(line))).toEqual({
    exit: { kind: "exited", code: 3 },
    stderr: "oops\n",
  });
});

test("a check leaves nothing running in the background", async () => {
  const command = "sleep 20 >&- 2>&- & echo $!";
  const run = { command, cwd: ".", timeoutSeconds: undefined, signal: new AbortController().signal };
  const { result, output } = await runCheck(run, { processes: systemProcesses, profile: {} });
  expect([result, Number(output) > 1]).toEqual(["passed", true]);
  await expect.poll(() => systemProcesses.isAlive(Number(output), Date.now())).toBe(false);
});
