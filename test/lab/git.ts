import { execFileSync } from "node:child_process";
import type { Lab } from "./lab.ts";

export const COMMIT =
  "git add -A && git -c user.name=Test -c user.email=test@example.com -c gc.auto=0 commit -qm change";

/** An environment in which git reads none of the developer's settings. */
export const gitEnv = (home: string) => ({ PATH: process.env.PATH, HOME: home, GIT_CONFIG_NOSYSTEM: "1" });

/** Runs a script in the lab's project, as the user. */
export const inProject = (lab: Lab, script: string) =>
  execFileSync("bash", ["-ec", script], { cwd: lab.path("project"), env: gitEnv(lab.path("home")), encoding: "utf8" });

/** Makes the lab's project a repository, with its files in one commit. */
export const commitProject = (lab: Lab) => inProject(lab, `git init -q -b main && ${COMMIT}`);
