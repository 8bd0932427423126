import { parseArgs } from "node:util";
import { findSession, newestSession } from "../../core/recovery/saved/find.ts";
import type { SavedSession, SessionArchive } from "../../ports/session-archive.ts";
import { type CommandPorts, UsageError } from "./console.ts";

export interface NamedSession {
  session: SavedSession;
  archive: SessionArchive;
  wantsJson: boolean;
}

/** Reads `[--json] [--session-dir DIR] [path | id]`. The default is the newest session of the working folder. */
export async function namedSession(command: string, args: string[], ports: CommandPorts): Promise<NamedSession> {
  const options = { json: { type: "boolean" }, "session-dir": { type: "string" } } as const;
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const [target, extra] = positionals;
  if (extra !== undefined) throw new UsageError(`${command} takes one session. Put a path with spaces in quotes`);
  if (target === "") throw new UsageError("The path or id is empty");

  const archive = ports.archive(values["session-dir"]);
  const session = target ? await findSession(archive, target) : await newestSession(archive, ports.cwd);
  if (!session) throw new Error(`No session was found for ${ports.cwd}. Give a path or an id, or see pi-stamina scan`);
  return { session, archive, wantsJson: values.json === true };
}
