import { UsageError } from "./console.ts";

/** Pi's command line, taken apart as Pi would take it. */
export interface PiArguments {
  /** Options that every launch gets. */
  options: string[];
  /** Each is a prompt of its own. */
  messages: string[];
  /** `@file` arguments, which go with the first message. */
  files: string[];
  /** Pi's `--agent-dir`. */
  agentDir?: string;
  /** The options that choose the session, by their long names. */
  session: Partial<Record<"--continue" | "--session" | "--session-id" | "--fork" | "--session-dir", string>>;
}

const SWITCHES = new Set(
  `--no-tools -nt --no-builtin-tools -nbt --no-extensions -ne --no-mcp --no-skills -ns --no-prompt-templates -np
   --no-themes --no-context-files -nc --verbose --approve -a --no-approve -na --offline --muse-sandboxed --muse-yolo`.split(
    /\s+/,
  ),
);
/** These take the next argument whatever it looks like. */
const WITH_VALUE = new Set(
  `--mode --provider --model --api-key --system-prompt --append-system-prompt --name -n --models --tools -t
   --exclude-tools -xt --thinking --extension -e --skill --prompt-template --theme --use-theme --tui-mode`.split(/\s+/),
);
/** A prompt may start with a dash too, as a list does. No option has a space in its name. */
export const OPTION = /^--?\w[^\s=]*(?:=|$)/;
const SESSION_OPTIONS = ["--session", "--session-id", "--fork", "--session-dir"] as const;
const REFUSED = new Map([
  ["--no-session", "a killed run is restarted from its saved session"],
  ["--resume", "it asks which session to open. Use --session or --continue"],
  ["-r", "it asks which session to open. Use --session or --continue"],
  ["--export", "it sends no prompt"],
  ["--list-models", "it sends no prompt"],
  ...["--help", "-h", "--version", "-v"].map((flag) => [flag, "it sends no prompt"] as const),
]);

export function parsePiArguments(args: readonly string[]): PiArguments {
  const parsed: PiArguments = { options: [], messages: [], files: [], session: {} };
  const rest = [...args];
  const addText = (arg: string): void => void (arg.startsWith("@") ? parsed.files : parsed.messages).push(arg);

  function valueOf(option: string): string {
    const value = rest.shift();
    if (value === undefined || (value === "" && option === "--agent-dir"))
      throw new UsageError(`${option} needs a value`);
    if (option === "--mode" && value === "rpc") throw new UsageError("run cannot use --mode rpc: it runs pi -p");
    return value;
  }

  for (let arg = rest.shift(); arg !== undefined; arg = rest.shift()) {
    const sessionOption = SESSION_OPTIONS.find((option) => option === arg);
    if (REFUSED.has(arg)) throw new UsageError(`run cannot use ${arg}: ${REFUSED.get(arg)}`);
    if (arg === "--") rest.splice(0).forEach(addText);
    else if (arg === "--continue" || arg === "-c") parsed.session["--continue"] = "";
    else if (arg === "--agent-dir") parsed.agentDir = valueOf(arg);
    else if (sessionOption) parsed.session[sessionOption] = valueOf(arg);
    else if (WITH_VALUE.has(arg)) parsed.options.push(arg, valueOf(arg));
    else if (!OPTION.test(arg)) addText(arg);
    else if (arg === "--print" || arg === "-p") continue;
    else if (takesNext(arg, rest[0])) parsed.options.push(arg, valueOf(arg));
    else parsed.options.push(arg);
  }
  return parsed;
}

/** Pi's options, with this model in place of the one that they name. */
export function withModel(options: readonly string[], model: string): string[] {
  const kept: string[] = [];
  const rest = [...options];
  for (let option = rest.shift(); option !== undefined; option = rest.shift()) {
    const taken = [option, ...rest.splice(0, WITH_VALUE.has(option) ? 1 : 0)];
    if (option !== "--model" && option !== "--provider") kept.push(...taken);
  }
  return [...kept, "--model", model];
}

/** Pi gives an extension's flag the next argument, unless that looks like an option or a file. */
function takesNext(flag: string, next: string | undefined): boolean {
  return (
    flag.startsWith("--") && !SWITCHES.has(flag) && !flag.includes("=") && next !== undefined && !/^[-@]/.test(next)
  );
}
