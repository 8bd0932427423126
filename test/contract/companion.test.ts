import { describe, expect, test } from "vitest";
import { knownCompanions } from "../../adapters/companions/index.ts";
import { companionContract, type CompanionSubject, fakeCompanion } from "../../composition/testing.ts";
import { ends, note, notifies, spawn, step } from "../unit/recovery/builders.ts";

const calling = (id: string, tool: string, args: Record<string, unknown>, details: object) =>
  step({ id: `call-${id}`, tool, args }, "Started.", details);

const SAMPLES: Record<string, Omit<CompanionSubject, "companion">> = {
  "@tintinweb/pi-subagents": { start: (id, prompt) => spawn(id, { prompt }), finish: (id) => [ends(id), notifies(id)] },
  "@tintinweb/pi-subagents workflows": {
    start: (id, script) => calling(id, "SubagentWorkflow", { script }, { taskId: id }),
    finish: (id) => [notifies(id)],
  },
  "@woksin/pi-jobs": {
    start: (id, command) => calling(id, "job_start", { command }, { id, status: "running" }),
    finish: (id) => [note("pi-jobs", "", { completions: [{ job: { id, status: "succeeded" } }] })],
  },
  "pi-subagents": {
    start: (id, task) => calling(id, "subagent", { agent: "scout", task }, { asyncId: id, asyncDir: `/runs/${id}` }),
    finish: (runId) => [note("subagent-notify", "Done.", { runs: [{ runId, status: "completed" }] })],
  },
  "@aliou/pi-processes": {
    start: (id, command) => calling(id, "process", { action: "start", command }, { process: { id, pid: 7 } }),
    finish: (processId) => [note("ad-process:notification", "", { kind: "success", processId })],
  },
};

describe("the fake companion", () => {
  const cases = companionContract(() => {
    const companion = fakeCompanion();
    return { companion, start: companion.start, finish: (id) => [companion.end(id, { result: "Two bugs." })] };
  });
  for (const { name, run } of cases) test(name, run);
});

describe.for(knownCompanions)("$name", (companion) => {
  for (const { name, run } of companionContract(() => ({ companion, ...SAMPLES[companion.name] }))) test(name, run);
});

test("no two companions claim one tool", () => {
  const tools = knownCompanions.flatMap((companion) => companion.tools);
  expect([...new Set(tools)]).toEqual(tools);
});
