import {
  type ExtensionAPI,
  type ExtensionContext,
  type SessionStartEvent,
  VERSION,
} from "@earendil-works/pi-coding-agent";
import { diskFiles } from "../adapters/disk/file-system.ts";
import { registerCommands } from "../adapters/pi/commands.ts";
import type { Attached } from "../adapters/pi/attached.ts";
import type { Inputs } from "../adapters/pi/inputs.ts";
import { listen } from "../adapters/pi/events.ts";
import { piHost } from "../adapters/pi/host.ts";
import { registerNoticeRenderer } from "../adapters/pi/notices.ts";
import type { OutsideProvider } from "../adapters/pi/outside-agent/index.ts";
import { findPredecessors } from "../adapters/pi/predecessors.ts";
import { claimRole, isFirstCopy } from "../adapters/pi/process-role.ts";
import { genericProfile } from "../adapters/system/profile.ts";
import { piRecoveryPorts } from "../adapters/pi/recovery.ts";
import { piSession } from "../adapters/pi/session.ts";
import { registerTools } from "../adapters/pi/tools.ts";
import { versionProblem } from "../adapters/pi/version.ts";
import { systemClock } from "../adapters/system/clock.ts";
import { systemPlaces } from "../adapters/system/places.ts";
import { systemProcesses } from "../adapters/system/process-runner.ts";
import { createSettingsStore } from "../core/settings/store.ts";
import { ids, staminaContainer } from "./container.ts";
import { registerMuse } from "./muse.ts";

/** The Pi extension. Pi calls this anew for every session, so nothing is kept outside it. */
export default async function piStamina(pi: ExtensionAPI): Promise<void> {
  const problem = versionProblem(VERSION);
  if (problem)
    return void pi.on("session_start", (_event, ctx) =>
      ctx.hasUI ? ctx.ui.notify(problem, "error") : console.error(problem),
    );
  if (!isFirstCopy(pi)) return;

  const muse = await registerMuse(pi, { places: systemPlaces(), processes: systemProcesses, clock: systemClock });
  const current = listen(pi, (event, ctx, inputs) => {
    registerTools(pi, current);
    return attach({ pi, muse, inputs }, event, ctx);
  });
  registerCommands(pi, current);
  registerNoticeRenderer(pi);
}

async function attach(
  { pi, muse, inputs }: { pi: ExtensionAPI; muse: OutsideProvider; inputs: Inputs },
  event: SessionStartEvent,
  ctx: ExtensionContext,
): Promise<Attached> {
  const places = systemPlaces();
  const role = claimRole(ctx);
  const host = piHost(pi, ctx, role.audience, () => inputs.hasSteer());
  const session = piSession(ctx.sessionManager, (type, data) => pi.appendEntry(type, data));
  const store = createSettingsStore(diskFiles, places, ctx.cwd);
  const settings = () => store.current();

  const predecessors = findPredecessors(pi);
  for (const text of [...(await store.load()), ...(predecessors ? [predecessors.advice] : [])])
    host.notify({ level: "warning", text });

  const { archive, profile } = piRecoveryPorts(pi, ctx, places, genericProfile);
  const container = staminaContainer({
    session,
    host,
    settings,
    places,
    archive,
    profile,
  });
  const stamina = container.get(ids.stamina);
  const report = container.get(ids.report);
  stamina.keeper.onDecision((decision) => role.concluded(decision));
  const detachMuse = muse.attach({ ctx, session, host, settings });
  if (predecessors?.nudges) stamina.watchdog.yieldNudges();
  if (role.audience !== "child")
    stamina.recovery.hint(event.reason).catch((error) => report("look for loose threads", error));
  stamina.keeper.observe({ type: "opened" });

  async function detach(): Promise<void> {
    stamina.keeper.close();
    role.release();
    await detachMuse();
  }
  return { ...stamina, session, host, journal: container.get(ids.journal), settings: store, role, report, detach };
}
