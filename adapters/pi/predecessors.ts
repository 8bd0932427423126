import type { ExtensionAPI, SourceInfo } from "@earendil-works/pi-coding-agent";
import { COMMANDS } from "./commands.ts";

const WATCHDOG = "pi-compaction-continue";

/** The extensions that pi-stamina replaces, as their package, folder or file is named. */
const REPLACED =
  /(?:^|[/\\:])(?:pi-(compaction-continue|auto-compact|recover|muse-code-context-fold|muse-bridge)|(auto-compact)\.ts)(?=$|[/\\@.#])/;

export interface Predecessors {
  /** What to tell the user. */
  advice: string;
  /** One of them nudges too, and cannot be stopped. */
  nudges: boolean;
}

/** The replaced extensions that are loaded beside us, and other extensions that take a command of ours. */
export function findPredecessors(pi: ExtensionAPI): Predecessors | undefined {
  const cures = new Map<string, string>();
  const clashes: string[] = [];
  // Some register only a provider, and so show up nowhere but here. An entry with filters may load nothing.
  for (const source of pi.getSettings().packages ?? []) {
    const name = typeof source === "string" && replacedIn(source);
    if (name) cures.set(name, `pi remove ${source}`);
  }
  for (const { name: invocation, source, description, sourceInfo } of pi.getCommands()) {
    // Pi tells commands of one name apart as "recover:1" and "recover:2".
    const command = invocation.replace(/:\d+$/, "");
    if (source !== "extension" || description === COMMANDS[command]?.description) continue;
    const name =
      command === "compaction-continue" ? WATCHDOG : (replacedIn(sourceInfo.source) ?? replacedIn(sourceInfo.path));
    if (name) cures.set(name, removal(sourceInfo));
    else if (Object.hasOwn(COMMANDS, command) && command !== "ralph-compact-watchdog") clashes.push(command);
  }

  const nudges = cures.has(WATCHDOG);
  const advice = [
    ...clashes.map(
      (command) => `Another extension has a /${command} too, so Pi calls them /${command}:1 and /${command}:2.`,
    ),
    cures.size > 0 && `Replaces ${[...cures.keys()].join(", ")}, which you still load.`,
    nudges && "We send no nudges meanwhile, so that no stall gets two.",
    cures.size > 0 && `To remove: ${[...cures.values()].join("; ")}`,
  ].filter(Boolean);
  return advice.length > 0 ? { advice: advice.join(" "), nudges } : undefined;
}

function replacedIn(location: string): string | undefined {
  const [, packaged, file] = REPLACED.exec(location) ?? [];
  const name = packaged ?? file;
  return name && `pi-${name}`;
}

function removal({ origin, scope, source, path }: SourceInfo): string {
  if (origin !== "package" || scope === "temporary") return `stop loading ${path}`;
  return `pi remove ${scope === "project" ? "-l " : ""}${source}`;
}
