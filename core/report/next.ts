import type { SavedSession, SessionArchive } from "../../ports/session-archive.ts";
import { isUnderWay } from "../journal/outcome.ts";
import type { Outcome } from "../journal/records.ts";
import { shellWord } from "../text/quoting.ts";

/** What names a session on our command line. The folders are set only where the id alone would not find it. */
export interface SessionAddress {
  id: string;
  sessionDir?: string;
  agentDir?: string;
}

/** What the user does next: a few words, and the command to type, if there is one. */
export interface NextStep {
  lead: string;
  command?: string;
}

/** `usual` is the archive in which our command looks when it is given no folder. */
export async function addressOf(
  { id, path, cwd }: Pick<SavedSession, "id" | "path" | "cwd">,
  usual: SessionArchive,
): Promise<SessionAddress> {
  const nameAt = Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\"));
  // A folder that cannot be listed, or a file that cannot be read, is not where the session will be found.
  const listed = await usual.list(cwd).catch(() => []);
  const namesake = listed.find((file) => file.path.endsWith(path.slice(nameAt)));
  const found = namesake && (await usual.describe(namesake.path).catch(() => undefined));
  return found?.path === path ? { id } : { id, sessionDir: path.slice(0, Math.max(1, nameAt)) };
}

export interface RunStanding {
  /** The id of another process that has the session open. */
  openIn?: number;
  /** Some of the user's prompts have not been sent. */
  hasUnsent?: boolean;
}

export function nextStep(outcome: Outcome, address: SessionAddress, { openIn, hasUnsent }: RunStanding = {}): NextStep {
  if (isUnderWay(outcome)) {
    if (openIn === undefined) return { lead: "It goes on by itself." };
    return { lead: `It goes on by itself, in process ${openIn}. To follow it:`, command: commandOn("watch", address) };
  }
  if (openIn !== undefined) return { lead: `It is still open in process ${openIn}: go on there.` };

  const resume = commandOn("resume", address);
  if (outcome === "asking") return { lead: "To answer:", command: `${resume} "your answer"` };
  if (outcome === "over-budget") return { lead: "To go on, with a fresh budget:", command: resume };
  if (outcome !== "finished") return { lead: "To go on:", command: resume };
  return hasUnsent
    ? { lead: "To send the prompts that are left:", command: resume }
    : { lead: "To ask for more:", command: `${resume} "your message"` };
}

/** One of our commands, such as "diff --stat", on this session. It is quoted for a POSIX shell. */
export function commandOn(name: string, address: SessionAddress): string {
  return `pi-stamina ${name} ${optionsOf(address)}`;
}

export function reportCommand(address: SessionAddress): string {
  return `pi-stamina report ${shellWord(address.id)}${folderOptions(address)}`;
}

export function optionsOf(address: SessionAddress): string {
  return `--session ${shellWord(address.id)}${folderOptions(address)}`;
}

function folderOptions({ sessionDir, agentDir }: SessionAddress): string {
  return Object.entries({ "session-dir": sessionDir, "agent-dir": agentDir })
    .map(([name, folder]) => (folder === undefined ? "" : ` --${name} ${shellWord(folder)}`))
    .join("");
}
