import {
  type ExtensionAPI,
  getShellConfig,
  SHELL_COMMAND_ENV_VAR,
  type ShellConfig,
} from "@earendil-works/pi-coding-agent";
import { expandHome } from "../../core/index.ts";
import type { Places } from "../../ports/places.ts";

type ShellCall = { program: string; args: string[]; env?: Record<string, string>; input?: string };

/** The shell of Pi's bash tool, with the user's `shellPath` and `shellCommandPrefix`. */
export function piShell(pi: ExtensionAPI, { home }: Places): (command: string, input?: string) => ShellCall {
  return (command, input) => {
    const { shellPath, shellCommandPrefix } = pi.getSettings();
    const config = configOf(shellPath && expandHome(shellPath, home));
    return shellCall(config, shellCommandPrefix ? `${shellCommandPrefix}\n${command}` : command, input);
  };
}

/** Hands the script over as Pi does. On Windows an argument would arrive cut short or split at its line ends. */
export function shellCall(config: ShellConfig, script: string, input?: string): ShellCall {
  const { shell: program, args, commandTransport = "argv" } = config;
  switch (commandTransport) {
    case "argv":
      return { program, args: [...args, script], input };
    case "env":
      return { program, args, env: { [SHELL_COMMAND_ENV_VAR]: script }, input };
    case "stdin": {
      // The script takes up standard input, so its own input goes with it, as a quoted here-document.
      const end = `END_${crypto.randomUUID()}`;
      return { program, args, input: `{\n${script}\n} <<'${end}'\n${input?.replace(/\n?$/, "\n") ?? ""}${end}\n` };
    }
  }
}

function configOf(shellPath: string | undefined): ShellConfig {
  try {
    return getShellConfig(shellPath);
  } catch {
    // Pi has found no such shell. The command will then fail to start, and say so.
    return { shell: shellPath || "bash", args: ["-c"] };
  }
}
