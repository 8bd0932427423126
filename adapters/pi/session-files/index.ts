import { resolve } from "node:path";
import { expandHome, onFirstUse } from "../../../core/index.ts";
import type { Places } from "../../../ports/places.ts";
import type { SessionArchive } from "../../../ports/session-archive.ts";

const folders = onFirstUse(() => import("./folders.ts"));
const reader = onFirstUse(() => import("./read.ts"));
const follower = onFirstUse(() => import("./follow.ts"));

export interface SessionFilesOptions {
  /** What relative paths start from. Default: the process's working folder. */
  cwd?: string;
  /** Pi's `--session-dir`. Default: the folder that Pi's environment variable or settings name, if any. */
  sessionDir?: string;
}

/** Pi's session files, read without Pi. The readers load on first use, as most launches need none of them. */
export function piSessionFiles(places: Places, options: SessionFilesOptions = {}): SessionArchive {
  function absolute(path: string): string {
    return resolve(options.cwd ?? "", expandHome(path, places.home));
  }

  return {
    async list(cwd) {
      if (places.offLimits) return [];
      const { configuredFolder, defaultFolders, sessionFilesIn } = await folders();
      const chosen = options.sessionDir || (await configuredFolder(places, absolute(cwd ?? "")));
      // A search of everything also finds what was saved before a folder was chosen.
      const usual = chosen && cwd !== undefined ? [] : await defaultFolders(places, cwd && absolute(cwd));
      return sessionFilesIn(chosen ? [absolute(chosen), ...usual] : usual);
    },

    describe: async (path) => (await reader()).describeSession(absolute(path)),
    read: async (path, visitor, signal) => (await reader()).readSession(absolute(path), visitor, signal),
    follow: async (path, visitor, start) => (await follower()).followSession(absolute(path), visitor, start),
  };
}
