import { liveHolder } from "../../core/recovery/holder.ts";
import type { SavedSession } from "../../ports/session-archive.ts";
import { type CommandPorts, Refusal } from "./console.ts";
import type { Pin } from "./pin.ts";
import { keyOf } from "./saved-runs.ts";

/** Throws if another process works on the session: a Pi that has it open, or a supervisor between two launches. */
export function refuseIfLive(pin: Pin, saved: SavedSession | undefined, ports: CommandPorts): void {
  const names = saved ? [pin, { path: saved.path }, { id: saved.id }].map(claimOn).concat(saved.id) : [claimOn(pin)];
  const [holder] = names.flatMap((name) => liveHolder(name, ports) ?? []);
  if (!holder) return;
  const session = saved ? `Session ${saved.id}` : "The session";
  throw new Refusal(`${session} is in use by process ${holder.pid}. Wait for it or end it, or start a new session`);
}

/** Keeps other runs off the session until the function returned is called. */
export function claimSession(pin: Pin, saved: SavedSession | undefined, ports: CommandPorts): () => void {
  refuseIfLive(pin, saved, ports);
  return ports.profile.holders?.hold(claimOn(saved ?? pin), 0) ?? (() => {});
}

function claimOn(pin: Pin): string {
  return `run-${keyOf(pin)}`;
}
