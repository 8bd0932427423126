import type { Holder } from "../../ports/host-profile.ts";
import { liveHolder } from "../recovery/holder.ts";
import type { Machine } from "../recovery/ports.ts";

/** The name under which a supervisor holds a session. The host that it starts holds the session's own id. */
export function runClaim(sessionId: string): string {
  return `run-${sessionId}`;
}

/** The live `pi-stamina run` or `resume` that holds a session, also between two launches. Never this process. */
export function supervisorOf(sessionId: string, ports: Pick<Machine, "profile" | "processes">): Holder | undefined {
  return liveHolder(runClaim(sessionId), ports);
}
