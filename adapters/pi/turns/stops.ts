import type { AssistantMessage } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext, TurnEndEvent } from "@earendil-works/pi-coding-agent";
import { automaticNote, type Decision, RETRY_NOTE } from "../../../core/index.ts";
import type { Draft, Note } from "../../../ports/transcript.ts";
import type { Attached, Guard } from "../attached.ts";
import { toBoundaryDrafts, toCustomMessage } from "../session/drafts.ts";
import type { Inputs } from "./inputs.ts";
import { followOwnRetries, type OwnRecovery } from "./own-retries.ts";

const HOLD = "stamina:hold";

/**
 * Finds the moment at which Pi's run stops, and applies the keeper's decision there:
 * - a final reply is judged in `agent_before_settle`, where other extensions' continuations show. What needs Esc to
 *   work (the check, a verdict) has been done in `agent_end`, which has a signal;
 * - a failure that Pi will not retry, and any stop with a follow-up queued, is judged in `turn_end`, since Pi next
 *   delivers the follow-up;
 * - an abort is judged in `agent_settled`.
 */
export interface Stops {
  /** Pi aborts the run before it quits, so only what follows at once tells quitting from Esc. */
  wasJustAborted(ctx: ExtensionContext): boolean;
  /** Returns whether this turn's end must be heard. */
  replied(reply: AssistantMessage, attached: Attached, ctx: ExtensionContext): boolean;
  /** The entries to append. Undefined when the run does not stop here, or is judged later. */
  turnEnded(
    event: TurnEndEvent,
    pending: Draft[],
    attached: Attached,
    ctx: ExtensionContext,
  ): Promise<Draft[] | undefined>;
}

interface PiTurn {
  ownRecovery?: OwnRecovery;
  decision?: Decision;
  /** Whether a tool has ended that does not ask to end the run. */
  toolGoesOn?: boolean;
}

export function listenForStops(pi: ExtensionAPI, guard: Guard, inputs: Inputs): Stops {
  const ownRecoveryOf = followOwnRetries(pi);
  let turn: PiTurn = {};
  let abort: "just now" | "earlier" | undefined;
  const holdsFollowUp = (ctx: ExtensionContext): boolean =>
    ctx.hasPendingMessages() && inputs.hasUsersFollowUp() && !inputs.hasSteer();
  const steer = (note: Note): void => pi.sendMessage(toCustomMessage(note), { deliverAs: "steer" });

  /** Steering goes before a follow-up, so a nudge is sent that way. Returns the other entries. */
  async function decideEarly(
    stop: { pending?: Draft[]; continuing?: boolean },
    { keeper, held, journal }: Attached,
    ctx: ExtensionContext,
  ): Promise<Draft[]> {
    const decision = (turn.decision = await keeper.stopped({ ...stop, signal: ctx.signal }));
    if (!holdsFollowUp(ctx)) return decision.entries;
    const notes = decision.entries.filter((draft) => draft.kind === "note");
    // To Pi, an error that came as a reply has ended the task, so there too something must go before the follow-up.
    const needsNote = decision.continue && notes.length === 0 && journal().step.reply?.stop === "stop";
    for (const note of needsNote
      ? [automaticNote(RETRY_NOTE, "Your last reply was lost on the way. Carry on from where you were.")]
      : notes)
      steer(note);
    if (decision.outcome && decision.outcome !== "finished" && decision.outcome !== "waiting") held.abortAndHold(ctx);
    return decision.entries.filter(({ kind }) => kind !== "note");
  }

  pi.on("turn_start", () => void (turn = {}));

  pi.on("tool_execution_end", ({ result, parentToolCallId }) => {
    turn.toolGoesOn ||= !parentToolCallId && (result as { terminate?: boolean } | undefined)?.terminate !== true;
  });

  pi.on(
    "agent_end",
    guard(async (_event, attached, ctx) => {
      if (turn.ownRecovery || turn.decision || ctx.signal?.aborted) return;
      await attached.keeper.prepareStop(ctx.signal);
      if (holdsFollowUp(ctx) && !ctx.signal?.aborted) await decideEarly({}, attached, ctx);
    }),
  );

  pi.on(
    "agent_before_settle",
    guard(async (event, { keeper, journal }, ctx) => {
      if (event.outcome === "aborted") return undefined;
      if (turn.decision) return turn.decision.continue ? { continue: true } : undefined;
      // Pi hides a failed reply and then counts down. If it comes here without having retried, Esc ended the countdown.
      const aborted = turn.ownRecovery?.kind === "retry" && journal().step.isHidden;
      const decision = await keeper.stopped({
        aborted,
        continuing: event.continue || event.context.pendingMessages.length > 0,
      });
      if (aborted) ctx.abort();
      const entries = [...event.entries, ...toBoundaryDrafts(decision.entries, ctx)];
      return decision.continue ? { entries, continue: true } : { entries };
    }),
  );

  pi.on(
    "agent_settled",
    guard(async ({ aborted }, { keeper }) => {
      turn = {};
      const decision = aborted ? await keeper.stopped({ aborted }) : undefined;
      abort = decision?.outcome === "stopped" ? "just now" : undefined;
      setImmediate(() => (abort &&= "earlier"));
      // An aborted run has no boundary left to continue from, so going on after a cut of ours is a new run.
      const note = decision?.continue ? decision.entries.findLast((draft) => draft.kind === "note") : undefined;
      if (note) pi.sendMessage(toCustomMessage(note), { triggerTurn: true });
      else keeper.observe({ type: "idle" });
    }),
  );

  return {
    // Without a UI there is no Esc.
    wasJustAborted: (ctx) => abort === "just now" || (abort === "earlier" && !ctx.hasUI),

    replied(reply, attached, ctx) {
      turn.ownRecovery = ownRecoveryOf(reply, attached);
      return reply.stopReason === "error" ? !turn.ownRecovery : reply.stopReason === "aborted" || holdsFollowUp(ctx);
    },

    async turnEnded(event, pending, attached, ctx) {
      if (ctx.signal?.aborted) return tracesOfOurAbort(attached);
      if (turn.toolGoesOn || turn.ownRecovery || (event.outcome !== "error" && !holdsFollowUp(ctx))) return undefined;
      const continuing = event.context.pendingMessages.length > 0 && !holdsFollowUp(ctx);
      const entries = await decideEarly({ pending, continuing }, attached, ctx);
      // After a good reply Pi takes a follow-up even from an aborted run, unless there is steering to take first.
      if (event.outcome === "completed" && ctx.signal?.aborted && ctx.hasPendingMessages())
        steer(automaticNote(HOLD, "The run has ended."));
      return entries;
    },
  };
}

/** Hides what our own abort has left. Print mode would take an aborted reply for a failure, and exit 1 whatever the outcome. */
function tracesOfOurAbort({ keeper, journal, session }: Attached): Draft[] {
  const { ending, step } = journal();
  if (step.reply?.stop !== "aborted" || (!ending && !keeper.cut())) return [];
  const hold = session
    .branch()
    .slice(-5)
    .filter((entry) => entry.kind === "note" && entry.type === HOLD);
  return [...hold, step.reply].map(({ id }) => ({ kind: "edit", targetId: id, text: null }));
}
