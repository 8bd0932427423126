import { type ExtensionAPI, getShellConfig } from "@earendil-works/pi-coding-agent";
import { expandHome } from "../../core/support/paths.ts";
import type { HostProfile } from "../../ports/host-profile.ts";
import type { Places } from "../../ports/places.ts";

/** The shell of Pi's bash tool, with the user's `shellPath` and `shellCommandPrefix`. */
export function piShell(pi: ExtensionAPI, { home }: Places): NonNullable<HostProfile["shell"]> {
  return (command) => {
    const { shellPath, shellCommandPrefix } = pi.getSettings();
    return {
      program: shellPath ? expandHome(shellPath, home) : defaultShell(),
      args: ["-c", shellCommandPrefix ? `${shellCommandPrefix}\n${command}` : command],
    };
  };
}

function defaultShell(): string {
  try {
    return getShellConfig().shell;
  } catch {
    return "bash"; // Pi has found none. The command will then fail to start, and say so.
  }
}
