import path from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { at, openLab, ROOT, STALL, task } from "../lab/index.ts";

const demo = path.join(ROOT, "test/demo/index.ts");

test("the demo shows Pi alone stopping and pi-stamina finishing, five times", async () => {
  const { stdout } = await execa(process.execPath, [demo]);

  expect(stdout.match(/[✗✓] \w+/g)).toEqual(Array.from({ length: 5 }, () => ["✗ stopped", "✓ finished"]).flat());
  expect(stdout).toMatch(/All tests pass\."\n.*The check .* failed/);
  expect(stdout).toMatch(/rm steps\.test\.mjs[^]*in doubt \(steps\.test\.mjs\).*\n.*git restore/);
});

test("with arguments it runs Pi with pi-stamina, in the folder where npm was run", async (t) => {
  const lab = await openLab(t, { agent: at(1, STALL) });
  const env = { ...lab.env, INIT_CWD: lab.path("project") };

  await execa(process.execPath, [demo, "--model", "mock/big", "-p", task(2)], {
    env,
    extendEnv: false,
    stdin: "ignore",
  });

  expect(lab.stepsRun()).toEqual([1, 2]);
});
