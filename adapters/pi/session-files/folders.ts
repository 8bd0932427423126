import { readdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { isObject } from "../../../core/index.ts";
import type { Places } from "../../../ports/places.ts";
import type { SessionFile } from "../../../ports/session-archive.ts";

/** The folder that the user has chosen for sessions, found in Pi's order. Undefined when Pi's default applies. */
export async function configuredFolder(places: Places, cwd: string): Promise<string | undefined> {
  return (
    places.env.PI_CODING_AGENT_SESSION_DIR ||
    (await sessionDirIn(join(cwd, ".pi", "settings.json"))) ||
    (await sessionDirIn(join(places.agentDir, "settings.json")))
  );
}

/** Where Pi keeps sessions by default: one folder for `cwd`, or those of every project. */
export async function defaultFolders(places: Places, cwd?: string): Promise<string[]> {
  if (cwd !== undefined) return [defaultFolder(places, cwd)];
  const root = join(places.agentDir, "sessions");
  return (await namesIn(root)).map((name) => join(root, name));
}

/** A path that no session has yet, in the folder where Pi would put a new one. */
export async function newSessionPath(places: Places, cwd: string, sessionDir?: string): Promise<string> {
  const folder = sessionDir || (await configuredFolder(places, cwd)) || defaultFolder(places, cwd);
  const time = new Date().toISOString().replace(/[:.]/g, "-");
  return join(folder, `${time}_run-${crypto.randomUUID().slice(0, 8)}.jsonl`);
}

export async function sessionFilesIn(folders: readonly string[]): Promise<SessionFile[]> {
  const files: SessionFile[] = [];
  for (const folder of new Set(folders)) {
    const paths = (await namesIn(folder)).filter((name) => name.endsWith(".jsonl")).map((name) => join(folder, name));
    // A file may be deleted between the listing and the look at it.
    const infos = await Promise.all(paths.map((path) => stat(path).catch(() => undefined)));
    for (const [index, path] of paths.entries()) {
      const info = infos[index];
      if (info?.isFile()) files.push({ path, modifiedAt: info.mtimeMs });
    }
  }
  return files.sort((a, b) => b.modifiedAt - a.modifiedAt);
}

function defaultFolder(places: Places, cwd: string): string {
  return join(places.agentDir, "sessions", `--${cwd.replace(/^[/\\]/, "").replace(/[/\\:]/g, "-")}--`);
}

function namesIn(folder: string): Promise<string[]> {
  return readdir(folder).catch((error: NodeJS.ErrnoException) => {
    if (error.code === "ENOENT" || error.code === "ENOTDIR") return [];
    throw error;
  });
}

async function sessionDirIn(path: string): Promise<string | undefined> {
  try {
    if (!(await stat(path)).isFile()) return undefined;
    const settings: unknown = JSON.parse(new TextDecoder().decode(await readFile(path)));
    return isObject(settings) && typeof settings.sessionDir === "string" ? settings.sessionDir : undefined;
  } catch {
    return undefined; // Pi too goes on without settings that are missing or broken, and it reports them.
  }
}
