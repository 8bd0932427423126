import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { describe, onTestFinished, test } from "vitest";
import { ralph } from "../../adapters/companions/ralph.ts";
import { diskFiles } from "../../adapters/disk/file-system.ts";
import { loopCompanionContract } from "../../adapters/fake/contracts/work-loop.ts";
import { fakeLoops } from "../../adapters/fake/work-loop.ts";

function withRalph() {
  const cwd = fs.mkdtempSync(path.join(os.tmpdir(), "pi-stamina-loops-"));
  onTestFinished(() => fs.rmSync(cwd, { recursive: true }));
  let savedAt = 1000;
  return {
    companion: ralph(diskFiles),
    cwd,
    prompt: (loop, iteration) => `RALPH LOOP: ${loop} | Iteration ${iteration}/20`,
    ending: () => ({ kind: "result", callId: "call", tool: "ralph_done", text: "", isError: false }),
    save({ active, ...loop }) {
      const file = path.join(cwd, ".ralph", `${loop.name}.state.json`);
      fs.mkdirSync(path.dirname(file), { recursive: true });
      fs.writeFileSync(file, JSON.stringify({ ...loop, status: active ? "active" : "paused" }));
      fs.utimesSync(file, ++savedAt, savedAt);
    },
  };
}

function withFake() {
  const companion = fakeLoops();
  return { ...companion, companion, cwd: "/project", save: (loop) => companion.save("/project", loop) };
}

describe.for([
  ["Ralph", withRalph],
  ["the fake", withFake],
])("%s", ([, make]) => {
  for (const { name, run } of loopCompanionContract(make)) test(name, run);
});
