import type { SavedSession, SessionArchive } from "../../ports/session-archive.ts";
import { isUnderWay } from "../journal/outcome.ts";
import type { Outcome } from "../journal/records.ts";
import { shellWord } from "../text/quoting.ts";

/** What names a session on our command line. `sessionDir` is set only where the id alone would not find it. */
export interface SessionAddress {
  id: string;
  sessionDir?: string;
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

/** `openIn` is the id of another process that has the session open. */
export function nextStep(outcome: Outcome, address: SessionAddress, openIn?: number): NextStep {
  if (isUnderWay(outcome))
    return { lead: `It goes on by itself${openIn === undefined ? "" : `, in process ${openIn}`}.` };
  if (openIn !== undefined) return { lead: `It is still open in process ${openIn}: go on there.` };

  const resume = `pi-stamina resume --session ${shellWord(address.id)}${folderOption(address)}`;
  if (outcome === "asking") return { lead: "To answer:", command: `${resume} "your answer"` };
  if (outcome === "finished") return { lead: "To ask for more:", command: `${resume} "your message"` };
  return { lead: outcome === "over-budget" ? "To go on, with a fresh budget:" : "To go on:", command: resume };
}

export function reportCommand(address: SessionAddress): string {
  return `pi-stamina report ${shellWord(address.id)}${folderOption(address)}`;
}

function folderOption({ sessionDir }: SessionAddress): string {
  return sessionDir === undefined ? "" : ` --session-dir ${shellWord(sessionDir)}`;
}
