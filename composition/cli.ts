#!/usr/bin/env node
import { resolve } from "node:path";
import { Container, ContainerModule, type ServiceIdentifier } from "inversify";
import type { CommandPorts } from "../adapters/cli/console.ts";
import { main } from "../adapters/cli/main.ts";
import { piProfile } from "../adapters/pi/profile.ts";
import { newSessionPath } from "../adapters/pi/session-files/folders.ts";
import { piSessionFiles } from "../adapters/pi/session-files/index.ts";
import { systemPlaces } from "../adapters/system/places.ts";
import { genericProfile } from "../adapters/system/profile.ts";
import { ids, staminaModule } from "./container.ts";
import { piSettings } from "./pi-stamina/settings.ts";

// A reader such as `head` may leave before the output ends.
for (const output of [process.stdout, process.stderr]) {
  output.on("error", (error: NodeJS.ErrnoException) => {
    // A terminal that has been closed gives EIO, and the run must still write its report.
    if (error.code !== "EPIPE" && error.code !== "EIO") throw error;
  });
}

const COMMAND_PORTS: ServiceIdentifier<CommandPorts> = Symbol.for("pi-stamina.command");

/** The command's ports, in Pi's usual agent folder or in this one. Load it after `staminaModule`. */
function commandModule(agentDir?: string): ContainerModule {
  const places = systemPlaces(agentDir ? { ...process.env, PI_CODING_AGENT_DIR: agentDir } : process.env);
  const cwd = process.cwd();
  const isBuilt = import.meta.filename.endsWith(".js");

  return new ContainerModule(({ bind, rebindSync }) => {
    rebindSync(ids.places).toConstantValue(places);
    rebindSync(ids.profile).toConstantValue(piProfile(genericProfile, places));
    bind(COMMAND_PORTS).toDynamicValue((context) => ({
      clock: context.get(ids.clock),
      files: context.get(ids.files),
      processes: context.get(ids.processes),
      companions: context.get(ids.companions),
      profile: context.get(ids.profile),
      places: context.get(ids.places),
      policies: async () => context.get(ids.policies),
      settings: (given, folder = cwd) => piSettings(context.get(ids.files), places, folder, given),
      archive: (sessionDir) => piSessionFiles(places, { sessionDir }),
      newSessionPath: (sessionDir) => newSessionPath(places, cwd, sessionDir),
      openWorkTree: async (place) => (await import("../adapters/git/work-tree.ts")).openGitTree(place),
      inAgentDir: commandPorts,
      isOtherAgentDir: agentDir !== undefined,
      cwd,
      packageRoot: resolve(import.meta.dirname, isBuilt ? "../.." : ".."),
    }));
  });
}

function commandPorts(agentDir?: string): CommandPorts {
  const container = new Container();
  container.loadSync(staminaModule, commandModule(agentDir));
  return container.get(COMMAND_PORTS);
}

process.exitCode = await main(process.argv.slice(2), commandPorts());
