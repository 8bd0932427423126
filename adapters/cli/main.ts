import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { isObject, messageOf } from "../../core/support/unknown.ts";
import { type CommandPorts, Refusal, UsageError, warn } from "./console.ts";

const HELP = `Keeps long Pi runs alive.

Usage:
  pi-stamina run [options] -- <pi arguments and prompts>
      Runs pi -p to its end, and starts it again if it dies.
      The prompt may also come on standard input.
      --until CMD         the work is finished only when CMD passes
      --max-cost USD      stop after spending this much
      --max-time TIME     stop after this long, as in 45m or 8h
      --max-turns N       stop after N replies
      --notify CMD        give CMD the report when the run ends or waits long
      --report FILE       write the report to FILE, as JSON
      --max-restarts N    stop after N restarts in all (default 100)
      --pi PATH           the Pi to run (default: pi, on PATH)

  pi-stamina resume [options] ["an answer or a message"]
      Takes up this folder's newest run, with the options that it had and a
      fresh allowance. Takes the options of run, and:
      --session ID        take up this session instead
      --session-dir DIR   look for sessions in DIR
      --agent-dir DIR     Pi's agent folder, if the run had one of its own

  pi-stamina report [--json] [--session-dir DIR] [path | id]
      Shows how the latest task went, and the command to go on.

  pi-stamina scan [--json] [--session-dir DIR] [--limit N]
      Lists recent sessions (20), how each ended, and what to type next.

  pi-stamina recover [--json] [--session-dir DIR] [path | id]
      Prints what a session left undone, and writes nothing.

  pi-stamina replay [--json] [--session-dir DIR] [path | id]
      Shows what pi-stamina would have done in any saved Pi session.
      It calls no model and writes nothing.

  pi-stamina --help | --version

Without a path or an id, a command takes this folder's newest session.

Exit codes:
  0      finished
  1      gave up, or failed
  2      wrong call, unreadable settings, or a session that is in use
  3      the agent is asking a question
  4      the allowance of money, time or turns is spent
  128+n  stopped by signal n
`;

/** Runs the command and gives its exit code. Each subcommand loads only its own code. */
export async function main(argv: readonly string[], ports: CommandPorts): Promise<number> {
  const [command, ...args] = argv;
  const ours = argv.includes("--") ? argv.slice(0, argv.indexOf("--")) : argv;
  try {
    if (command === "help" || ours.includes("--help") || ours.includes("-h")) return print(HELP);
    if (ours.includes("--version") || ours.includes("-v")) return print(`${await versionOf(ports.packageRoot)}\n`);
    if (command === "run") return await (await import("./run.ts")).run(args, ports);
    if (command === "resume") return await (await import("./resume.ts")).resume(args, ports);
    if (command === "recover") return await (await import("./recover.ts")).recover(args, ports);
    if (command === "report") return await (await import("./report.ts")).report(args, ports);
    if (command === "replay") return await (await import("./replay.ts")).replay(args, ports);
    if (command === "scan") return await (await import("./scan.ts")).scan(args, ports);
    throw new UsageError(
      `${command ? `There is no command "${command}"` : "Name a command"}: use run, resume, report, scan, recover or replay`,
    );
  } catch (error) {
    warn(messageOf(error));
    const isUsage = error instanceof UsageError || (isObject(error) && String(error.code).startsWith("ERR_PARSE_ARGS"));
    if (isUsage) process.stderr.write("See pi-stamina --help.\n");
    return isUsage || error instanceof Refusal ? 2 : 1;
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
