import {
  type ExtensionAPI,
  type ExtensionContext,
  type ExtensionFactory,
  type SessionStartEvent,
  VERSION,
} from "@earendil-works/pi-coding-agent";
import { diskFiles } from "../adapters/disk/file-system.ts";
import { announce } from "../adapters/pi/telling/announce.ts";
import { registerCommands } from "../adapters/pi/commands/register.ts";
import type { Attached } from "../adapters/pi/attached.ts";
import type { Inputs } from "../adapters/pi/turns/inputs.ts";
import { checkEmbedding, type Embedding, onDisposed } from "../adapters/pi/process/embedding.ts";
import { listen } from "../adapters/pi/turns/events.ts";
import { piHost } from "../adapters/pi/host.ts";
import { registerNoticeRenderer } from "../adapters/pi/telling/notices.ts";
import type { OutsideProvider } from "../adapters/pi/outside-agent/index.ts";
import { findPredecessors, hasMusePredecessor } from "../adapters/pi/predecessors.ts";
import { claimRole, embeddedRole, isFirstCopy, supervisorsOrders } from "../adapters/pi/process/role.ts";
import { genericProfile } from "../adapters/system/profile.ts";
import { piRecoveryPorts } from "../adapters/pi/session/recovery-ports.ts";
import { piSession } from "../adapters/pi/session/store.ts";
import { piShell } from "../adapters/pi/shell.ts";
import { shareBudget } from "../adapters/pi/process/subagent-spending.ts";
import { keepSwitches } from "../adapters/pi/commands/switches.ts";
import { registerTools } from "../adapters/pi/tools.ts";
import { versionProblem } from "../adapters/pi/process/version.ts";
import { systemClock } from "../adapters/system/clock.ts";
import { systemPlaces } from "../adapters/system/places.ts";
import { systemProcesses } from "../adapters/system/process-runner.ts";
import { resolveSettings } from "../core/settings/layers.ts";
import { createSettingsStore } from "../core/settings/store.ts";
import type { Places } from "../ports/places.ts";
import { ids, staminaContainer } from "./container.ts";
import { registerMuse } from "./muse.ts";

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
  // Under a supervisor Pi must not start without us, for the bounds would go with us.
  if (problem && supervisorsOrders()) throw new Error(problem);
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
  if (orders) supervised?.obeySupervisor(pi, orders, { current: () => current(), clock: systemClock, places });
  const current: () => Attached | undefined = listen(pi, (event, ctx, inputs) => {
    registerTools(pi, current);
    return attach({ pi, muse, inputs, embedding, abandon: supervised?.abandonRun }, event, ctx);
  });
  shareBudget(pi, current);
  registerCommands(pi, current);
  registerNoticeRenderer(pi);
}

function placesOf(embedding?: Embedding): Places {
  return systemPlaces(embedding?.agentDir ? { ...process.env, PI_CODING_AGENT_DIR: embedding.agentDir } : undefined);
}

interface Loaded {
  pi: ExtensionAPI;
  muse?: OutsideProvider;
  inputs: Inputs;
  embedding?: Embedding;
  /** Ends the process, where a supervisor will start it again. */
  abandon?: (attached: Pick<Attached, "keeper" | "report">) => Promise<never>;
}

async function attach(
  { pi, muse, inputs, embedding, abandon }: Loaded,
  event: SessionStartEvent,
  ctx: ExtensionContext,
): Promise<Attached> {
  const places = placesOf(embedding);
  const role = embedding ? embeddedRole(ctx, embedding) : claimRole(ctx);
  const host = {
    ...piHost(pi, ctx, role.audience, () => inputs.hasSteer()),
    abandon: (): void => void (role.orders && abandon?.(attached)),
  };
  const session = piSession(ctx.sessionManager, (type, data) => pi.appendEntry(type, data));
  const store = createSettingsStore(diskFiles, places, ctx.cwd, embedding?.settings ?? role.orders?.settings);
  const settings = () => store.current();

  if (role.orders?.announcement && event.reason === "startup")
    host.notify({ level: "info", text: `Session ${session.id}. ${role.orders.announcement}` });
  const predecessors = findPredecessors(pi);
  for (const text of [...(await store.load()), ...(predecessors ? [predecessors.advice] : [])])
    host.notify({ level: "warning", text });

  const { archive, profile } = piRecoveryPorts(pi, ctx, places, genericProfile);
  profile.shell = piShell(pi, places);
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
  const journal = container.get(ids.journal);
  const attached = { ...stamina, session, host, profile, places, journal, settings: store, role, report };
  const hasSupervisor = role.orders !== undefined;
  const announced =
    role.audience === "child" ? undefined : announce(ctx, { ...attached, processes: systemProcesses, hasSupervisor });
  const saveSwitches = keepSwitches(session.id, stamina.keeper);
  const detachMuse = muse?.attach({ ctx, session, host, settings, sentForm: stamina.compactor.sentForm });
  if (predecessors?.nudges) stamina.watchdog.yieldNudges();
  if (role.audience !== "child")
    stamina.recovery.hint(event.reason).catch((error) => report("look for loose threads", error));
  stamina.keeper.observe({ type: "opened" });

  const forget = onDisposed(session.id, () => void detach().catch((error) => report("let go of the session", error)));
  async function detach(): Promise<void> {
    forget();
    saveSwitches();
    stamina.keeper.close();
    role.release();
    await Promise.all([detachMuse?.(), announced?.()]);
  }
  return { ...attached, detach };
}
