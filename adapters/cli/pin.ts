import { findSession, isPath, newestSession } from "../../core/recovery/saved/find.ts";
import type { SavedSession } from "../../ports/session-archive.ts";
import { type CommandPorts, UsageError } from "./console.ts";
import type { PiArguments } from "./pi-arguments.ts";

/** One session, named so that every launch opens the same one. */
export interface Pin {
  /** For a launch while the session has no file. */
  args: string[];
  /** Undefined until Pi has saved it. */
  find(): Promise<SavedSession | undefined>;
}

/** `--continue` is settled here, once: after a crash the newest file may be a subagent's, or another run's. */
export async function pinSession(chosen: PiArguments["session"], ports: CommandPorts): Promise<Pin> {
  const { cwd } = ports;
  const archive = ports.archive(chosen["--session-dir"]);
  const { "--session": target, "--session-id": givenId, "--fork": fork } = chosen;
  const given = Object.keys(chosen).filter((name) => name !== "--session-dir" && !(fork && name === "--session-id"));
  if (given.length > 1) throw new UsageError(`${given.join(" and ")} cannot be used together`);
  if (target === "") throw new UsageError("--session needs a path or an id");

  // Pi starts a new session at a path that does not exist. It does so for an unknown id too, but with a warning.
  const byPath = (path: string): Pin => ({
    args: ["--session", path],
    find: () => archive.describe(path).catch(() => undefined),
  });
  if (target) return byPath(isPath(target) ? target : (await findSession(archive, target)).path);
  const newest = "--continue" in chosen && (await newestSession(archive, cwd));
  if (newest) return byPath(newest.path);
  if (givenId === undefined && !fork) return byPath(await ports.newSessionPath(chosen["--session-dir"]));

  const id = givenId ?? crypto.randomUUID();
  return {
    args: [...(fork ? ["--fork", fork] : []), "--session-id", id],
    find: () => newestSession(archive, cwd, (session) => session.id === id),
  };
}
