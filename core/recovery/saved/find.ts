import type { SavedSession, SessionArchive, SessionFile } from "../../../ports/session-archive.ts";

const CANDIDATES_LISTED = 10;
const READ_TOGETHER = 16;

export function isPath(target: string): boolean {
  return /[/\\]|\.jsonl$/.test(target);
}

/**
 * The session that a path, an id, or the start or end of an id names. Ids that are ordered by time start alike when
 * their sessions began close together, and differ at the end. Rejects when there is none, or more than one.
 */
export async function findSession(archive: SessionArchive, target: string): Promise<SavedSession> {
  if (isPath(target)) return archive.describe(target);
  const matches: SavedSession[] = [];
  for await (const session of savedSessions(archive)) {
    if (session.id.startsWith(target) || session.id.endsWith(target)) matches.push(session);
  }
  const exact = matches.filter(({ id }) => id === target);
  const byStart = matches.filter(({ id }) => id.startsWith(target));
  const candidates = [exact, byStart].find((found) => found.length > 0) ?? matches;
  const [only, another] = candidates;
  if (!only) {
    return archive.describe(target).catch(() => {
      throw new Error(`No session has the path or id "${target}"`);
    });
  }
  if (!another) return only;
  const listed = candidates.slice(0, CANDIDATES_LISTED).map(({ id, path }) => `${id} in ${path}`);
  const more = candidates.length > listed.length ? `, and ${candidates.length - listed.length} more` : "";
  throw new Error(`"${target}" matches ${candidates.length} sessions: ${listed.join(", ")}${more}`);
}

/** The newest session of a folder that `accepts` takes. By default that is any but a subagent's. */
export async function newestSession(
  archive: SessionArchive,
  cwd: string,
  accepts: (session: SavedSession) => boolean = ({ spawnedBy }) => !spawnedBy,
): Promise<SavedSession | undefined> {
  for await (const session of savedSessions(archive, cwd)) if (session.cwd === cwd && accepts(session)) return session;
  return undefined;
}

/** Newest first. Files that turn out not to be sessions are passed over. */
export async function* savedSessions(
  archive: SessionArchive,
  cwd?: string,
): AsyncGenerator<SavedSession & SessionFile> {
  const files = await archive.list(cwd);
  const seen = new Set<string>();
  for (let from = 0; from < files.length; from += READ_TOGETHER) {
    const batch = files.slice(from, from + READ_TOGETHER);
    const described = batch.map(async (file) => ({ ...file, ...(await archive.describe(file.path)) }));
    for (const outcome of await Promise.allSettled(described)) {
      if (outcome.status === "rejected" || seen.has(outcome.value.path)) continue;
      seen.add(outcome.value.path);
      yield outcome.value;
    }
  }
}
