// A real git repository in a scratch folder, with room beside it for the record.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { onTestFinished } from "vitest";
import { openGitTree } from "../../../adapters/git/work-tree.ts";
import { COMMIT, gitEnv } from "../../lab/git.ts";

/** Runs `script` in a new repository. */
export function repository(script = "true") {
  const dir = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "pi-stamina-tree-")));
  onTestFinished(() => fs.rmSync(dir, { recursive: true, force: true }));
  const root = `${dir}/repo`;
  fs.mkdirSync(root);
  const sh = (command, cwd = root) =>
    execFileSync("bash", ["-ec", command], { cwd, env: gitEnv(dir), encoding: "latin1", stdio: "pipe" });
  sh(`git init -q -b main; ${script}`);
  const open = (cwd = root) => openGitTree({ cwd, store: `${dir}/record` });
  return { dir, root, sh, open, commit: () => sh(COMMIT) };
}

/** Every file, link and folder below `folder`, with its mode and its bytes. */
export function contentsOf(folder, prefix = "") {
  const found = {};
  for (const name of fs.readdirSync(folder, "buffer")) {
    const full = Buffer.concat([Buffer.from(folder), Buffer.from("/"), name]);
    const key = prefix + name.toString("latin1");
    if (key === ".git") continue;
    const stats = fs.lstatSync(full);
    const read = stats.isSymbolicLink() ? fs.readlinkSync : stats.isFile() ? fs.readFileSync : () => "";
    found[key] = `${stats.mode.toString(8)} ${read(full, "latin1")}`;
    if (stats.isDirectory()) Object.assign(found, contentsOf(full, `${key}/`));
  }
  return found;
}
