import { styleText } from "node:util";
import { type Machine, oneLine, type PartialSettings, type Policy, type SettingsStore } from "../../core/index.ts";
import type { SessionArchive } from "../../ports/session-archive.ts";
import type { OpenWorkTree } from "../../ports/work-tree.ts";

/** What the command is given to work with. */
export interface CommandPorts extends Machine {
  /** Saved sessions, in `sessionDir` when that is given. */
  archive(sessionDir?: string): SessionArchive;
  newSessionPath(sessionDir?: string): Promise<string>;
  openWorkTree: OpenWorkTree;
  policies(): Promise<readonly Policy[]>;
  /** The settings for a folder, by default the working one. `given` wins over the user's file. */
  settings(given?: PartialSettings, cwd?: string): SettingsStore;
  /** The same ports for another of Pi's agent folders. */
  inAgentDir(agentDir: string): CommandPorts;
  /** They came from `inAgentDir`, so a command that we print must name the folder. */
  isOtherAgentDir: boolean;
  cwd: string;
  /** The folder of this package, which Pi loads as an extension. */
  packageRoot: string;
}

/** Nothing was started, and the user must change something first. Exits 2. */
export class Refusal extends Error {}

/** The call itself is wrong, as opposed to something that it names. Exits 2. */
export class UsageError extends Error {}

/** One line on stdout. */
export function print(line: string): void {
  process.stdout.write(`${line}\n`);
}

export function warnOfMalformed(lines: number): void {
  if (lines > 0) warn(`Malformed lines were skipped (${lines}), so something may be missing.`);
}

/** One line on stderr. */
export function warn(text: string): void {
  const name = styleText("yellow", "pi-stamina:", { stream: process.stderr });
  process.stderr.write(`${name} ${oneLine(text, 4000)}\n`);
}

/** JSON leaves some characters that a terminal obeys unescaped. */
export function printJson(value: unknown): void {
  const escaped = JSON.stringify(value, undefined, 2).replace(
    /[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  process.stdout.write(`${escaped}\n`);
}

export function wholeNumber(option: string, value: string, least: number): number {
  if (/^\d{1,9}$/.test(value) && Number(value) >= least) return Number(value);
  throw new UsageError(`${option} takes a whole number from ${least} up, not "${value}"`);
}
