import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { isObject, messageOf } from "../../core/index.ts";
import { type CommandPorts, Refusal, UsageError, warn } from "./console.ts";

type Subcommand = (args: string[], ports: CommandPorts) => Promise<number>;

/** Each subcommand loads only its own code. */
const SUBCOMMANDS: Record<string, () => Promise<Subcommand>> = {
  run: async () => (await import("./run.ts")).run,
  resume: async () => (await import("./resume.ts")).resume,
  watch: async () => (await import("./watch.ts")).watch,
  say: async () => (await import("./say-and-stop.ts")).say,
  stop: async () => (await import("./say-and-stop.ts")).stop,
  report: async () => (await import("./report.ts")).report,
  diff: async () => (await import("./diff.ts")).diff,
  undo: async () => (await import("./undo.ts")).undo,
  scan: async () => (await import("./scan.ts")).scan,
  recover: async () => (await import("./recover.ts")).recover,
  doctor: async () => (await import("./doctor.ts")).doctor,
  replay: async () => (await import("./replay.ts")).replay,
};

/** Runs the command and gives its exit code. */
export async function main(argv: readonly string[], ports: CommandPorts): Promise<number> {
  const [name = "", ...args] = argv;
  const ours = argv.includes("--") ? argv.slice(0, argv.indexOf("--")) : argv;
  try {
    if (name === "help" || ours.includes("--help") || ours.includes("-h"))
      return print((await import("./help.ts")).HELP);
    if (ours.includes("--version") || ours.includes("-v")) return print(`${await versionOf(ports.packageRoot)}\n`);
    const load = Object.hasOwn(SUBCOMMANDS, name) ? SUBCOMMANDS[name] : undefined;
    if (!load) {
      const problem = name ? `There is no command "${name}"` : "Name a command";
      throw new UsageError(`${problem}: use one of ${Object.keys(SUBCOMMANDS).join(", ")}`);
    }
    const subcommand = await load();
    const { agentDir, rest } = takeAgentDir(args);
    return await subcommand(rest, agentDir === undefined ? ports : ports.inAgentDir(agentDir));
  } catch (error) {
    warn(messageOf(error));
    const isUsage = error instanceof UsageError || (isObject(error) && String(error.code).startsWith("ERR_PARSE_ARGS"));
    if (isUsage) process.stderr.write("See pi-stamina --help.\n");
    return isUsage || error instanceof Refusal ? 2 : 1;
  }
}

/** Every subcommand takes `--agent-dir`. What follows `--` is left alone. */
function takeAgentDir(args: string[]): { agentDir?: string; rest: string[] } {
  const at = args.findIndex((arg) => /^--(?:agent-dir(?:=|$)|$)/.test(arg));
  const option = args[at];
  if (option === undefined || option === "--") return { rest: args };
  const isJoined = option.includes("=");
  const agentDir = isJoined ? option.slice(option.indexOf("=") + 1) : args[at + 1];
  if (!agentDir || agentDir === "--") throw new UsageError("--agent-dir needs a folder");
  return { agentDir, rest: args.toSpliced(at, isJoined ? 1 : 2) };
}

function print(text: string): number {
  process.stdout.write(text);
  return 0;
}

async function versionOf(packageRoot: string): Promise<string> {
  const manifest = JSON.parse(await readFile(join(packageRoot, "package.json"), "utf8")) as { version: string };
  return manifest.version;
}
