import { readdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { isObject } from "../../../core/text.ts";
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
  const root = join(places.agentDir, "sessions");
  if (cwd !== undefined) return [join(root, `--${cwd.replace(/^[/\\]/, "").replace(/[/\\:]/g, "-")}--`)];
  return (await namesIn(root)).map((name) => join(root, name));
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
