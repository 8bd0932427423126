import {
  type ExtensionAPI,
  type ExtensionContext,
  type ExtensionFactory,
  VERSION,
} from "@earendil-works/pi-coding-agent";
import { COMMAND_ALIASES } from "../adapters/legacy/index.ts";
import { hasMusePredecessor } from "../adapters/legacy/predecessors.ts";
import type { Attached } from "../adapters/pi/attached.ts";
import { registerCommands } from "../adapters/pi/commands/register.ts";
import { checkEmbedding, type Embedding } from "../adapters/pi/process/embedding.ts";
import { stayOut, whyInUse } from "../adapters/pi/process/in-use.ts";
import { piProfile } from "../adapters/pi/profile.ts";
import { claimRole, embeddedRole, isFirstCopy, supervisorsOrders } from "../adapters/pi/process/role.ts";
import { shareBudget } from "../adapters/pi/process/subagent-spending.ts";
import { versionProblem } from "../adapters/pi/process/version.ts";
import { registerNoticeRenderer } from "../adapters/pi/telling/notices.ts";
import { offerTools } from "../adapters/pi/tools.ts";
import { listen } from "../adapters/pi/turns/events.ts";
import { systemClock } from "../adapters/system/clock.ts";
import { systemPlaces } from "../adapters/system/places.ts";
import { systemProcesses } from "../adapters/system/process-runner.ts";
import { genericProfile } from "../adapters/system/profile.ts";
import { supervisorOf } from "../core/supervisor/claims.ts";
import { DOCTOR_VARIABLE } from "../core/doctor/findings.ts";
import { resolveSettings } from "../core/settings/layers.ts";
import type { Places } from "../ports/places.ts";
import { registerMuse } from "./muse.ts";
import { attach } from "./pi-stamina/session.ts";

export type { Embedding as PiStaminaOptions };

/** The extension for a program that embeds Pi. Throws, naming the key, on a bad option. */
export function piStamina(options: Embedding = {}): ExtensionFactory {
  checkEmbedding(options);
  resolveSettings(options.settings ?? {});
  return (pi) => extension(pi, options);
}

/** The Pi extension. Pi calls this anew for every session, so nothing is kept outside it. */
export default async function extension(pi: ExtensionAPI, embedding?: Embedding): Promise<void> {
  const problem = versionProblem(VERSION);
  const doctorsOrders = process.env[DOCTOR_VARIABLE];
  // Under a supervisor Pi must not start without us, as nothing would then keep the budget. Nor under the doctor.
  if (problem && (supervisorsOrders() || doctorsOrders)) throw new Error(problem);
  if (problem)
    return void pi.on("session_start", (_event, ctx) =>
      ctx.hasUI ? ctx.ui.notify(problem, "error") : console.error(problem),
    );
  // Pi loads an installed copy before a program's own, so the first copy takes over the options of a later one.
  if (!isFirstCopy(pi, embedding, (later) => (embedding ??= later))) return;

  const places = placesOf(embedding);
  const muse = hasMusePredecessor(places.agentDir)
    ? undefined
    : await registerMuse(pi, { places, processes: systemProcesses, clock: systemClock });
  const orders = supervisorsOrders();
  const supervised = orders && (await import("../adapters/pi/supervised/index.ts"));
  if (orders)
    supervised?.obeySupervisor(pi, orders, {
      current: () => current(),
      clock: systemClock,
      processes: systemProcesses,
      places,
    });
  const doctor = doctorsOrders ? await import("./pi-stamina/doctor.ts") : undefined;
  let inUse: string | undefined;
  const current: () => Attached | undefined = listen(pi, async (event, ctx, inputs) => {
    const role = embedding ? embeddedRole(ctx, embedding) : claimRole(ctx);
    const isOutsider = !orders && role.audience !== "child";
    inUse = isOutsider ? whyInUse(ctx, event, runHolding(ctx, placesOf(embedding))) : undefined;
    if (inUse) return stayOut(pi, ctx, role, inUse);
    tools.register();
    const given = doctor?.DOCTOR_SETTINGS ?? embedding?.settings ?? role.orders?.settings;
    const loaded = { pi, places: placesOf(embedding), role, muse, inputs, given, commands };
    const attached = await attach({ ...loaded, abandon: supervised?.abandonRun }, event, ctx);
    tools.followDecisions(attached);
    return attached;
  });
  const tools = offerTools(pi, current);
  const commands = registerCommands(pi, { current, whyDetached: () => inUse, aliases: COMMAND_ALIASES });
  doctor?.registerDoctor(pi, commands, { current, hasCostBudget: doctorsOrders === "cost-budget" });
  shareBudget(pi, current);
  registerNoticeRenderer(pi);
}

function runHolding({ sessionManager }: ExtensionContext, places: Places): { pid: number } | undefined {
  return supervisorOf(sessionManager.getSessionId(), { profile: piProfile(genericProfile, places) });
}

function placesOf(embedding?: Embedding): Places {
  return systemPlaces(embedding?.agentDir ? { ...process.env, PI_CODING_AGENT_DIR: embedding.agentDir } : undefined);
}
