// `npm start` shows five runs that Pi alone abandons. `npm start -- <pi arguments>` runs Pi with pi-stamina.
import { execa } from "execa";
import { PI, ROOT } from "../lab/index.ts";
import { showStories } from "./show.ts";

const args = process.argv.slice(2);

if (args.length === 0) {
  process.exitCode = (await showStories(console.log)) ? 0 : 1;
} else {
  // npm runs scripts in the package's folder, and leaves the user's in INIT_CWD.
  const options = { cwd: process.env.INIT_CWD, stdio: "inherit", reject: false } as const;
  process.exitCode = (await execa(process.execPath, [PI, "-e", ROOT, ...args], options)).exitCode ?? 1;
}
