import { resolve } from "node:path";
import { parseArgs } from "node:util";
import * as v from "valibot";
import { SECTIONS } from "../../core/settings/schema.ts";
import { UsageError, wholeNumber } from "./console.ts";
import { OPTION } from "./pi-arguments.ts";

const text = { type: "string" } as const;
/** What `run` and `resume` both take. */
const RUN_FLAGS = {
  until: text,
  "max-cost": text,
  "max-time": text,
  "max-turns": text,
  "max-restarts": text,
  notify: text,
  report: text,
  pi: text,
};

const { maxCost, maxHours, maxTurns } = SECTIONS.budget.entries;
const HOURS_IN: Record<string, number> = { s: 1 / 3600, m: 1 / 60, h: 1, d: 24 };
const DECIMAL = String.raw`\d+(?:\.\d+)?|\.\d+`;

/** Only what the user has given, so that one set can be laid over another. Paths are absolute. */
export const RunOptions = v.partial(
  v.object({
    until: v.string(),
    maxCost: maxCost.wrapped.wrapped,
    maxHours: maxHours.wrapped.wrapped,
    maxTurns: maxTurns.wrapped.wrapped,
    maxRestarts: v.number(),
    notify: v.string(),
    report: v.string(),
    pi: v.string(),
  }),
);
export type RunOptions = v.InferOutput<typeof RunOptions>;

/** Takes apart the arguments of `run` or `resume`. `more` names the options that only this command has. */
export function parseRunArguments<More extends string = never>(args: readonly string[], more: readonly More[] = []) {
  // `parseArgs` takes all that starts with a dash for an option. So text is hidden behind a NUL, which no argument holds.
  const hidden = args.map((arg) => (arg === "--" || OPTION.test(arg) ? arg : `\0${arg}`));
  const shown = (arg: string): string => arg.replace("\0", "");
  const options = { ...RUN_FLAGS, ...Object.fromEntries(more.map((name) => [name, text])) };
  const { tokens, positionals } = parseArgs({ args: hidden, options, allowPositionals: true, tokens: true });

  const flags: Partial<Record<string, string>> = {};
  for (const { name, value = "" } of tokens.filter((token) => token.kind === "option")) {
    if (name === "until" && name in flags)
      throw new UsageError('--until is given twice. Join the checks, as in --until "first && second"');
    flags[name] = shown(value);
  }
  return { flags: flags as Partial<Record<keyof typeof RUN_FLAGS | More, string>>, texts: positionals.map(shown) };
}

export function runOptionsFrom(flags: Partial<Record<keyof typeof RUN_FLAGS, string>>, cwd: string): RunOptions {
  const options: RunOptions = {};

  function take<Key extends keyof RunOptions>(
    flag: keyof typeof RUN_FLAGS,
    key: Key,
    read: (given: string) => RunOptions[Key],
  ): void {
    const given = flags[flag];
    if (given === undefined) return;
    // An empty value is most often a variable that was not set, and must not pass for "no bound" or "no check".
    if (!given.trim()) throw new UsageError(`--${flag} is empty`);
    options[key] = read(given);
    const [issue] = v.safeParse(RunOptions, options).issues ?? [];
    if (issue) throw new UsageError(`--${flag} cannot be "${given}" (${key}: ${issue.message})`);
  }

  take("until", "until", (command) => command);
  take("max-cost", "maxCost", dollars);
  take("max-time", "maxHours", hours);
  take("max-turns", "maxTurns", (given) => wholeNumber("--max-turns", given, 1));
  take("max-restarts", "maxRestarts", (given) => wholeNumber("--max-restarts", given, 0));
  take("notify", "notify", (command) => command);
  take("report", "report", (path) => resolve(cwd, path));
  take("pi", "pi", (program) => (/[/\\]/.test(program) ? resolve(cwd, program) : program));
  return options;
}

function dollars(given: string): number {
  const amount = new RegExp(`^\\$?(${DECIMAL})$`).exec(given)?.[1];
  if (amount === undefined) throw new UsageError(`--max-cost takes US dollars, such as 5 or 0.50, not "${given}"`);
  return Number(amount);
}

function hours(given: string): number {
  const parts = [...given.matchAll(new RegExp(`(${DECIMAL})([smhd]) ?`, "gy"))];
  if (parts.map(([part]) => part).join("") !== given)
    throw new UsageError(`--max-time takes a time with its unit, such as 90s, 45m, 8h or 1h30m, not "${given}"`);
  return parts.reduce((total, [, amount, unit = ""]) => total + Number(amount) * (HOURS_IN[unit] ?? 0), 0);
}
