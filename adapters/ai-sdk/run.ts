import type { Experimental_Steering as Steering, UserModelMessage } from "ai";
import type { Halt, Stamina } from "../../core/index.ts";
import { type ActiveRun, type ActiveRunPorts, beginRun, failedWith, type SessionView } from "../../core/loop.ts";
import type { Clock } from "../../ports/clock.ts";
import type { WritableSession } from "../../ports/session-store.ts";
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

export interface AgentRunParts extends Stamina, SessionView, ActiveRunPorts {
  clock: Clock;
  host: HostState;
  steering: Steering;
}

/** One call of `generate`, `stream` or `resume`: what the SDK's hooks share. */
export interface AgentRun extends ActiveRun, AgentRunParts {
  /** A failure of ours inside a callback, where the SDK would swallow it. It is thrown at the next chance. */
  failure?: { error: unknown };
  /** Marks a wait, a request or a tool as under way until it settles. */
  busyWith<T>(work: Promise<T>): Promise<T>;
  /** For how long nothing has been under way. A stream stands still like that once nobody reads it. */
  idleMs(): number;
  /** Closes the run and its keeper. A run that has no outcome yet gets one, as does one that `thrown` has ended. */
  end(thrown?: { error: unknown }): void;
}

const ABANDONED_AFTER_MS = 2000;

/** The streams that are under way. A server opens a chat's file anew for each request, so those are known by path. */
const streams = { bySession: new WeakMap<WritableSession, AgentRun>(), byPath: new Map<string, AgentRun>() };

/** A chat's client that goes away leaves its stream unread, and that must not hold the conversation for ever. */
export function endAbandonedRun(session: WritableSession): void {
  const earlier = session.path === undefined ? streams.bySession.get(session) : streams.byPath.get(session.path);
  if (earlier && earlier.idleMs() > ABANDONED_AFTER_MS) earlier.end();
}

/** `release` frees the session. */
export function startRun(parts: AgentRunParts, release: () => void): AgentRun {
  const { keeper, session, clock, host, abortSignal } = parts;
  const activity = { open: 0, at: clock.now() };
  // The SDK calls no hook when a stream that nobody reads is aborted, so the run is ended from here.
  const onAbort = (): void => run.end({ error: abortSignal?.reason });
  abortSignal?.addEventListener("abort", onAbort);

  const run: AgentRun = Object.assign(beginRun(parts, release), parts, {
    idleMs: () => (activity.open > 0 ? 0 : clock.now() - activity.at),

    async busyWith<T>(work: Promise<T>): Promise<T> {
      activity.open++;
      try {
        return await work;
      } finally {
        activity.open--;
        activity.at = clock.now();
      }
    },

    end(thrown?: { error: unknown }): void {
      if (run.isClosed) return;
      abortSignal?.removeEventListener("abort", onAbort);
      const isAbort = thrown && (abortSignal?.aborted || isAbortError(thrown.error));
      const unlessOver = run.isOver ? undefined : isAbort ? ABORTED : CUT_SHORT;
      run.close(thrown && !isAbort ? failedWith(thrown.error) : unlessOver, thrown?.error);
      keeper.close();
      if (session.path !== undefined) streams.byPath.delete(session.path);
    },
  });
  host.abort = () => run.cutShort();
  if (host.isStreaming && session.path !== undefined) streams.byPath.set(session.path, run);
  else if (host.isStreaming) streams.bySession.set(session, run);
  return run;
}

function isAbortError(error: unknown): boolean {
  return error instanceof Error && (error.name === "AbortError" || error.name === "TimeoutError");
}
