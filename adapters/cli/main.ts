import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { isObject, messageOf } from "../../core/unknown.ts";
import { type CommandPorts, UsageError, warn } from "./console.ts";

const HELP = `Keeps long Pi runs alive.

Usage:
  pi-stamina run [options] -- <pi arguments and prompt>
      Runs pi -p, and starts it again on the same session if it is killed.
      The prompt may also come on standard input.
      --max-restarts N    stop after N restarts in all (default 100)
      --pi PATH           the Pi to run (default: pi, on PATH)

  pi-stamina recover [options] [path | id prefix]
      Prints what a session left undone, and writes nothing.
      The default is the newest session of this folder.
      --json              print the findings as JSON
      --session-dir DIR   look for sessions in DIR

  pi-stamina report [--json] [--session-dir DIR] [path | id]
      Shows how the latest task went, and the command to go on.

  pi-stamina replay [--json] [--session-dir DIR] [path | id]
      Shows what pi-stamina would have done in any saved Pi session.
      It calls no model and writes nothing.

  pi-stamina scan [options]
      Lists recent sessions, how each ended, and what to type next.
      --limit N           how many (default 20)
      --json              print the list as JSON
      --session-dir DIR   look for sessions in DIR too

  pi-stamina --help | --version

Exit codes:
  0  finished
  1  gave up, or failed
  2  wrong call
  3  the agent is asking a question
`;

/** Runs the command and gives its exit code. Each subcommand loads only its own code. */
export async function main(argv: readonly string[], ports: CommandPorts): Promise<number> {
  const [command, ...args] = argv;
  const ours = argv.includes("--") ? argv.slice(0, argv.indexOf("--")) : argv;
  try {
    if (command === "help" || ours.includes("--help") || ours.includes("-h")) return print(HELP);
    if (ours.includes("--version") || ours.includes("-v")) return print(`${await versionOf(ports.packageRoot)}\n`);
    if (command === "run") return await (await import("./run.ts")).run(args, ports);
    if (command === "recover") return await (await import("./recover.ts")).recover(args, ports);
    if (command === "report") return await (await import("./report.ts")).report(args, ports);
    if (command === "replay") return await (await import("./replay.ts")).replay(args, ports);
    if (command === "scan") return await (await import("./scan.ts")).scan(args, ports);
    throw new UsageError(
      `${command ? `There is no command "${command}"` : "Name a command"}: use run, report, scan, recover or replay`,
    );
  } catch (error) {
    warn(messageOf(error));
    const isUsage = error instanceof UsageError || (isObject(error) && String(error.code).startsWith("ERR_PARSE_ARGS"));
    if (isUsage) process.stderr.write("See pi-stamina --help.\n");
    return isUsage ? 2 : 1;
  }
}

function print(text: string): number {
  process.stdout.write(text);
  return 0;
}

async function versionOf(packageRoot: string): Promise<string> {
  const manifest = JSON.parse(await readFile(join(packageRoot, "package.json"), "utf8")) as { version: string };
  return manifest.version;
}
