import type { ExtensionAPI, ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { type Launch, LAUNCH } from "../../../core/journal/launch.ts";
import { LOST_WORK_NOTE } from "../../../core/session/own-names.ts";
import { type HoldPorts, holdForOwnWork, judgeAgain } from "../../../core/supervisor/hold.ts";
import { HOLD_COMMAND } from "../../../core/supervisor/orders.ts";
import type { Clock } from "../../../ports/clock.ts";
import { type Attached, guardWith } from "../attached.ts";
import { toCustomMessage } from "../session/drafts.ts";
import type { Supervision } from "./state.ts";

const USER_FOLLOWS =
  "The user has now written. Their message follows: it may be that answer, and it decides what is still wanted.";

export interface PromptPorts {
  current: () => Attached | undefined;
  clock: Clock;
  /** Aborted when the session closes. */
  closed: AbortSignal;
}

/**
 * Follows the supervisor's prompts through Pi. `pi -p` sends each when the one before has returned, however that went,
 * so the supervisor puts the hold command after each. There we wait for background work, and decide whether to go on.
 */
export function followPrompts(pi: ExtensionAPI, state: Supervision, { current, clock, closed }: PromptPorts): void {
  const { orders } = state;
  const guard = guardWith(current);
  const isLast = (): boolean => state.prompt === orders.lastPrompt;

  /** Recorded only when something happens, so that a command with nothing to do leaves the session as it was. */
  function begin({ session, keeper }: Attached): void {
    state.root = current;
    state.sessionId ??= session.id;
    if (state.recorded === state.prompt) return;
    state.recorded = state.prompt;
    const isFirst = state.prompt === orders.firstPrompt;
    const launch: Launch = {
      runStartedAt: orders.runStartedAt,
      number: orders.number,
      isRestart: isFirst && orders.isRestart,
      prompt: state.prompt,
      isAutomatic: isFirst && orders.automatic !== undefined,
    };
    session.record(LAUNCH, { version: 1, ...launch });
    keeper.setStandingAnswer(orders.ifAsked);
    if (isLast() && orders.check) keeper.setCheck(orders.check);
  }

  pi.on(
    "input",
    guard(async ({ source }, attached) => {
      if (source !== "extension" && state.isHalted) return { action: "handled" as const };
      begin(attached);
      if (source === "extension" || state.prompt !== orders.firstPrompt) return undefined;
      if (orders.automatic !== "resume" && !orders.hasLostWork) return undefined;
      // Only the open session can write the receipt that goes with a full recovery prompt.
      const text = (await attached.recovery.recover())?.prompt;
      if (!text) return undefined;
      if (orders.automatic) return { action: "transform" as const, text };
      pi.sendMessage(
        toCustomMessage({
          kind: "note",
          type: LOST_WORK_NOTE,
          text: `${text}\n\n${USER_FOLLOWS}`,
          details: { version: 1 },
        }),
      );
      return undefined;
    }),
  );
  pi.on(
    "agent_start",
    guard((_event, attached) => begin(attached)),
  );

  async function hold(attached: Attached, ctx: ExtensionCommandContext): Promise<void> {
    const { journal, recovery, settings } = attached;
    const ports: HoldPorts = {
      ...attached,
      clock,
      settings: () => settings.current(),
      pendingWork: () => recovery.pendingWork(),
      isIdle: () => ctx.isIdle(),
      wake: (note) => pi.sendMessage(toCustomMessage(note), { triggerTurn: true }),
    };
    const hasBegun = (): boolean => state.recorded === state.prompt || !ctx.isIdle();

    // `resume` sends a command only for a finished session, which may be one with no outcome on record.
    const isFinished = journal().ending?.outcome === "finished" || orders.automatic === "resume";
    // The last prompt was a command that started no turn, and the work is still to be verified.
    if (!hasBegun() && isLast() && orders.check && isFinished && !process.exitCode) {
      begin(attached);
      await judgeAgain(ports);
    }
    if (hasBegun()) await holdForOwnWork(ports, closed);
    if (closed.aborted) return;
    state.isHalted = hasBegun() ? journal().ending?.outcome !== "finished" : Boolean(process.exitCode);
  }

  pi.registerCommand(HOLD_COMMAND, {
    description: "Used by pi-stamina run, to wait for background work",
    async handler(_args, ctx) {
      const attached = current();
      if (state.isHalted || !attached) return;
      // If the hold fails, it is not known that the prompt has finished.
      state.isHalted = true;
      await hold(attached, ctx).catch((error: unknown) => attached.report("wait for background work", error));
      if (!state.isHalted) state.prompt++;
    },
  });
}
