import { existsSync } from "node:fs";
import { basename, delimiter, join, resolve } from "node:path";
import { expandHome } from "../../core/index.ts";
import type { AgentModel } from "../../ports/agent-cli.ts";
import type { Places } from "../../ports/places.ts";

export const MUSE_PROVIDER = "muse-code";

/** Stands for the newest Spark model that shares no content. Its figures hold where there is no catalog. */
export const ALIAS: AgentModel = {
  id: "muse-spark",
  name: "Muse Spark",
  window: 1_007_997,
  maxOutputTokens: 128_000,
  efforts: ["minimal", "low", "medium", "high", "xhigh"],
  price: { input: 0, output: 0, cached: 0 },
  sharesContent: false,
};

/** A name to find on PATH, or an absolute path, since Muse is started in other folders than the one Pi began in. */
export function museProgram({ env, home }: Places): string {
  const program = expandHome(env.PI_MUSE_BINARY?.trim() ?? "", home) || "muse";
  return basename(program) === program ? program : resolve(program);
}

/** Starts no process, since this is asked at every launch. */
export function isMuseInstalled(places: Places): boolean {
  const program = museProgram(places);
  const folders = basename(program) === program ? (places.env.PATH ?? "").split(delimiter).filter(Boolean) : [""];
  const endings = process.platform === "win32" ? ["", ".cmd", ".exe"] : [""];
  return folders.some((folder) => endings.some((ending) => existsSync(join(folder, program + ending))));
}

export function museDataFolder({ env, home }: Places): string {
  return join(env.XDG_DATA_HOME || join(home, ".local", "share"), "muse");
}
