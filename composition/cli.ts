#!/usr/bin/env node
import { resolve } from "node:path";
import { main } from "../adapters/cli/main.ts";
import { knownCompanions } from "../adapters/companions/index.ts";
import { diskFiles } from "../adapters/disk/file-system.ts";
import { newSessionPath } from "../adapters/pi/session-files/folders.ts";
import { piProfile } from "../adapters/pi/profile.ts";
import { piSessionFiles } from "../adapters/pi/session-files/index.ts";
import { systemClock } from "../adapters/system/clock.ts";
import { systemPlaces } from "../adapters/system/places.ts";
import { genericProfile } from "../adapters/system/profile.ts";
import { systemProcesses } from "../adapters/system/process-runner.ts";

// A reader such as `head` may leave before the output ends.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

const places = systemPlaces();
const isBuilt = import.meta.filename.endsWith(".js");

process.exitCode = await main(process.argv.slice(2), {
  clock: systemClock,
  files: diskFiles,
  processes: systemProcesses,
  places,
  archive: (sessionDir) => piSessionFiles(places, { sessionDir }),
  newSessionPath: (sessionDir) => newSessionPath(places, process.cwd(), sessionDir),
  profile: piProfile(genericProfile, places),
  companions: knownCompanions,
  policies: async () => (await import("./policies.ts")).POLICIES,
  cwd: process.cwd(),
  packageRoot: resolve(import.meta.dirname, isBuilt ? "../.." : ".."),
});
