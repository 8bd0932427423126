import { Container, ContainerModule, type ServiceIdentifier } from "inversify";
import { knownCompanions } from "../adapters/companions/index.ts";
import { ralph } from "../adapters/companions/ralph.ts";
import { diskFiles } from "../adapters/disk/file-system.ts";
import { piSessionFiles } from "../adapters/pi/session-files/index.ts";
import { systemClock } from "../adapters/system/clock.ts";
import { systemPlaces } from "../adapters/system/places.ts";
import { genericProfile } from "../adapters/system/profile.ts";
import { systemProcesses } from "../adapters/system/process-runner.ts";
import { createCompactor } from "../core/compaction/compactor.ts";
import { type ReportFailure, reportOnce } from "../core/support/failures.ts";
import { followJournal, type ReadJournal } from "../core/journal/reader.ts";
import { createKeeper } from "../core/keeper/keeper.ts";
import type { Policy } from "../core/policies/policy.ts";
import { createRecovery } from "../core/recovery/index.ts";
import { defaultSettings } from "../core/settings/schema.ts";
import type { Ports, Stamina } from "../core/keeper/stamina.ts";
import { createWaits } from "../core/keeper/waits.ts";
import { createWatchdog } from "../core/keeper/watchdog.ts";
import { createChecker } from "../core/work/checker.ts";
import { POLICIES } from "./policies.ts";

type Services = Ports &
  Stamina & {
    ports: Ports;
    stamina: Stamina;
    journal: ReadJournal;
    report: ReportFailure;
    policies: readonly Policy[];
  };
type Get = <Name extends keyof Services>(name: Name) => Services[Name];

export { POLICIES };

const PORTS = [
  "session",
  "host",
  "settings",
  "clock",
  "files",
  "processes",
  "places",
  "archive",
  "companions",
  "profile",
  "loops",
  "oversight",
] as const satisfies (keyof Ports)[];

/** Typed through a function, so that the compiler checks each binding's value and arguments. */
function id<Name extends keyof Services>(name: Name): ServiceIdentifier<Services[Name]> {
  return Symbol.for(`pi-stamina.${name}`);
}

/** What `staminaModule` binds or needs. */
export const ids = {
  session: id("session"),
  host: id("host"),
  settings: id("settings"),
  clock: id("clock"),
  files: id("files"),
  processes: id("processes"),
  places: id("places"),
  archive: id("archive"),
  companions: id("companions"),
  profile: id("profile"),
  loops: id("loops"),
  oversight: id("oversight"),
  policies: id("policies"),
  journal: id("journal"),
  report: id("report"),
  watchdog: id("watchdog"),
  waits: id("waits"),
  compactor: id("compactor"),
  checker: id("checker"),
  recovery: id("recovery"),
  keeper: id("keeper"),
  stamina: id("stamina"),
};

/**
 * Binds every part, and every port but `ids.session` and `ids.host`, which are yours to bind. Rebind any other before
 * the first `get`. The parts are singletons with one session's state, so give each session a container of its own.
 */
export const staminaModule: ContainerModule = new ContainerModule(({ bind }) => {
  function part<Name extends keyof Services>(name: Name, make: (get: Get) => Services[Name]): void {
    bind(id(name))
      .toDynamicValue((context) => make((wanted) => context.get(id(wanted))))
      .inSingletonScope();
  }

  const defaults = defaultSettings();
  bind(ids.settings).toConstantValue(() => defaults);
  bind(ids.clock).toConstantValue(systemClock);
  bind(ids.files).toConstantValue(diskFiles);
  bind(ids.processes).toConstantValue(systemProcesses);
  bind(ids.places).toConstantValue({ ...systemPlaces(), offLimits: true });
  bind(ids.companions).toConstantValue(knownCompanions);
  bind(ids.archive).toResolvedValue((places, { cwd }) => piSessionFiles(places, { cwd }), [ids.places, ids.session]);

  bind(ids.profile).toConstantValue(genericProfile);
  part("loops", (get) => (get("places").offLimits ? [] : [ralph(get("files"))]));
  bind(ids.oversight).toConstantValue(undefined);
  bind(ids.policies).toConstantValue(POLICIES);

  part("ports", (get) => Object.fromEntries(PORTS.map((name) => [name, get(name)])) as unknown as Ports);
  part("recovery", (get) => createRecovery(get("ports")));
  part("journal", (get) => followJournal(get("ports")));
  part("report", (get) => reportOnce(get("host")));
  const shared = (get: Get) => ({
    ...get("ports"),
    journal: get("journal"),
    report: get("report"),
    recovery: get("recovery"),
  });
  part("watchdog", (get) => createWatchdog(shared(get)));
  part("waits", (get) => createWaits(shared(get)));
  part("compactor", (get) => createCompactor(shared(get)));
  part("checker", (get) => createChecker(get("ports")));
  const parts = (get: Get) => ({
    watchdog: get("watchdog"),
    waits: get("waits"),
    compactor: get("compactor"),
    checker: get("checker"),
    recovery: get("recovery"),
  });
  part("keeper", (get) => createKeeper({ ...shared(get), ...parts(get), policies: get("policies") }));
  part("stamina", (get) => ({ keeper: get("keeper"), ...parts(get) }));
});

/** A container for one session, with these ports in place of the defaults. */
export function staminaContainer(ports: Pick<Ports, "session" | "host"> & Partial<Ports>): Container {
  const container = new Container();
  container.loadSync(staminaModule);
  for (const [name, port] of Object.entries(ports)) {
    if (port !== undefined) container.rebindSync(id(name as keyof Ports)).toConstantValue(port);
  }
  return container;
}
