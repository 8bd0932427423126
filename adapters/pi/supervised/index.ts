import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { deadlineOf, INTERRUPTED, type Orders, spendingIn } from "../../../core/index.ts";
import type { Clock } from "../../../ports/clock.ts";
import type { Places } from "../../../ports/places.ts";
import type { ProcessRunner } from "../../../ports/process-runner.ts";
import { type Attached, guardWith } from "../attached.ts";
import { followCommands, markCommands } from "./commands-in-flight.ts";
import { openInbox } from "./inbox.ts";
import { beginClosing, exitToRestart, watchLifetime } from "./lifetime.ts";
import { followPrompts } from "./prompts.ts";
import { watchForSilence } from "./silence.ts";
import { type Supervision, supervisionOf, tellSupervisor } from "./state.ts";

const LOOK_EVERY_MS = 100;
/** The reasons for which Pi leaves one session and opens another. A subagent's session starts for neither. */
const SWITCHES = ["new", "resume", "fork"];

export interface SupervisedPorts {
  current: () => Attached | undefined;
  clock: Clock;
  places: Places;
  processes: ProcessRunner;
}

/** Pi's side of `pi-stamina run`. Call it before `listen`, whose handlers let go of the session at shutdown. */
export function obeySupervisor(pi: ExtensionAPI, orders: Orders, { current, clock, processes }: SupervisedPorts): void {
  const state = supervisionOf(orders);
  const root = (): Attached | undefined => (current()?.role.isProcessRoot ? current() : undefined);
  const guard = guardWith(root);
  const closed = new AbortController();

  const inbox = openInbox(pi, state, guard);
  const whyStuck = watchForSilence(pi, state);
  followCommands(pi, state, processes);
  followPrompts(pi, state, { current: root, clock, inbox, closed: closed.signal });

  let looksUnderWay = 0;
  async function look(attached: Attached): Promise<void> {
    const stuck = whyStuck(attached, LOOK_EVERY_MS);
    if (stuck) exitToRestart(state, stuck);
    // It takes two looks, as a run that is refused just before its first request seems under way for a moment.
    const { launch, ending } = attached.journal();
    if (launch?.hasBegun && !ending && ++looksUnderWay === 2) tellSupervisor(state, { hasStarted: true });
    await inbox.look(attached);
  }

  pi.on("session_start", ({ reason }, ctx) => {
    const hasSwitched = SWITCHES.includes(reason);
    const session = { id: ctx.sessionManager.getSessionId(), path: ctx.sessionManager.getSessionFile() ?? "" };
    // The first session of the process is the root, and its subagents' come later.
    if (state.status && state.status.session.id !== session.id && !hasSwitched) return;
    state.root = root;
    state.isIdle = () => ctx.isIdle();
    tellSupervisor(state, { session, ...(hasSwitched && { switchedIn: state.prompt, spent: state.spent }) });
    if (!state.isWatched) watchProcess(state);

    const timer = setInterval(() => {
      const attached = state.recorded && !state.isClosing ? root() : undefined;
      if (attached) look(attached).catch((error: unknown) => attached.report("look after the run", error));
    }, LOOK_EVERY_MS).unref();
    closed.signal.addEventListener("abort", () => clearInterval(timer));
  });

  pi.on(
    "session_shutdown",
    guard(async ({ reason }, attached, ctx) => {
      closed.abort();
      // The context throws once its session is disposed of.
      state.isIdle = undefined;
      const { launch, tallies } = attached.journal();
      if (launch?.runStartedAt === orders.runStartedAt) state.spent = spendingIn(tallies.launch);
      if (reason !== "quit") return;
      beginClosing(state);
      await recordUnfinished(attached, ctx.isIdle(), clock.now());
    }),
  );
}

/** For a tool that ignores its abort. The keeper's decision is recorded, and tells the supervisor whether to restart. */
export async function abandonRun({ keeper, report, role }: Attached): Promise<never> {
  const decision = await keeper
    .stopped({ aborted: true })
    .catch((error: unknown) => report("record why the run ends", error));
  if (!role.orders) process.exit(1);
  return exitToRestart(
    supervisionOf(role.orders),
    `a tool would not stop (${decision?.reason ?? "it gave no sign of life"})`,
  );
}

function watchProcess(state: Supervision): void {
  state.isWatched = true;
  watchLifetime(state);
  markCommands(state);
}

/** Two endings that the keeper does not see by itself: the supervisor's stop at the deadline, and a signal in a hold. */
async function recordUnfinished({ journal, keeper, settings }: Attached, isIdle: boolean, now: number): Promise<void> {
  const { ending, tallies, awaitsOutcome } = journal();
  const isHolding = ending?.outcome === "waiting" && !awaitsOutcome;
  if (!isHolding && (isIdle || ending)) return;
  if (now >= deadlineOf(tallies.launch, settings.current().budget)) await keeper.beforeRequest();
  else if (isHolding)
    await keeper.stopped({ halt: { outcome: "stopped", reason: INTERRUPTED.reason, rule: INTERRUPTED.rule } });
}
