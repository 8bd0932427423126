#!/usr/bin/env node
import { resolve } from "node:path";
import { Container } from "inversify";
import type { CommandPorts } from "../adapters/cli/console.ts";
import { main } from "../adapters/cli/main.ts";
import { piProfile } from "../adapters/pi/profile.ts";
import { newSessionPath } from "../adapters/pi/session-files/folders.ts";
import { piSessionFiles } from "../adapters/pi/session-files/index.ts";
import { systemPlaces } from "../adapters/system/places.ts";
import { ids, staminaModule } from "./container.ts";

// A reader such as `head` may leave before the output ends.
for (const output of [process.stdout, process.stderr]) {
  output.on("error", (error: NodeJS.ErrnoException) => {
    // A terminal that has been closed gives EIO, and the run must still write its report.
    if (error.code !== "EPIPE" && error.code !== "EIO") throw error;
  });
}

const container = new Container();
container.loadSync(staminaModule);

function commandPorts(agentDir?: string): CommandPorts {
  const places = systemPlaces(agentDir ? { ...process.env, PI_CODING_AGENT_DIR: agentDir } : process.env);
  const isBuilt = import.meta.filename.endsWith(".js");
  return {
    clock: container.get(ids.clock),
    files: container.get(ids.files),
    processes: container.get(ids.processes),
    companions: container.get(ids.companions),
    policies: async () => container.get(ids.policies),
    profile: piProfile(container.get(ids.profile), places),
    places,
    archive: (sessionDir) => piSessionFiles(places, { sessionDir }),
    newSessionPath: (sessionDir) => newSessionPath(places, process.cwd(), sessionDir),
    inAgentDir: commandPorts,
    isOtherAgentDir: agentDir !== undefined,
    cwd: process.cwd(),
    packageRoot: resolve(import.meta.dirname, isBuilt ? "../.." : ".."),
  };
}

process.exitCode = await main(process.argv.slice(2), commandPorts());
