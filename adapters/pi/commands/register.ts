import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { messageOf, onFirstUse } from "../../../core/index.ts";
import type * as Handlers from "./handlers.ts";
import type { Attached } from "../attached.ts";
import { show } from "../telling/notices.ts";
import { commandSender } from "../undocumented.ts";
import { NotFromUser } from "./invocation.ts";

interface SlashCommand {
  description: string;
  handler: keyof typeof Handlers;
  /** The arguments that are offered as completions. */
  words: string[];
}

const COMMANDS: Record<string, SlashCommand> = {
  stamina: {
    description: "Show what pi-stamina is doing or how the task went, or switch it off: [report | on | off | help]",
    handler: "stamina",
    words: ["report", "on", "off", "help"],
  },
  until: {
    description: "Count the task as done only when this shell command passes: [command | off]",
    handler: "until",
    words: ["off"],
  },
  "compaction-continue": {
    description: "Show the stall watchdog, or switch it on or off",
    handler: "watchdog",
    words: ["on", "off"],
  },
  "auto-compact": {
    description: "Set up pi-stamina's compaction",
    handler: "autoCompact",
    words: ["settings", "status", "reset"],
  },
  recover: {
    description: "Pick up what a limit or a crash left loose: [--dry] [path | id prefix]",
    handler: "recover",
    words: ["--dry"],
  },
};

const handlers = onFirstUse(() => import("./handlers.ts"));

export interface CommandSetting {
  current: () => Attached | undefined;
  /** Why there is no session to work on, where that is known. */
  whyDetached: () => string | undefined;
  /** Further names, and the command that each stands for. */
  aliases: Record<string, string>;
}

/** Returns the description of each command, by its name. */
export function registerCommands(pi: ExtensionAPI, setting: CommandSetting): Map<string, string> {
  const { current, whyDetached, aliases } = setting;
  const commands = new Map(Object.entries(COMMANDS));
  for (const [alias, name] of Object.entries(aliases)) {
    const command = commands.get(name);
    if (command) commands.set(alias, { ...command, description: `The same as /${name}` });
  }

  for (const [name, { description, handler, words }] of commands) {
    pi.registerCommand(name, {
      description,
      getArgumentCompletions(typed) {
        const matches = words.filter((word) => word.startsWith(typed) && word !== typed);
        return matches.length > 0 ? matches.map((word) => ({ value: word, label: word })) : null;
      },
      async handler(args, ctx) {
        const sender = commandSender();
        try {
          const attached = current();
          if (!attached) throw new Error(whyDetached() ?? "pi-stamina has not started in this session");
          await (await handlers())[handler]({ args: args.trim(), ctx, pi, attached, sender });
        } catch (error) {
          show(ctx, [`pi-stamina: /${name} failed: ${messageOf(error)}`], "error");
          // The exit code tells how the user's own prompts went.
          if (!(error instanceof NotFromUser)) current()?.role.concluded({ outcome: "gave-up" });
        }
      },
    });
  }
  return new Map([...commands].map(([name, { description }]) => [name, description]));
}
