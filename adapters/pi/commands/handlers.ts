import { defaultSettings, onFirstUse, spendingOf } from "../../../core/index.ts";
import {
  describeBudget,
  describeCompaction,
  describeDecisions,
  describeLessons,
  describeWaits,
  describeWatchdog,
} from "../../../core/status.ts";
import type { Attached } from "../attached.ts";
import { type Invocation, requireUser } from "./invocation.ts";
import { openCompactionMenu } from "./compaction-menu.ts";
import { show } from "../telling/notices.ts";
import { OUTSIDE_API } from "../outside-agent/index.ts";

const SWITCH = new Map([
  ["on", true],
  ["enable", true],
  ["off", false],
  ["disable", false],
]);

const HELP = [
  "/stamina: what pi-stamina is doing in this session",
  "/stamina report: how the latest task went",
  "/stamina off, /stamina on: switch off all but your budget until Pi exits, or on again",
  "/until COMMAND, /until off: count the task as done only when COMMAND passes, or clear that",
  "/recover [--dry] [path | id]: pick up what a limit or a crash left undone",
  "/auto-compact [settings | status | reset]: set up compaction",
  "/compaction-continue [on | off]: show the stall watchdog, or switch it",
  "For runs that you leave alone, see pi-stamina --help in a shell.",
];
const LOOP_NAME = "Ralph";

const recoverCommand = onFirstUse(() => import("./recover.ts"));
const reportCommand = onFirstUse(() => import("./report.ts"));

export async function stamina(invocation: Invocation): Promise<void> {
  const { args, ctx, pi, attached } = invocation;
  if (args.toLowerCase() === "report") return (await reportCommand()).reportCommand(invocation);
  if (["help", "--help", "-h"].includes(args.toLowerCase())) return show(ctx, HELP);
  const { watchdog, waits, compactor, keeper, recovery, session } = attached;
  const enabled = SWITCH.get(args.toLowerCase());
  if (args && enabled === undefined) throw new Error(`"${args}" is not one of report, on, off and help`);
  if (enabled !== undefined) {
    requireUser(invocation, "switch pi-stamina on or off");
    keeper.setEnabled(enabled);
    attached.showSwitches();
  }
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
    ...describeWatchdog(await watchdog.state(), settings, LOOP_NAME),
    ...describeWaits(waits.state(), settings, Date.now()),
    ...describeCompaction(compactor.state(), settings),
    `Recovery: ${session.path ? "on" : "no checkpoints, as the session is not saved"}; agents and jobs running: ${running.length}`,
    `Muse: ${hasMuse ? `installed; muse.sandbox is ${settings.muse.sandbox}${flags.join("")}` : "not installed"}`,
    ...describeLessons(attached.journal(), Date.now()),
    ...describeDecisions(keeper.decisions(), Date.now()),
  ]);
}

export async function until(invocation: Invocation): Promise<void> {
  const { args, ctx, attached } = invocation;
  if (args) {
    requireUser(invocation, "set or clear the check");
    attached.keeper.setCheck(args.toLowerCase() === "off" ? undefined : args);
  }
  show(ctx, [describeCheck(attached)]);
}

function describeCheck({ keeper }: Attached): string {
  const command = keeper.check();
  if (!command) return "Check: none. /until COMMAND sets one";
  return keeper.isEnabled()
    ? `Check: the task is done only when this passes (/until off clears it): ${command}`
    : `Check: not run while pi-stamina is off (/stamina on): ${command}`;
}

export async function watchdog(invocation: Invocation): Promise<void> {
  const { args, ctx, attached } = invocation;
  const enabled = SWITCH.get(args.toLowerCase());
  if (enabled !== undefined) {
    requireUser(invocation, "switch the watchdog on or off");
    attached.watchdog.setEnabled(enabled);
    attached.showSwitches();
  }
  show(ctx, [
    ...(attached.keeper.isEnabled() ? [] : ["pi-stamina is off, so the watchdog does nothing until /stamina on."]),
    ...describeWatchdog(await attached.watchdog.state(), attached.settings.current(), LOOP_NAME),
  ]);
}

export async function autoCompact(invocation: Invocation): Promise<void> {
  const { args, ctx, attached } = invocation;
  const { settings, compactor } = attached;
  const word = args.toLowerCase() || "settings";
  if (!["settings", "status", "reset"].includes(word))
    throw new Error(`"${args}" is not one of settings, status and reset`);
  if (word === "settings" && ctx.mode === "tui") return openCompactionMenu(ctx, attached);
  if (word === "reset") requireUser(invocation, "reset your settings");
  // The defaults are written out, so that they also win over an auto-compact-settings.json.
  if (word === "reset") await settings.saveCompaction(defaultSettings().compaction);
  show(ctx, [
    ...(word === "reset" ? ["Your compaction settings are back to the defaults."] : []),
    ...describeCompaction(compactor.state(), settings.current()),
    ...(word === "settings" ? ["The menu needs the TUI. Edit stamina.json to change these here."] : []),
  ]);
}

export async function recover(invocation: Invocation): Promise<void> {
  await (await recoverCommand()).recoverCommand(invocation);
}
