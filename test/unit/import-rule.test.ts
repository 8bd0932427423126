// Plants one line in each file of a temporary project that has our lint configuration, and lints it once.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { execa } from "execa";
import { beforeAll, expect, test } from "vitest";

const ROOT = path.resolve(import.meta.dirname, "../..");
const from = (specifier) => `import { thing } from "${specifier}"; export default thing;`;
const adapters = fs.readdirSync(path.join(ROOT, "adapters"));

const forbidden = [
  ["ports", from("../core/keeper.ts")],
  ["ports", from("node:fs")],
  ["ports", from("valibot")],
  ["core", from("../adapters/pi/host.ts")],
  ["core/keeper", from("../../composition/container.ts")],
  ["core/compaction", from("../recovery/index.ts")],
  ["core/recovery/report", from("../../keeper/waits.ts")],
  ["core/policies", from("../keeper/keeper.ts")],
  ["core/journal", from("node:fs")],
  ["core", from("./../adapters/pi/host.ts")],
  ["core", from("node:path")],
  ["core", from("inversify")],
  ["core", from("vitest")],
  ["core", from("vitest/config")],
  ["core", 'import type { Model } from "@earendil-works/pi-ai"; export type Ours = Model;'],
  ["core", 'export * from "../adapters/pi/host.ts";'],
  ["core", 'export const load = () => import("execa");'],
  ["core", "export const now = Date.now();"],
  ["core", "export const timer = setTimeout(() => {}, 1);"],
  ["core", "export const timer = setInterval(() => {}, 1);"],
  ["core", "export const home = process.env.HOME;"],
  ["core", "export const home = globalThis.process.env.HOME;"],
  ["adapters/pi", from("../../composition/container.ts")],
  ["adapters/pi", from("../../core/keeper/keeper.ts")],
  ["adapters/pi/commands", 'export const load = () => import("../../../core/report/screen.ts");'],
  ["adapters/pi", from("inversify")],
  ["adapters/pi", 'import "reflect-metadata";'],
  ["adapters/pi", 'export const load = () => import("../disk/files.ts");'],
  ["adapters/pi/commands", from("../../disk/files.ts")],
  ["adapters/pi", from("../../adapters/disk/files.ts")],
  ...adapters.map((folder) => ["adapters/other", from(`../${folder}/thing.ts`)]),
];

const allowed = [
  ["ports", from("./clock.ts")],
  ["core", from("../ports/clock.ts")],
  ["core", from("./values.ts")],
  ["core/keeper", from("../values.ts")],
  ["core/keeper", from("../recovery/index.ts")],
  ["core/compaction", from("../journal/journal.ts")],
  ["core", from("valibot")],
  ["core", "export const year = (at: number) => new Date(at).getUTCFullYear();"],
  ["adapters/pi", from("../../core/index.ts")],
  ["adapters/cli", from("../../core/report.ts")],
  ["adapters/pi/commands", from("../host.ts")],
  ["adapters/system", from("execa")],
  ["composition", from("inversify")],
  ["composition", from("../adapters/pi/host.ts")],
];

const planted = [...forbidden, ...allowed];
const fileOf = (line) => `${line[0]}/planted-${planted.indexOf(line)}.ts`;
let diagnostics;

beforeAll(async () => {
  const cwd = fs.mkdtempSync(path.join(os.tmpdir(), "pi-stamina-lint-"));
  fs.copyFileSync(path.join(ROOT, ".oxlintrc.json"), path.join(cwd, ".oxlintrc.json"));
  for (const line of planted) {
    fs.mkdirSync(path.join(cwd, line[0]), { recursive: true });
    fs.writeFileSync(path.join(cwd, fileOf(line)), line[1]);
  }
  fs.writeFileSync(path.join(cwd, "core/hen.ts"), 'import type { Egg } from "./egg.ts"; export type Hen = Egg[];');
  fs.writeFileSync(
    path.join(cwd, "core/egg.ts"),
    'import type { Hen } from "./hen.ts"; export type Egg = { of: Hen };',
  );
  const { stdout } = await execa({ cwd, preferLocal: true, localDir: ROOT, reject: false })`oxlint --format json`;
  diagnostics = JSON.parse(stdout).diagnostics;
  return () => fs.rmSync(cwd, { recursive: true });
});

const brokenRules = (line) => diagnostics.filter(({ filename }) => filename === fileOf(line)).map(({ code }) => code);

test.for(forbidden)("%s may not hold: %s", (line) => {
  expect(brokenRules(line)).toContainEqual(expect.stringContaining("no-restricted-"));
});

test.for(allowed)("%s may hold: %s", (line) => {
  expect(brokenRules(line)).toEqual([]);
});

test("no circle of imports is allowed, not even of types", () => {
  expect(diagnostics.find(({ filename }) => filename === "core/hen.ts").code).toContain("no-cycle");
});
