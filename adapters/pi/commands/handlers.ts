import { spendingOf } from "../../../core/journal/allowance.ts";
import {
  describeBudget,
  describeCompaction,
  describeDecisions,
  describeLessons,
  describeWaits,
  describeWatchdog,
} from "../../../core/keeper/status.ts";
import { onFirstUse } from "../../../core/support/on-first-use.ts";
import { defaultSettings } from "../../../core/settings/schema.ts";
import type { Attached } from "../attached.ts";
import type { Invocation } from "./invocation.ts";
import { openCompactionMenu } from "./compaction-menu.ts";
import { show } from "../telling/notices.ts";
import { OUTSIDE_API } from "../outside-agent/index.ts";

const SWITCH = new Map([
  ["on", true],
  ["enable", true],
  ["off", false],
  ["disable", false],
]);

const reportCommand = onFirstUse(() => import("./report.ts"));

export async function stamina(invocation: Invocation): Promise<void> {
  const { args, ctx, pi, attached } = invocation;
  if (args.toLowerCase() === "report") return (await reportCommand()).reportCommand(invocation);
  const { watchdog, waits, compactor, keeper, recovery, session } = attached;
  const enabled = SWITCH.get(args.toLowerCase());
  if (args && enabled === undefined) throw new Error(`"${args}" is not one of report, on and off`);
  if (enabled !== undefined) keeper.setEnabled(enabled);
  if (!keeper.isEnabled())
    return show(ctx, [
      "pi-stamina is off in this session until Pi exits, apart from your budget. /stamina on switches it on.",
    ]);

  const settings = attached.settings.current();
  const running = await recovery.openWork();
  const hasMuse = ctx.modelRegistry.getAvailable().some(({ api }) => api === OUTSIDE_API);
  const flags = ["muse-sandboxed", "muse-yolo"]
    .filter((flag) => pi.getFlag(flag) === true)
    .map((flag) => `; --${flag}`);
  show(ctx, [
    describeCheck(attached),
    describeBudget(spendingOf(attached.journal(), attached.role.audience), settings.budget, Date.now()),
    ...describeWatchdog(await watchdog.state(), settings),
    ...describeWaits(waits.state(), settings, Date.now()),
    ...describeCompaction(compactor.state(), settings),
    `Recovery: ${session.path ? "on" : "no checkpoints, as the session is not saved"}; agents and jobs running: ${running.length}`,
    `Muse: ${hasMuse ? `installed; muse.sandbox is ${settings.muse.sandbox}${flags.join("")}` : "not installed"}`,
    ...describeLessons(attached.journal(), Date.now()),
    ...describeDecisions(keeper.decisions(), Date.now()),
  ]);
}

export async function until({ args, ctx, attached, isRelayed }: Invocation): Promise<void> {
  // A subagent's prompt is written by the model.
  if (args && (isRelayed || attached.role.audience === "child"))
    throw new Error("only you can set or clear the check, and this came from an extension or a model");
  if (args) attached.keeper.setCheck(args.toLowerCase() === "off" ? undefined : args);
  show(ctx, [describeCheck(attached)]);
}

function describeCheck({ keeper }: Attached): string {
  const command = keeper.check();
  if (!command) return "Check: none. /until COMMAND sets one";
  return keeper.isEnabled()
    ? `Check: the task is done only when this passes (/until off clears it): ${command}`
    : `Check: not run while pi-stamina is off (/stamina on): ${command}`;
}

export async function watchdog({ args, ctx, attached }: Invocation): Promise<void> {
  const enabled = SWITCH.get(args.toLowerCase());
  if (enabled !== undefined) attached.watchdog.setEnabled(enabled);
  show(ctx, describeWatchdog(await attached.watchdog.state(), attached.settings.current()));
}

export async function autoCompact({ args, ctx, attached }: Invocation): Promise<void> {
  const { settings, compactor } = attached;
  const word = args.toLowerCase() || "settings";
  if (!["settings", "status", "reset"].includes(word))
    throw new Error(`"${args}" is not one of settings, status and reset`);
  if (word === "settings" && ctx.mode === "tui") return openCompactionMenu(ctx, attached);
  // The defaults are written out, so that they also win over an auto-compact-settings.json.
  if (word === "reset") await settings.saveCompaction(defaultSettings().compaction);
  show(ctx, [
    ...(word === "reset" ? ["Your compaction settings are back to the defaults."] : []),
    ...describeCompaction(compactor.state(), settings.current()),
    ...(word === "settings" ? ["The menu needs the TUI. Edit stamina.json to change these here."] : []),
  ]);
}

export async function recover({ args, ctx, pi, attached }: Invocation): Promise<void> {
  const { recoverCommand } = await import("./recover.ts");
  await recoverCommand(args, ctx, pi, attached.recovery, attached.host);
}
