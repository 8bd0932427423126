import type { Holder, HostProfile } from "../../ports/host-profile.ts";

/** The name under which a supervisor holds a session. The host that it starts holds the session's own id. */
export function runClaim(sessionId: string): string {
  return `run-${sessionId}`;
}

/** The live `pi-stamina run` or `resume` that holds a session, also between two launches. Never this process. */
export function supervisorOf(sessionId: string, { profile }: { profile: HostProfile }): Holder | undefined {
  return profile.holders?.holderOf(runClaim(sessionId));
}
