import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { deadlineOf } from "../../../core/journal/allowance.ts";
import { recordOf } from "../../../core/journal/records.ts";
import { commandsFile, type Orders } from "../../../core/supervisor/orders.ts";
import type { Clock } from "../../../ports/clock.ts";
import type { Places } from "../../../ports/places.ts";
import { type Attached, guardWith } from "../attached.ts";
import { type Supervision, supervisionOf } from "./state.ts";
import { markCommands } from "./commands-in-flight.ts";
import { endWithSupervisor, exitIfLingering } from "./lifetime.ts";
import { followPrompts } from "./prompts.ts";
import { INTERRUPTED } from "../../../core/policies/user.ts";

export interface SupervisedPorts {
  current: () => Attached | undefined;
  clock: Clock;
  places: Places;
  processes?: unknown;
}

/** Pi's side of `pi-stamina run`. Call it before `listen`, whose handlers let go of the session at shutdown. */
export function obeySupervisor(pi: ExtensionAPI, orders: Orders, { current, clock, places }: SupervisedPorts): void {
  const state = supervisionOf(orders);
  const root = (): Attached | undefined => (current()?.role.isProcessRoot ? current() : undefined);
  const guard = guardWith(root);
  const closed = new AbortController();

  if (!state.isWatched) watchProcess(state, places);
  followPrompts(pi, state, { current: root, clock, closed: closed.signal });

  // Subagents' commands count too. The input is kept whole, as a later handler may rewrite the command in it.
  const inputs = new Map<string, object>();
  pi.on("tool_call", ({ toolCallId, input }) => {
    inputs.set(toolCallId, input);
    state.toolInputs.add(input);
  });
  pi.on("tool_execution_end", ({ toolCallId }) => {
    state.toolInputs.delete(inputs.get(toolCallId) ?? {});
    inputs.delete(toolCallId);
  });

  pi.on(
    "session_shutdown",
    guard(async ({ reason }, attached, ctx) => {
      closed.abort();
      if (reason !== "quit") return;
      exitIfLingering();
      await recordUnfinished(attached, ctx.isIdle(), clock.now());
    }),
  );
}

/** For a tool that ignores its abort. The keeper's decision is recorded, and tells the supervisor whether to restart. */
export async function abandonRun({ keeper, report }: Pick<Attached, "keeper" | "report">): Promise<never> {
  await keeper.stopped({ aborted: true }).catch((error: unknown) => report("record why the run ends", error));
  process.exit(1);
}

function watchProcess(state: Supervision, { agentDir }: Places): void {
  state.isWatched = true;
  endWithSupervisor(state.orders.supervisorPid);
  markCommands({
    expected: () =>
      [state.orders.check, ...[...state.toolInputs].map((input) => (input as { command?: unknown }).command)].filter(
        (command) => typeof command === "string",
      ),
    file: () => state.sessionId && commandsFile(agentDir, state.sessionId),
    onFailure: (error) => state.root?.()?.report("note which command is running", error),
  });
}

/** Two endings that the keeper does not see by itself: the supervisor's stop at the deadline, and a signal in a hold. */
async function recordUnfinished(attached: Attached, isIdle: boolean, now: number): Promise<void> {
  const { journal, keeper, session, settings } = attached;
  const { ending, launch, tallies } = journal();
  const isHolding = ending?.outcome === "waiting" && launch !== undefined && ending.at >= launch.runStartedAt;
  if (!isHolding && (isIdle || ending)) return;
  if (now >= deadlineOf(tallies.launch, settings.current().budget)) return void (await keeper.beforeRequest());
  if (!isHolding) return;
  const { type, data } = recordOf({ ...INTERRUPTED, policy: "user" });
  session.record(type, data);
}
