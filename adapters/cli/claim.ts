import { runClaim } from "../../core/index.ts";
import type { SavedSession } from "../../ports/session-archive.ts";
import { type CommandPorts, Refusal } from "./console.ts";
import type { Pin } from "./pin.ts";
import { keyOf } from "./saved-runs.ts";

/** A run's hold on its session. */
export interface SessionClaim {
  /** Holds the session that Pi now has open, in place of the one before. A new session gets its id only from Pi. */
  follow(sessionId: string): void;
  release(): void;
}

/** Throws if another process works on the session: a Pi that has it open, or a supervisor between two launches. */
export function refuseIfLive(pin: Pin, saved: SavedSession | undefined, { profile }: CommandPorts): void {
  const names = saved ? [runClaim(saved.id), claimOnPin(saved), saved.id] : [claimOnPin(pin)];
  const [holder] = names.flatMap((name) => profile.holders?.holderOf(name) ?? []);
  if (!holder) return;
  const session = saved ? `Session ${saved.id}` : "The session";
  const isRun = !saved || profile.holders?.holderOf(runClaim(saved.id));
  const advice = isRun ? "Use pi-stamina watch, say or stop on that run" : "Go on there, or end it";
  throw new Refusal(`${session} is in use by process ${holder.pid}. ${advice}, or start a new session`);
}

/** Keeps other runs off the session. Throws if another process has it. */
export function claimSession(pin: Pin, saved: SavedSession | undefined, ports: CommandPorts): SessionClaim {
  const hold = (name: string): (() => void) => ports.profile.holders?.hold(name, 0) ?? (() => {});
  // Of two runs that start together only one gets this lock, and the other then finds it taken.
  const releasePin = hold(claimOnPin(saved ?? pin));
  try {
    refuseIfLive(pin, saved, ports);
  } catch (error) {
    releasePin();
    throw error;
  }
  let held: { sessionId: string; release: () => void } | undefined;

  function follow(sessionId: string): void {
    if (held?.sessionId === sessionId) return;
    held?.release();
    held = { sessionId, release: hold(runClaim(sessionId)) };
  }

  if (saved) follow(saved.id);
  return { follow, release: () => (releasePin(), held?.release()) };
}

function claimOnPin(pin: Pin): string {
  return runClaim(keyOf(pin));
}
