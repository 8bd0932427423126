import type { ExtensionAPI, SourceInfo } from "@earendil-works/pi-coding-agent";
import { COMMANDS } from "./commands.ts";

const WATCHDOG = "pi-compaction-continue";

/** The extensions that pi-stamina replaces, each with a command that gives it away under any name. */
const REPLACED: { name: string; command?: string }[] = [
  { name: WATCHDOG, command: "compaction-continue" },
  { name: "pi-auto-compact", command: "auto-compact" },
  { name: "pi-recover", command: "recover" },
  { name: "pi-muse-code" },
  { name: "pi-muse-bridge", command: "muse-setup" },
];

export interface Predecessors {
  /** What to tell the user. */
  advice: string;
  /** One of them nudges too, and cannot be stopped. */
  nudges: boolean;
}

/** The replaced extensions that are loaded beside us, if any. */
export function findPredecessors(pi: ExtensionAPI): Predecessors | undefined {
  const packages = (pi.getSettings().packages ?? []).map((entry) => (typeof entry === "string" ? entry : entry.source));
  // Pi tells commands of one name apart as "recover:1" and "recover:2".
  const commands = pi.getCommands().map((command) => ({ ...command, name: command.name.replace(/:\d+$/, "") }));
  const foreign = commands.filter(
    ({ name, source, description }) => source === "extension" && description !== COMMANDS[name]?.description,
  );

  const found = REPLACED.flatMap(({ name, command }) => {
    const loaded = foreign.find((candidate) => candidate.name === command)?.sourceInfo;
    const installed = command === undefined ? packages.find((source) => source.includes(name)) : undefined;
    const cure = loaded ? removal(loaded) : installed && `pi remove ${installed}`;
    return cure ? [{ name, cure }] : [];
  });
  if (found.length === 0) return undefined;
  const nudges = found.some(({ name }) => name === WATCHDOG);
  const names = found.map(({ name }) => name).join(", ");
  const meanwhile = nudges ? " Our watchdog stays off meanwhile, so that no stall is nudged twice." : "";
  return {
    nudges,
    advice: `Replaces ${names}, which you still load.${meanwhile} To remove: ${found.map(({ cure }) => cure).join("; ")}`,
  };
}

function removal({ origin, scope, source, path }: SourceInfo): string {
  if (origin !== "package" || scope === "temporary") return `stop loading ${path}`;
  return `pi remove ${scope === "project" ? "-l " : ""}${source}`;
}
