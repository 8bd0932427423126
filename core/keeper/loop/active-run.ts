import type { Notice } from "../../../ports/llm-host.ts";
import type { WritableSession } from "../../../ports/session-store.ts";
import type { Reply, ToolCall } from "../../../ports/transcript.ts";
import type { Decision } from "../../policies/decision.ts";
import { describeError } from "../../reading/errors/describe.ts";
import { messageOf } from "../../support/unknown.ts";
import { oneLine } from "../../text/quoting.ts";
import type { Halt, Keeper, Stop } from "../contract.ts";
import { noteLostCalls } from "./intake.ts";

interface LostReply extends Partial<Pick<Reply, "text" | "model" | "usage">> {
  /** The calls that the provider had begun to run itself. */
  providerCalls?: Pick<ToolCall, "tool" | "args">[];
}

export interface ActiveRunPorts {
  keeper: Keeper;
  session: WritableSession;
  notify: (notice: Notice) => void;
  /** The caller's. It ends the run as `stopped`. */
  abortSignal?: AbortSignal;
}

/**
 * The keeper's side of a loop, from a prompt to an outcome. `takeTurns` calls it in order, and so do the hooks of a
 * harness that owns its loop. Each method that returns a promise waits until the session is saved, and rejects if not.
 */
export interface ActiveRun {
  /** True once the run has its outcome. No request may follow. */
  isOver: boolean;
  isClosed: boolean;
  /** Aborts when the keeper cuts a request or a tool, when the caller aborts, and when the run closes. */
  signal(): AbortSignal;
  /** For the host's `abort`: ends what is in flight. */
  cutShort(): void;
  /** Sits out a wait, and asks the keeper whether a request may go out. */
  clearRequest(): Promise<void>;
  /** Clears the next request, unless that `isCleared` already, and makes room for it. Send it unless the run `isOver`. */
  makeReady(options?: { isCleared?: boolean; beforeFitting?: () => Promise<unknown> }): Promise<void>;
  /** Saves a request that threw, or that was cut, with what had arrived of its reply. Call `judge` next. */
  requestFailed(error: unknown, arrived: LostReply): void;
  /** Puts a call under the keeper's timeout, until the function returned is called. */
  callStarted(call: ToolCall, hasOwnTimeout?: boolean): () => void;
  /** All calls of a reply have their results. A policy may warn the model here, or end the run. */
  stepEnded(): Promise<void>;
  /** Tells the keeper that the model has stopped, and applies its decision. True if the run goes on. */
  judge(stop?: Stop): Promise<boolean>;
  /** Records an outcome that is not the keeper's to decide. */
  halt(halt: Halt): void;
  /** Ends what is in flight, and frees the session. With `halt`, that is recorded first. */
  close(halt?: Halt, cause?: unknown): void;
}

/** The outcome of a run that the caller's code or the session has ended by throwing. */
export function failedWith(error: unknown): Halt {
  return { outcome: "gave-up", reason: `the run failed (${oneLine(messageOf(error))})` };
}

/** `release` comes from `claimSession`, and is called when the run closes. */
export function beginRun(ports: ActiveRunPorts, release: () => void): ActiveRun {
  const { keeper, session, abortSignal } = ports;
  let inFlight = new AbortController();
  const onAbort = (): void => inFlight.abort(abortSignal?.reason);
  if (abortSignal?.aborted) onAbort();
  abortSignal?.addEventListener("abort", onAbort);

  function apply(decision: Decision | undefined): void {
    if (!decision || run.isClosed) return;
    session.append(...decision.entries);
    run.isOver = !decision.continue;
  }

  const run: ActiveRun = {
    isOver: false,
    isClosed: false,
    signal: () => inFlight.signal,
    cutShort: () => inFlight.abort(new DOMException("pi-stamina ended this, as it took too long.", "AbortError")),

    async clearRequest() {
      await keeper.beforeTurn(inFlight.signal);
      if (!run.isClosed && !inFlight.signal.aborted) apply(await keeper.beforeRequest([], inFlight.signal));
      await session.saved?.();
    },

    async makeReady({ isCleared = false, beforeFitting } = {}) {
      for (let needsClearing = !isCleared; !run.isOver; needsClearing = true) {
        if (needsClearing) await run.clearRequest();
        if (run.isOver) return;
        if (beforeFitting && !inFlight.signal.aborted) await beforeFitting();
        const room = inFlight.signal.aborted ? [] : await keeper.fitContext({ signal: inFlight.signal });
        if (!run.isClosed) session.append(...room);
        if (!inFlight.signal.aborted) return;
        await run.judge();
      }
    },

    requestFailed(error, { text = "", providerCalls = [], ...arrived }) {
      noteLostCalls(providerCalls, session);
      const { message, status, headers } = describeError(error);
      keeper.observe({ type: "response", status, headers });
      session.append({
        kind: "reply",
        // Text that repeats without end is of no use to anyone, and a model that met it again would go on with it.
        text: keeper.cut() === "babble" ? "" : text,
        calls: [],
        ...(inFlight.signal.aborted ? { stop: "aborted" } : { stop: "error", error: message }),
        ...arrived,
      });
    },

    callStarted(call, hasOwnTimeout) {
      keeper.observe({ type: "tool-started", call, hasOwnTimeout });
      return () => void (run.isClosed || keeper.observe({ type: "tool-ended", callId: call.id }));
    },

    async stepEnded() {
      apply(await keeper.stepEnded(inFlight.signal));
      await session.saved?.();
    },

    async judge(stop) {
      if (run.isClosed) return false;
      const { signal } = inFlight;
      const decision = await keeper.stopped({ ...stop, aborted: signal.aborted, signal });
      // A cut of the keeper's has been answered. The caller's abort holds for good.
      if (signal.aborted && !abortSignal?.aborted && !run.isClosed) inFlight = new AbortController();
      apply(decision);
      await session.saved?.();
      return !run.isOver;
    },

    halt(halt) {
      run.isOver = true;
      keeper
        .stopped({ halt })
        .catch((error: unknown) =>
          ports.notify({ level: "error", text: `Could not record that ${halt.reason} (${messageOf(error)}).` }),
        );
    },

    close(halt, cause) {
      if (run.isClosed) return;
      run.isClosed = run.isOver = true;
      abortSignal?.removeEventListener("abort", onAbort);
      if (halt) run.halt(halt);
      inFlight.abort(cause);
      release();
    },
  };
  return run;
}
