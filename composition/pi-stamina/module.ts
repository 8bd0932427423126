import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { ContainerModule } from "inversify";
import { legacyTracker } from "../../adapters/legacy/index.ts";
import type { PiHost } from "../../adapters/pi/host.ts";
import { piRecoveryPorts } from "../../adapters/pi/session/recovery-ports.ts";
import { piSession } from "../../adapters/pi/session/store.ts";
import { pricingIn } from "../../adapters/pi/session/pricing.ts";
import { piShell } from "../../adapters/pi/shell.ts";
import { genericProfile } from "../../adapters/system/profile.ts";
import { onFirstUse } from "../../core/support/on-first-use.ts";
import type { SettingsStore } from "../../core/settings/store.ts";
import type { Orders } from "../../core/supervisor/orders.ts";
import type { OpenWorkTree } from "../../ports/work-tree.ts";
import type { Places } from "../../ports/places.ts";
import type { ModelRef } from "../../ports/transcript.ts";
import { ids } from "../container.ts";

const workCode = onFirstUse(() => import("../../adapters/pi/work/index.ts"));
const gitCode = onFirstUse(() => import("../../adapters/git/work-tree.ts"));

/** A session that Pi has opened, and what had to be known about it before anything else could be built. */
export interface OpenedInPi {
  pi: ExtensionAPI;
  ctx: ExtensionContext;
  places: Places;
  host: PiHost;
  settings: SettingsStore;
}

/** The ports of one Pi session. Load it after `staminaModule`, whose defaults it replaces. */
export function piModule({ pi, ctx, places, host, settings }: OpenedInPi): ContainerModule {
  return new ContainerModule(({ bind, rebindSync }) => {
    const { archive, profile } = piRecoveryPorts(pi, ctx, places, genericProfile);
    const warn = (text: string): void => host.notify({ level: "warning", text });

    bind(ids.session).toConstantValue(piSession(ctx.sessionManager, (type, data) => pi.appendEntry(type, data)));
    bind(ids.host).toConstantValue(host);
    rebindSync(ids.settings).toConstantValue(() => settings.current());
    rebindSync(ids.places).toConstantValue(places);
    rebindSync(ids.archive).toConstantValue(archive);
    rebindSync(ids.profile)
      .toResolvedValue(
        (session, clock, files) => ({
          ...profile,
          pricingOf: (model: ModelRef) => pricingIn(ctx.modelRegistry, model),
          shell: piShell(pi, places),
          tracker: legacyTracker({ session, clock, files, places, warn }),
        }),
        [ids.session, ids.clock, ids.files],
      )
      .inSingletonScope();
  });
}

/** Under `pi-stamina run`, the view of the run's work. Load it after `piModule`. */
export async function oversightModule(
  { pi, ctx }: Pick<OpenedInPi, "pi" | "ctx">,
  orders?: Orders,
): Promise<ContainerModule[]> {
  const work = orders?.work;
  if (!work) return [];
  const { overseeWork } = await workCode();
  const openWorkTree: OpenWorkTree = async (place) => (await gitCode()).openGitTree(place);
  return [
    new ContainerModule(({ rebindSync }) => {
      rebindSync(ids.oversight)
        .toResolvedValue(
          (session, host, settings, clock, files, processes, archive, profile) =>
            overseeWork(orders, work, {
              pi,
              ctx,
              session,
              host,
              settings,
              clock,
              files,
              processes,
              archive,
              profile,
              openWorkTree,
            }),
          [ids.session, ids.host, ids.settings, ids.clock, ids.files, ids.processes, ids.archive, ids.profile],
        )
        .inSingletonScope();
    }),
  ];
}
