import { rm } from "node:fs/promises";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { type CommandPorts, Refusal } from "./console.ts";

/** Clears the file of `--report` before the other arguments are read, as a wrong call must not leave an old one either. */
export async function clearNamedReport(args: string[], ports: CommandPorts): Promise<void> {
  const { report } = parseArgs({ args, options: { report: { type: "string" } }, strict: false }).values;
  if (typeof report === "string" && report.trim() && !report.startsWith("-"))
    await clearReport(resolve(ports.cwd, report), ports);
}

/** Takes last night's report away, so that nothing reads it as this run's if this one is refused or killed. */
export async function clearReport(path: string, { files }: CommandPorts): Promise<void> {
  const found = await files.info(path);
  if (!found) return;
  if (found.kind !== "file")
    throw new Refusal(`--report needs a regular file, and ${path} is not one. To pipe the report, use --notify`);
  // A link stays, so that the new report goes where it leads.
  await (found.isLink ? files.writeText(path, "") : rm(path));
}
