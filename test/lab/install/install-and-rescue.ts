// What a new user does, from `npm install` to a rescued run. It needs no test runner, so that a container can run it:
//   node test/lab/install/install-and-rescue.ts <tarball or git URL>
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { execa } from "execa";
import { at, FINAL, type Lab, PI, ROOT, STALL, task, withLab } from "../index.ts";
import { NPM_ENV } from "./release.ts";

const CONSUMER = `
import { classifyEnding, createStamina } from "pi-stamina";
import * as container from "pi-stamina/container";
import * as testing from "pi-stamina/testing";

const ending: "stalled" | "asks-user" | "done" = classifyEnding("I'll now run the tests.");
console.log(ending, typeof createStamina, Object.keys(container).length > 0, Object.keys(testing).length > 0);
`;

/** Runs the example that the package ships, against the lab's provider. */
const SDK_CONSUMER = `
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { jsonSchema, tool } from "ai";
import { runTask } from "./example.ts";

const [baseURL, prompt] = process.argv.slice(2);
const model = createOpenAICompatible({ name: "mock", baseURL })("big");
const inputSchema = jsonSchema<{ command: string }>({ type: "object" });
const bash = tool({ inputSchema, execute: ({ command }) => "STEP-" + parseInt(command.slice("echo ".length)) + "-OK" });
const { outcome, nudges, text } = await runTask({ model, tools: { bash }, prompt, window: 200_000 });
console.log(outcome, nudges, text);
`;

export function installAndRescue(source: string): Promise<void> {
  return withLab({ agent: at(2, STALL) }, async (lab) => {
    const installed = (name: string) => lab.path(`app/node_modules/${name}`);
    const app = execa({ cwd: lab.path("app"), env: NPM_ENV });
    lab.write("app/package.json", { private: true, type: "module" });
    lab.write("app/main.ts", CONSUMER);

    await app`npm install ${source}`;
    for (const name of ["@earendil-works", "ai", "vitest"])
      assert.ok(!fs.existsSync(installed(name)), `${name} came too`);

    const { version, devDependencies } = JSON.parse(fs.readFileSync(path.join(ROOT, "package.json"), "utf8"));
    assert.equal((await app`${installed(".bin/pi-stamina")} --version`).stdout.split(" ").at(-1), version);
    assert.equal((await app`${process.execPath} main.ts`).stdout, "stalled function true true");
    // Declarations are checked too, so one that names Pi or vitest fails here.
    const types = ["--types", "node", "--typeRoots", path.join(ROOT, "node_modules/@types"), "--lib", "esnext"];
    const tsc = [path.join(ROOT, "node_modules/.bin/tsc"), "--noEmit", "--strict", "--module", "nodenext", ...types];
    await app`${tsc} main.ts`;

    await app`npm install ${["ai", "@ai-sdk/openai-compatible"].map((name) => `${name}@${devDependencies[name]}`)}`;
    fs.copyFileSync(installed("pi-stamina/docs/ai-sdk.ts"), lab.path("app/example.ts"));
    lab.write("app/sdk.ts", SDK_CONSUMER);
    await app`${tsc} --skipLibCheck --allowImportingTsExtensions sdk.ts`;
    assert.equal(
      (await app`${process.execPath} sdk.ts ${lab.provider.baseUrl} ${task(4)}`).stdout,
      `finished 1 ${FINAL}`,
    );

    await piInstallAndRescue(installed("pi-stamina"));
  });
}

/** Pi is given no `-e`: only what `pi install` recorded can finish the stalled run. */
export function piInstallAndRescue(source: string): Promise<void> {
  return withLab({ stamina: false, agent: at(2, STALL) }, async (lab) => {
    await piInstall(lab, source);
    await lab.start();
    await lab.expectFinished();
  });
}

async function piInstall(lab: Lab, source: string): Promise<void> {
  const env = { ...lab.env, ...NPM_ENV, HOME: process.env.HOME };
  await execa({ cwd: lab.path("project"), env })`${process.execPath} ${PI} install ${source}`;
}

if (import.meta.main) await installAndRescue(process.argv[2]!);
