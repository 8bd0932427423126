import type { ExtensionAPI, ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import type { Attached } from "../attached.ts";

/** One use of a command of ours. */
export interface Invocation {
  args: string;
  ctx: ExtensionCommandContext;
  pi: ExtensionAPI;
  attached: Attached;
  /** An extension sent this command, perhaps in the words of the model or of a stranger. */
  isRelayed: boolean;
}
