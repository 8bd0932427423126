import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { expect, test } from "vitest";

const MODULE = new URL("../../adapters/disk/file-system.ts", import.meta.url).href;

test.skipIf(process.platform === "win32")("a write that runs out of room midway leaves the old file whole", (t) => {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "pi-stamina-files-"));
  t.onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  fs.writeFileSync(path.join(folder, "stamina.json"), "old");
  // A limit on the size of files stands in for a full disk, which sends no signal.
  const script = `process.on("SIGXFSZ", () => {}); await (await import("${MODULE}")).diskFiles.writeText("stamina.json", "x".repeat(1e6))`;
  const limited = ["-c", 'ulimit -f 64; exec "$@"', "sh", process.execPath, "--input-type=module", "-e", script];

  expect(spawnSync("sh", limited, { cwd: folder, encoding: "utf8" }).stderr).toContain("EFBIG");
  expect(fs.readdirSync(folder)).toEqual(["stamina.json"]);
  expect(fs.readFileSync(path.join(folder, "stamina.json"), "utf8")).toBe("old");
});
