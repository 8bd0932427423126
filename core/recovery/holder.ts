import type { Holder, HostKnowledge, Machine } from "./ports.ts";

/** Another process that has this session open now. What it has started is live, however the file ends. */
export function liveHolder(sessionId: string, world: Machine & HostKnowledge): Holder | undefined {
  const holder = world.holderOf?.(sessionId);
  return holder && world.processes.isAlive(holder.pid, holder.since) ? holder : undefined;
}
