import type { ExtensionAPI, ExtensionContext, SessionStartEvent } from "@earendil-works/pi-coding-agent";
import { Container } from "inversify";
import { diskFiles } from "../../adapters/disk/file-system.ts";
import { FOOTER_KEY } from "../../adapters/legacy/index.ts";
import { findPredecessors } from "../../adapters/legacy/predecessors.ts";
import type { Attached } from "../../adapters/pi/attached.ts";
import { keepSwitches } from "../../adapters/pi/commands/switches.ts";
import { piHost } from "../../adapters/pi/host.ts";
import type { OutsideProvider } from "../../adapters/pi/outside-agent/index.ts";
import type { ProcessRole } from "../../adapters/pi/process/role.ts";
import { announce } from "../../adapters/pi/telling/announce.ts";
import { holdMessages } from "../../adapters/pi/telling/held-messages.ts";
import { pinOpeningNotices } from "../../adapters/pi/telling/notices.ts";
import type { Inputs } from "../../adapters/pi/turns/inputs.ts";
import { onDisposed } from "../../adapters/pi/undocumented.ts";
import type { PartialSettings } from "../../core/settings/schema.ts";
import type { Notice } from "../../ports/llm-host.ts";
import type { Places } from "../../ports/places.ts";
import { ids, staminaModule } from "../container.ts";
import { oversightModule, piModule } from "./module.ts";
import { piSettings } from "./settings.ts";

/** What the extension has set up by the time that a session starts. */
export interface LoadedExtension {
  pi: ExtensionAPI;
  places: Places;
  role: ProcessRole;
  muse?: OutsideProvider;
  inputs: Inputs;
  /** Settings that win over the user's file. */
  given?: PartialSettings;
  /** The description of each of our commands, by its name. */
  commands: ReadonlyMap<string, string>;
  /** Ends the process, where a supervisor will start it again. */
  abandon?: (attached: Attached) => Promise<never>;
}

/** Builds all that belongs to the session which Pi has opened, and tells the user what they should know of it. */
export async function attach(
  loaded: LoadedExtension,
  event: SessionStartEvent,
  ctx: ExtensionContext,
): Promise<Attached> {
  const { pi, places, role, muse, inputs, given, commands, abandon } = loaded;
  const plainHost = piHost(pi, ctx, role.audience, () => inputs.hasSteer());
  let pin = pinOpeningNotices(pi, ctx);
  const host = {
    ...plainHost,
    notify: (notice: Notice): void =>
      isToldBySupervisor(notice, role) ? undefined : (pin ?? plainHost.notify)(notice),
    abandon: (): void => void (role.orders && abandon?.(attached)),
  };
  const settings = piSettings(diskFiles, places, ctx.cwd, given);

  if (role.orders?.announcement && event.reason === "startup")
    host.notify({ level: "info", text: `Session ${ctx.sessionManager.getSessionId()}. ${role.orders.announcement}` });
  const predecessors = findPredecessors(pi, commands);
  for (const text of [...(await settings.load()), ...(predecessors ? [predecessors.advice] : [])])
    host.notify({ level: "warning", text });

  const container = new Container();
  const oversight = await oversightModule({ pi, ctx }, role.orders);
  container.loadSync(staminaModule, piModule({ pi, ctx, places, host, settings }), ...oversight);
  const stamina = container.get(ids.stamina);
  const { keeper, watchdog } = stamina;
  const session = container.get(ids.session);
  const journal = container.get(ids.journal);
  const report = container.get(ids.report);
  const attached: Attached = {
    ...stamina,
    session,
    host,
    profile: container.get(ids.profile),
    companions: container.get(ids.companions),
    places,
    journal,
    settings,
    role,
    report,
    handlersAtWork: 0,
    held: holdMessages(pi, ctx, { host, session, journal }),
    showSwitches: () =>
      host.status(FOOTER_KEY, `watchdog:${keeper.isEnabled() && watchdog.isEnabled() ? "on" : "off"}`),
    detach,
  };

  keeper.onDecision((decision) => role.concluded(decision));
  const isRoot = role.audience !== "child";
  const announcing = { ...attached, processes: container.get(ids.processes), hasSupervisor: role.orders !== undefined };
  const announced = isRoot ? announce(ctx, announcing) : undefined;
  const saveSwitches = keepSwitches(session.id, keeper);
  const sentForm = stamina.compactor.sent.of;
  const detachMuse = muse?.attach({ ctx, session, host, settings: () => settings.current(), sentForm });
  if (predecessors?.nudges) watchdog.yieldNudges();
  attached.showSwitches();
  if (isRoot) stamina.recovery.hint(event.reason).catch((error) => report("look for loose threads", error));
  keeper.observe({ type: "opened" });
  pin = undefined;

  const forget = onDisposed(session.id, () => void detach().catch((error) => report("let go of the session", error)));
  async function detach(): Promise<void> {
    forget();
    saveSwitches();
    keeper.close();
    role.release();
    await Promise.all([detachMuse?.(), announced?.()]);
  }
  return attached;
}

/** `pi-stamina run` prints the ending itself, and with `--progress` every decision. */
function isToldBySupervisor({ repeats }: Notice, { orders }: ProcessRole): boolean {
  return orders !== undefined && (repeats === "ending" || (repeats === "decision" && orders.showsProgress === true));
}
