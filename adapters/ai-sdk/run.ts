import type { Experimental_Steering as Steering, UserModelMessage } from "ai";
import type { Decision } from "../../core/policies/decision.ts";
import type { ReadJournal } from "../../core/journal/reader.ts";
import type { Halt, Stop } from "../../core/keeper/contract.ts";
import type { Stamina } from "../../core/keeper/stamina.ts";
import { oneLine } from "../../core/text/quoting.ts";
import { messageOf } from "../../core/support/unknown.ts";
import type { Clock } from "../../ports/clock.ts";
import type { Notice } from "../../ports/llm-host.ts";
import type { WritableSession } from "./conversation.ts";
import type { HostState } from "./host.ts";

const ABORTED: Halt = { outcome: "stopped", reason: "the caller aborted the run" };
const CUT_SHORT: Halt = {
  outcome: "stopped",
  reason: "the AI SDK's loop ended, or its stream was left unread, before the model had finished",
};

/**
 * The SDK's loop goes on while a steering message waits, and makes a step again when one interrupts it. So this is how
 * a run is kept going inside one stream. It is never sent: the messages of each request come from the session.
 */
export const GO_ON: UserModelMessage = { role: "user", content: "[pi-stamina] (the loop goes on)" };

export interface RunParts extends Stamina {
  session: WritableSession;
  journal: ReadJournal;
  clock: Clock;
  host: HostState;
  notify: (notice: Notice) => void;
  steering: Steering;
  /** The caller's. */
  abortSignal?: AbortSignal;
}

/** One call of `generate`, `stream` or `resume`: what the SDK's hooks share, and the keeper's side of its loop. */
export interface AgentRun extends RunParts {
  /** Ends what is in flight: it aborts when the keeper cuts a request or a tool, and when the run closes. */
  signal(): AbortSignal;
  /** True once the run has its outcome. No request follows, unless the user has queued another message. */
  isOver: boolean;
  isClosed: boolean;
  /** A failure of ours inside a callback, where the SDK would swallow it. It is thrown at the next chance. */
  failure?: { error: unknown };
  /** Marks a wait, a request or a tool as under way until it settles. */
  busyWith<T>(work: Promise<T>): Promise<T>;
  /** For how long nothing has been under way. A stream stands still like that once nobody reads it. */
  idleMs(): number;
  /** Sits out a wait, and asks the keeper whether a request may go out. */
  clearRequest(): Promise<void>;
  /** Tells the keeper that the run has stopped, and applies its decision. True if the run goes on. */
  judge(stop?: Stop): Promise<boolean>;
  /** Records an outcome that is not the keeper's to decide. */
  halt(halt: Halt): void;
  /** Ends the run for good. One that has no outcome yet gets one, as does one that `thrown` has ended. */
  close(thrown?: { error: unknown }): void;
}

export function startRun(parts: RunParts): AgentRun {
  const { keeper, session, clock, abortSignal } = parts;
  const activity = { open: 0, at: clock.now() };
  let inFlight = new AbortController();
  parts.host.abort = () =>
    inFlight.abort(new DOMException("pi-stamina ended this, as it took too long.", "AbortError"));
  const onAbort = (): void => run.close({ error: abortSignal?.reason });

  function apply(decision: Decision | undefined): void {
    if (!decision || run.isClosed) return;
    if (inFlight.signal.aborted) inFlight = new AbortController();
    session.append(...decision.entries);
    run.isOver = !decision.continue;
  }

  const run: AgentRun = {
    ...parts,
    isOver: false,
    isClosed: false,
    signal: () => inFlight.signal,
    idleMs: () => (activity.open > 0 ? 0 : clock.now() - activity.at),

    async busyWith(work) {
      activity.open++;
      try {
        return await work;
      } finally {
        activity.open--;
        activity.at = clock.now();
      }
    },

    async clearRequest() {
      await keeper.beforeTurn(inFlight.signal);
      if (!run.isClosed) apply(await keeper.beforeRequest());
    },

    async judge(stop) {
      if (run.isClosed) return false;
      apply(await keeper.stopped({ ...stop, aborted: keeper.cut() !== undefined, signal: inFlight.signal }));
      return !run.isOver;
    },

    halt(halt) {
      run.isOver = true;
      keeper
        .stopped({ halt })
        .catch((error: unknown) =>
          run.notify({ level: "error", text: `Could not record that ${halt.reason} (${messageOf(error)}).` }),
        );
    },

    close(thrown) {
      if (run.isClosed) return;
      run.isClosed = true;
      abortSignal?.removeEventListener("abort", onAbort);
      const isAbort = thrown && (abortSignal?.aborted || isAbortError(thrown.error));
      if (thrown && !isAbort)
        run.halt({ outcome: "gave-up", reason: `the run failed (${oneLine(messageOf(thrown.error))})` });
      else if (!run.isOver) run.halt(isAbort ? ABORTED : CUT_SHORT);
      inFlight.abort(thrown?.error);
      keeper.close();
    },
  };
  abortSignal?.addEventListener("abort", onAbort);
  return run;
}

function isAbortError(error: unknown): boolean {
  return error instanceof Error && (error.name === "AbortError" || error.name === "TimeoutError");
}
