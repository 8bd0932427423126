import { autoCompactSettings } from "../../adapters/legacy/index.ts";
import type { PartialSettings } from "../../core/settings/schema.ts";
import { type SettingsStore, settingsStore } from "../../core/settings/store.ts";
import type { FileSystem } from "../../ports/file-system.ts";
import type { Places } from "../../ports/places.ts";

/** The settings files that the extension and the command both read. `given` wins over the user's file. */
export function piSettings(
  files: FileSystem,
  { agentDir }: Places,
  cwd: string,
  given?: PartialSettings,
): SettingsStore {
  const sources = {
    inherited: autoCompactSettings(agentDir),
    userPath: `${agentDir}/stamina.json`,
    given,
    projectPath: `${cwd}/.pi/stamina.json`,
  };
  return settingsStore(files, sources);
}
