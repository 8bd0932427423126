import type { HostProfile } from "../../ports/host-profile.ts";
import type { Command } from "../../ports/process-runner.ts";

/** How to run a command line in the user's shell. Where the host names none, that is `sh -c`. */
export function inUsersShell(profile: HostProfile, line: string): Pick<Command, "program" | "args" | "env"> {
  return profile.shell?.(line) ?? { program: "sh", args: ["-c", line] };
}
