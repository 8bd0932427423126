import { SessionManager } from "@earendil-works/pi-coding-agent";
import { knownCompanions } from "../../adapters/companions/index.ts";
import { diskFiles } from "../../adapters/disk/file-system.ts";
import { scriptedHost } from "../../adapters/fake/host.ts";
import { piRecoveryPorts } from "../../adapters/pi/session/recovery-ports.ts";
import { piSession } from "../../adapters/pi/session/store.ts";
import { systemClock } from "../../adapters/system/clock.ts";
import { systemPlaces } from "../../adapters/system/places.ts";
import { systemProcesses } from "../../adapters/system/process-runner.ts";
import { genericProfile } from "../../adapters/system/profile.ts";
import { createRecovery } from "../../core/recovery/index.ts";
// Every launch loads these before the hint.
import "../../composition/container.ts";

export function openRecovery(manager: SessionManager) {
  const places = { ...systemPlaces({}), home: manager.getCwd(), agentDir: manager.getCwd() };
  const ofPi = piRecoveryPorts({} as never, { sessionManager: manager } as never, places, genericProfile);
  const machine = {
    clock: systemClock,
    files: diskFiles,
    processes: systemProcesses,
    places,
    companions: knownCompanions,
  };
  return createRecovery({ session: piSession(manager, () => {}), host: scriptedHost(), ...machine, ...ofPi });
}

/** A Pi extension that prints how long opening recovery and its hint take, on the session named as the argument. */
export default async function timeFirstHint(): Promise<void> {
  const manager = SessionManager.open(process.argv[1]);
  const start = performance.now();
  const recovery = openRecovery(manager);
  await recovery.hint("startup");
  console.log(performance.now() - start);
  recovery.close();
}
