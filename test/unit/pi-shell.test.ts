import { spawnSync } from "node:child_process";
import { SHELL_COMMAND_ENV_VAR } from "@earendil-works/pi-coding-agent";
import { expect, test } from "vitest";
import { shellCall } from "../../adapters/pi/shell.ts";

test.for([
  { args: ["-c"] },
  { args: ["-s"], commandTransport: "stdin" },
  { args: ["-c", `eval "$${SHELL_COMMAND_ENV_VAR}"`], commandTransport: "env" },
])("a script of several lines gets its own input, as text, with %j", (config) => {
  const report = '{"reason":"$(echo run) `echo run` \\n"}\n';
  const { program, args, env, input } = shellCall({ shell: "sh", ...config }, "echo first\ncat\nexit 7 # why", report);
  const ran = spawnSync(program, args, { env: { ...process.env, ...env }, input, encoding: "utf8" });
  expect([ran.stdout, ran.status]).toEqual([`first\n${report}`, 7]);
});
