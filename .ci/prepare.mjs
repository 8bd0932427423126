// npm runs this on every install from git. Pi installs without development tools and loads the sources, so where
// there is no compiler there is nothing to build.
import { spawnSync } from "node:child_process";
import fs from "node:fs";

if (fs.existsSync("node_modules/typescript")) {
  process.exitCode = spawnSync("npm run build", { shell: true, stdio: ["ignore", 2, 2] }).status ?? 1;
}
