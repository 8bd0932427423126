import type { Holder } from "../../ports/host-profile.ts";
import type { Machine } from "./ports.ts";

/** Another process that has this session open now. What it has started is live, however the file ends. */
export function liveHolder(
  sessionId: string,
  { profile, processes }: Pick<Machine, "profile" | "processes">,
): Holder | undefined {
  const holder = profile.holders?.holderOf(sessionId);
  return holder && processes.isAlive(holder.pid, holder.since) ? holder : undefined;
}
