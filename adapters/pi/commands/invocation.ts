import type { ExtensionAPI, ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import type { Attached } from "../attached.ts";
import type { CommandSender } from "../undocumented.ts";

/** One use of a command of ours. */
export interface Invocation {
  args: string;
  ctx: ExtensionCommandContext;
  pi: ExtensionAPI;
  attached: Attached;
  /** A command that an extension sent may be in the words of the model or of a stranger. */
  sender: CommandSender;
}

/** A command that someone other than the user sent, and that would have changed something. */
export class NotFromUser extends Error {}

/** Call before a command changes anything. `change` completes "only you can …". */
export function requireUser({ sender, attached }: Invocation, change: string): void {
  // A subagent's prompt is written by the model.
  if (sender === "extension" || attached.role.audience === "child")
    throw new NotFromUser(`only you can ${change}, and this came from an extension or a model`);
  if (sender === "unknown")
    throw new Error(`only you can ${change}, and this Pi does not show who sent a command. Update pi-stamina`);
}
