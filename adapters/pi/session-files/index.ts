import { resolve } from "node:path";
import { expandHome } from "../../../core/paths.ts";
import type { Places } from "../../../ports/places.ts";
import type { SessionArchive } from "../../../ports/session-archive.ts";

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
      const { configuredFolder, defaultFolders, sessionFilesIn } = await import("./folders.ts");
      const chosen = options.sessionDir || (await configuredFolder(places, absolute(cwd ?? "")));
      // A search of everything also finds what was saved before a folder was chosen.
      const usual = chosen && cwd !== undefined ? [] : await defaultFolders(places, cwd && absolute(cwd));
      return sessionFilesIn(chosen ? [absolute(chosen), ...usual] : usual);
    },

    describe: async (path) => (await import("./read.ts")).describeSession(absolute(path)),
    read: async (path, visitor, signal) => (await import("./read.ts")).readSession(absolute(path), visitor, signal),
  };
}
