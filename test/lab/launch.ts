import path from "node:path";
import type { PiCommand } from "./pi-process.ts";
import type { Launch } from "./scenario.ts";

export const ROOT = path.resolve(import.meta.dirname, "../..");
export const PI = path.join(ROOT, "node_modules/.bin/pi");
export const CLI = path.join(ROOT, "composition/cli.ts");

/** The command that starts Pi in the lab at `dir`. The prompt is part of it only in "run" mode. */
export function piCommand(dir: string, launch: Launch): PiCommand {
  const { mode = "print", stamina = true, model = "big", extensions = [], args = [], cli = CLI, prompt } = launch;
  const supervised = mode === "run" && stamina;
  const loaded = stamina && !supervised ? [ROOT, ...extensions] : extensions;
  const common = [
    ...loaded.flatMap((extension) => ["-e", extension]),
    "--model",
    model.includes("/") ? model : `mock/${model}`,
    "--session-dir",
    path.join(dir, "sessions"),
    ...args,
  ];
  const message = prompt ? [prompt] : [];
  const argv = {
    rpc: [PI, ...common, "--mode", "rpc"],
    print: [PI, ...common, "-p"],
    json: [PI, ...common, "--mode", "json"],
    run: supervised
      ? [cli, "run", ...(launch.runOptions ?? []), "--", ...common, ...message]
      : [PI, ...common, "-p", ...message],
  }[mode];
  return {
    argv,
    mode,
    cwd: path.join(dir, "project"),
    env: { ...labEnv(dir), ...launch.env },
    onDialog: launch.onDialog,
  };
}

/** Only PATH is inherited, so no key or setting of the developer's reaches Pi. */
export const labEnv = (dir: string) => ({
  PATH: [path.dirname(PI), path.dirname(process.execPath), process.env.PATH].join(path.delimiter),
  HOME: path.join(dir, "home"),
  PI_CODING_AGENT_DIR: path.join(dir, "agent"),
  PI_OFFLINE: "1",
  NODE_COMPILE_CACHE: path.join(ROOT, ".cache/node-compile"),
});
