import type { ExtensionAPI, ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { automaticNote, HOLD_COMMAND, type Launch, LAUNCH, LOST_WORK_NOTE, WARNING_NOTE } from "../../../core/index.ts";
import { holdForOwnWork, type HoldPorts, judgeAgain } from "../../../core/supervisor.ts";
import type { Clock } from "../../../ports/clock.ts";
import type { Note } from "../../../ports/transcript.ts";
import { type Attached, atWork, guardWith } from "../attached.ts";
import { toCustomMessage } from "../session/drafts.ts";
import type { Inbox } from "./inbox.ts";
import { beginClosing } from "./lifetime.ts";
import { type Supervision, tellSupervisor } from "./state.ts";

const TURN_STARTS_WITHIN_MS = 500;
const USER_FOLLOWS =
  "The user has now written. Their message follows: it may be that answer, and it decides what is still wanted.";
const WRITTEN_EARLIER =
  "The user's next message was written earlier, before your last reply. It is no answer to the question in that reply, and approves nothing that you offered or asked for there.";

export interface PromptPorts {
  current: () => Attached | undefined;
  clock: Clock;
  inbox: Inbox;
  /** Aborted when the session closes. */
  closed: AbortSignal;
}

/**
 * Follows the supervisor's prompts through Pi. `pi -p` sends each when the one before has returned, however that went,
 * so the supervisor puts the hold command after each. There we wait for background work, and decide whether to go on.
 */
export function followPrompts(
  pi: ExtensionAPI,
  state: Supervision,
  { current, clock, inbox, closed }: PromptPorts,
): void {
  const { orders } = state;
  const guard = guardWith(current);
  const isLast = (): boolean => state.prompt === orders.lastPrompt;
  const isRecorded = ({ session }: Attached): boolean =>
    state.recorded?.prompt === state.prompt && state.recorded.sessionId === session.id;
  let hasExtensionInput = false;
  const tellModel = (note: Note): void => pi.sendMessage(toCustomMessage(note));

  /** Recorded only when something happens, so that a command with nothing to do leaves the session as it was. */
  function begin(attached: Attached): void {
    const { session, keeper } = attached;
    // A `/reload` brings a new keeper to a prompt that is on record.
    keeper.setStandingAnswer(orders.ifAsked);
    // Past the last prompt, an extension has woken the run, and that turn still belongs to the prompt before.
    if (isRecorded(attached) || (state.isClosing && state.recorded)) return;
    const isFirst = state.prompt === orders.firstPrompt && !state.recorded;
    state.recorded = { prompt: state.prompt, sessionId: session.id };
    const launch: Launch = {
      runStartedAt: orders.runStartedAt,
      number: orders.number,
      isRestart: isFirst && orders.isRestart,
      prompt: state.prompt,
      isAutomatic: isFirst && orders.automatic !== undefined,
      flags: orders.flags,
      spentBefore: state.spent,
    };
    if (isFirst && orders.hasNewModel) keeper.observe({ type: "model-selected" });
    if (isFirst && orders.endsWait) keeper.observe({ type: "user-input" });
    session.record(LAUNCH, { version: 1, ...launch });
    if (isLast() && orders.check) keeper.setCheck(orders.check);
  }

  pi.on(
    "input",
    guard(async ({ source }, attached) => {
      hasExtensionInput = source === "extension";
      if (hasExtensionInput) return void begin(attached);
      if (state.isHalted) return { action: "handled" as const };
      const isFirst = state.prompt === orders.firstPrompt;
      const { ending } = attached.journal();
      const couldPassForAnswer = ending?.outcome === "finished" && ending.question !== undefined;
      if (couldPassForAnswer && !(isFirst && (orders.isReply || orders.automatic)))
        tellModel(automaticNote(WARNING_NOTE, WRITTEN_EARLIER));
      begin(attached);

      if (!isFirst || (orders.automatic !== "resume" && !orders.hasLostWork)) return undefined;
      // Only the open session can write the receipt that goes with a full recovery prompt.
      const text = (await attached.recovery.recover())?.prompt;
      if (text && orders.automatic) return { action: "transform" as const, text };
      if (text)
        tellModel({ kind: "note", type: LOST_WORK_NOTE, text: `${text}\n\n${USER_FOLLOWS}`, details: { version: 1 } });
      return undefined;
    }),
  );
  pi.on(
    "agent_start",
    guard((_event, attached) => begin(attached)),
  );

  /** Resolves when the prompt in hand is over, with whether it has finished. */
  async function hold(attached: Attached, ctx: ExtensionCommandContext): Promise<boolean> {
    const { journal, keeper, recovery, settings } = attached;
    const ports: HoldPorts = {
      ...attached,
      clock,
      settings: () => settings.current(),
      pendingWork: () => recovery.pendingWork(),
      isIdle: () => ctx.isIdle(),
      wake: (note) => pi.sendMessage(toCustomMessage(note), { triggerTurn: true }),
      deliverMessage: () => inbox.deliver(attached),
    };
    // An extension's command may have sent a message and not waited for it. Pi needs a moment to start on that.
    const isAboutToStart = hasExtensionInput && ctx.isIdle() && !journal().launch?.hasBegun;
    if (isAboutToStart) await clock.sleepUntil(clock.now() + TURN_STARTS_WITHIN_MS, closed);
    hasExtensionInput = false;
    const { ending, launch, step } = journal();
    const startedTurn = !ctx.isIdle() || (isRecorded(attached) && launch?.hasBegun === true);

    if (!startedTurn) {
      // The prompt was a command, or an extension has dealt with it. In the second case our record of the prompt may
      // have cleared the ending before it. `resume` sends a command only for a finished session, which may have none.
      const wasCleared = isRecorded(attached) && !ending && step.reply !== undefined;
      const isFinished = ending?.outcome === "finished" || wasCleared || orders.automatic === "resume";
      const needsVerifying = isLast() && (orders.check !== undefined || orders.work?.review !== undefined);
      if (process.exitCode) return false;
      if (!needsVerifying || !isFinished) {
        if (isRecorded(attached))
          await keeper.stopped({ halt: { outcome: "finished", reason: "an extension has dealt with the prompt" } });
        return true;
      }
      begin(attached);
      await atWork(attached, () => judgeAgain(ports));
    }
    await holdForOwnWork(ports, closed);
    return !closed.aborted && journal().ending?.outcome === "finished";
  }

  pi.registerCommand(HOLD_COMMAND, {
    description: "Used by pi-stamina run, to wait for background work",
    async handler(_args, ctx) {
      const attached = current();
      // A prompt may itself be this command, and is then followed by it a second time.
      if (state.isHalted || state.isClosing || !attached) return;
      // If the hold fails, it is not known that the prompt has finished.
      const hasFinished = await hold(attached, ctx).catch((error: unknown) =>
        attached.report("wait for background work", error),
      );
      if (hasFinished) tellSupervisor(state, { prompt: ++state.prompt });
      state.isHalted = !hasFinished || inbox.isStopAsked();
      const count = orders.promptCount ?? orders.lastPrompt - orders.firstPrompt + 1;
      if (state.isHalted || state.prompt === orders.firstPrompt + count) beginClosing(state);
    },
  });
}
