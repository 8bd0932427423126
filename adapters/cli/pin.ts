import { resolve } from "node:path";
import { expandHome } from "../../core/index.ts";
import { findSession, isPath, newestSession } from "../../core/recovery.ts";
import type { SavedSession } from "../../ports/session-archive.ts";
import { type CommandPorts, UsageError } from "./console.ts";
import type { PiArguments } from "./pi-arguments.ts";

/** One session, named so that every launch opens the same one, also before Pi has saved it. */
export type Pin = { path: string } | { id: string; fork?: string };

/** Where a run works, and where its session is. Paths are absolute. */
export interface Whereabouts {
  cwd: string;
  sessionDir?: string;
  pin: Pin;
}

/** `--continue` is settled here, once: after a crash the newest file may be a subagent's, or another run's. */
export async function pinSession(chosen: PiArguments["session"], ports: CommandPorts): Promise<Pin> {
  const archive = ports.archive(chosen["--session-dir"]);
  const { "--session": target, "--session-id": id, "--fork": fork } = chosen;
  const given = Object.keys(chosen).filter((name) => name !== "--session-dir" && !(fork && name === "--session-id"));
  if (given.length > 1) throw new UsageError(`${given.join(" and ")} cannot be used together`);
  if (target === "") throw new UsageError("--session needs a path or an id");

  if (target) return { path: isPath(target) ? absolute(target, ports) : (await findSession(archive, target)).path };
  const newest = "--continue" in chosen && (await newestSession(archive, ports.cwd));
  if (newest) return { path: newest.path };
  // Pi starts a new session at a path that does not exist. It does so for an unknown id too, but with a warning.
  if (id === undefined && !fork) return { path: absolute(await ports.newSessionPath(chosen["--session-dir"]), ports) };
  return { id: id ?? crypto.randomUUID(), fork };
}

/** Undefined until Pi has saved the session. */
export async function findPinned(
  { pin, cwd, sessionDir }: Whereabouts,
  ports: CommandPorts,
): Promise<SavedSession | undefined> {
  const archive = ports.archive(sessionDir);
  if ("path" in pin) return archive.describe(pin.path).catch(() => undefined);
  return newestSession(archive, cwd, ({ id }) => id === pin.id);
}

export function pinArguments(pin: Pin): string[] {
  return "path" in pin ? ["--session", pin.path] : [...(pin.fork ? ["--fork", pin.fork] : []), "--session-id", pin.id];
}

export function absolute(path: string, { cwd, places }: CommandPorts): string {
  return resolve(cwd, expandHome(path, places.home));
}
