import fs from "node:fs";
import path from "node:path";
import { build } from "vite";
import { expect, test } from "vitest";

const ROOT = path.resolve(import.meta.dirname, "../..");

test("classifyEnding alone bundles and minifies to under 100 kB", async (t) => {
  const entry = `${ROOT}/.cache/bundle-${process.pid}.ts`;
  fs.mkdirSync(path.dirname(entry), { recursive: true });
  fs.writeFileSync(entry, `export { classifyEnding } from "../composition/library.ts";`);
  t.onTestFinished(() => fs.rmSync(entry));

  const options = { ssr: entry, write: false, minify: true };
  const { output } = await build({
    configFile: false,
    logLevel: "error",
    root: ROOT,
    ssr: { noExternal: true },
    build: options,
  });
  const code = output.map((chunk) => chunk.code).join("\n");
  expect(code).toContain("classifyEnding");
  expect(Buffer.byteLength(code)).toBeLessThan(100_000);
});

// `npm link` makes the command executable only once, and each build writes it anew.
const BUILT_COMMAND = `${ROOT}/dist/composition/cli.js`;
test.runIf(fs.existsSync(BUILT_COMMAND))("a build leaves the command executable", () => {
  expect(() => fs.accessSync(BUILT_COMMAND, fs.constants.X_OK)).not.toThrow();
});
