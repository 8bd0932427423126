import type { ExtensionAPI, ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../core/unknown.ts";
import type * as Handlers from "./command-handlers.ts";
import type { Attached } from "./attached.ts";
import { show } from "./notices.ts";

export interface Invocation {
  args: string;
  ctx: ExtensionCommandContext;
  pi: ExtensionAPI;
  attached: Attached;
}

export const COMMANDS: Record<string, { description: string; handler: keyof typeof Handlers; words: string[] }> = {
  stamina: {
    description: "Show what pi-stamina is doing, and its recent decisions",
    handler: "stamina",
    words: ["on", "off"],
  },
  "compaction-continue": {
    description: "Show the stall watchdog, or switch it on or off",
    handler: "watchdog",
    words: ["on", "off"],
  },
  "ralph-compact-watchdog": {
    description: "The same as /compaction-continue",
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

/** What the commands do is imported by the first one that is used. */
export function registerCommands(pi: ExtensionAPI, current: () => Attached | undefined): void {
  for (const [name, { description, handler, words }] of Object.entries(COMMANDS)) {
    pi.registerCommand(name, {
      description,
      getArgumentCompletions(typed) {
        const matches = words.filter((word) => word.startsWith(typed) && word !== typed);
        return matches.length > 0 ? matches.map((word) => ({ value: word, label: word })) : null;
      },
      async handler(args, ctx) {
        try {
          const attached = current();
          if (!attached) throw new Error("pi-stamina has not started in this session");
          const handlers = await import("./command-handlers.ts");
          await handlers[handler]({ args: args.trim(), ctx, pi, attached });
        } catch (error) {
          const reason = `/${name} failed: ${messageOf(error)}`;
          show(ctx, [`pi-stamina: ${reason}`], "error");
          current()?.role.concluded({ outcome: "gave-up" });
        }
      },
    });
  }
}
