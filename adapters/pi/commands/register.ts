import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { onFirstUse } from "../../../core/support/on-first-use.ts";
import { messageOf } from "../../../core/support/unknown.ts";
import type * as Handlers from "./handlers.ts";
import type { Attached } from "../attached.ts";
import { show } from "../telling/notices.ts";

export const COMMANDS: Record<string, { description: string; handler: keyof typeof Handlers; words: string[] }> = {
  stamina: {
    description: "Show what pi-stamina is doing or how the task went, or switch it off: [report | on | off]",
    handler: "stamina",
    words: ["report", "on", "off"],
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

const handlers = onFirstUse(() => import("./handlers.ts"));

/**
 * Pi fires no `input` event for a command and does not tell its handler who sent it, so the call stack is the only
 * evidence. An extension's message comes through the first of these, or through the second if sent as a run settles.
 */
const RELAYS = /\b(?:sendUserMessage|_emitAgentSettled)\b/;

export function registerCommands(pi: ExtensionAPI, current: () => Attached | undefined): void {
  for (const [name, { description, handler, words }] of Object.entries(COMMANDS)) {
    pi.registerCommand(name, {
      description,
      getArgumentCompletions(typed) {
        const matches = words.filter((word) => word.startsWith(typed) && word !== typed);
        return matches.length > 0 ? matches.map((word) => ({ value: word, label: word })) : null;
      },
      async handler(args, ctx) {
        const isRelayed = RELAYS.test(new Error().stack ?? "");
        try {
          const attached = current();
          if (!attached) throw new Error("pi-stamina has not started in this session");
          await (await handlers())[handler]({ args: args.trim(), ctx, pi, attached, isRelayed });
        } catch (error) {
          const reason = `/${name} failed: ${messageOf(error)}`;
          show(ctx, [`pi-stamina: ${reason}`], "error");
          current()?.role.concluded({ outcome: "gave-up" });
        }
      },
    });
  }
}
