import type { HostProfile, ShellCommand } from "../../ports/host-profile.ts";

/** How to run a command line in the user's shell. Give its standard input here, as some shells read the line from there. */
export function inUsersShell(profile: HostProfile, line: string, input?: string): ShellCommand {
  return profile.shell?.(line, input) ?? { program: "sh", args: ["-c", line], input };
}
