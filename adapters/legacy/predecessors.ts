import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { ExtensionAPI, SourceInfo } from "@earendil-works/pi-coding-agent";
import { COMMAND_ALIASES } from "./index.ts";

const WATCHDOG = "pi-compaction-continue";
/** One extension under its two names. It has our provider and our flag. */
const MUSE = ["pi-muse-code", "pi-muse-code-context-fold"];

/** The extensions that pi-stamina replaces, as their package, folder or file is named. */
const REPLACED =
  /(?:^|[/\\:])(?:pi-(compaction-continue|auto-compact|recover|muse-code-context-fold|muse-code|muse-bridge)|(auto-compact)\.ts)(?=$|[/\\@.#])/;

export interface Predecessors {
  /** What to tell the user. */
  advice: string;
  /** How to remove each, by its name. Empty where the advice is only about a command's name. */
  removals: ReadonlyMap<string, string>;
  /** One of them nudges too, and cannot be stopped. */
  nudges: boolean;
}

/**
 * The replaced extensions that are loaded beside us, and other extensions that take a command of ours. `ours` gives the
 * description of each of our commands, by which it is told from another of the same name.
 */
export function findPredecessors(pi: ExtensionAPI, ours: ReadonlyMap<string, string>): Predecessors | undefined {
  const removals = new Map<string, string>();
  const clashes: string[] = [];
  // Some register only a provider, and so show up nowhere but here. An entry with filters may load nothing.
  for (const source of pi.getSettings().packages ?? []) {
    const name = typeof source === "string" && replacedIn(source);
    if (name) removals.set(name, `pi remove ${source}`);
  }
  for (const { name: invocation, source, description, sourceInfo } of pi.getCommands()) {
    // Pi tells commands of one name apart as "recover:1" and "recover:2".
    const command = invocation.replace(/:\d+$/, "");
    if (source !== "extension" || description === ours.get(command)) continue;
    const name =
      command === "compaction-continue" ? WATCHDOG : (replacedIn(sourceInfo.source) ?? replacedIn(sourceInfo.path));
    if (name) removals.set(name, removal(sourceInfo));
    else if (ours.has(command) && !Object.hasOwn(COMMAND_ALIASES, command)) clashes.push(command);
  }

  const nudges = removals.has(WATCHDOG);
  const advice = [
    ...clashes.map(
      (command) => `Another extension has a /${command} too, so Pi calls them /${command}:1 and /${command}:2.`,
    ),
    removals.size > 0 && `Replaces ${[...removals.keys()].join(", ")}, which you still load.`,
    nudges && "We send no nudges meanwhile, so that no stall gets two.",
    MUSE.some((name) => removals.has(name)) && "Muse runs through that one meanwhile, and by its sandbox settings.",
    removals.size > 0 && `To remove: ${[...removals.values()].join("; ")}`,
  ].filter(Boolean);
  return advice.length > 0 ? { advice: advice.join(" "), removals, nudges } : undefined;
}

/**
 * Whether the user has installed a predecessor with our Muse flag. Pi refuses to start if both register it, so this
 * must be known while extensions load, when Pi does not yet hand out its settings.
 */
export function hasMusePredecessor(agentDir: string): boolean {
  try {
    const text = new TextDecoder().decode(readFileSync(join(agentDir, "settings.json")));
    const { packages = [] } = JSON.parse(text) as { packages?: unknown[] };
    return packages.some((source) => typeof source === "string" && MUSE.includes(replacedIn(source) ?? ""));
  } catch {
    return false; // Pi installs no package from settings that are missing or broken.
  }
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
