import { resolve } from "node:path";
import { parseArgs, type ParseArgsOptionsConfig } from "node:util";
import * as v from "valibot";
import { SECTIONS } from "../../core/index.ts";
import { UsageError, wholeNumber } from "./console.ts";
import { OPTION } from "./pi-arguments.ts";

const text = { type: "string" } as const;
const toggle = { type: "boolean" } as const;
/** What `run` and `resume` both take. */
export const RUN_FLAGS = {
  until: { type: "string", multiple: true },
  protect: { type: "string", multiple: true },
  review: toggle,
  "review-model": text,
  "if-asked": text,
  "max-cost": text,
  "max-time": text,
  "max-turns": text,
  "max-restarts": text,
  notify: text,
  report: text,
  pi: text,
  progress: toggle,
  detach: toggle,
  "allow-sleep": toggle,
} as const;
/** What chooses a run. */
export const SESSION_FLAGS = { session: text, "session-dir": text };
export type RunFlags = ReturnType<typeof parseWithText<typeof RUN_FLAGS>>["flags"];
type TextFlag = {
  [Name in keyof RunFlags]-?: RunFlags[Name] extends string | undefined ? Name : never;
}[keyof RunFlags];

const { maxCost, maxHours, maxTurns } = SECTIONS.budget.entries;
const TO_SEND_IT = "To send it, put it in a sentence, in quotes";
const HOURS_IN: Record<string, number> = { s: 1 / 3600, m: 1 / 60, h: 1, d: 24 };
const DECIMAL = String.raw`\d+(?:\.\d+)?|\.\d+`;

/**
 * The options that are saved with a run. It holds only what the user has given, so that one set can be laid over
 * another. Paths are absolute. `--progress` and `--detach` are about one call of the command, and are not saved.
 */
export const RunOptions = v.partial(
  v.object({
    until: v.string(),
    protect: v.array(v.string()),
    review: v.boolean(),
    reviewModel: v.string(),
    ifAsked: v.string(),
    maxCost: maxCost.wrapped.wrapped,
    maxHours: maxHours.wrapped.wrapped,
    maxTurns: maxTurns.wrapped.wrapped,
    maxRestarts: v.number(),
    notify: v.string(),
    report: v.string(),
    pi: v.string(),
    allowSleep: v.boolean(),
  }),
);
export type RunOptions = v.InferOutput<typeof RunOptions>;

/**
 * `parseArgs` for a command that takes the user's own text, which may start with a dash as a list does. `advice` follows
 * the name of an unknown option. Node's own advice is to put it after `--`, where it would become text for the model.
 */
export function parseWithText<const Options extends ParseArgsOptionsConfig>(
  args: readonly string[],
  options: Options,
  advice = "",
) {
  // `parseArgs` takes all that starts with a dash for an option. So text is hidden behind a NUL, which no argument holds.
  const hidden = args.map((arg) => (arg === "--" || OPTION.test(arg) ? arg : `\0${arg}`));
  for (const token of parseArgs({ args: hidden, options, strict: false, tokens: true }).tokens)
    if (token.kind === "option" && !Object.hasOwn(options, token.name))
      throw new UsageError(`There is no option ${token.rawName}${advice && `. ${advice}`}`);
  const { values, positionals } = parseArgs({ args: hidden, options, allowPositionals: true });
  const shown = (value: unknown): unknown =>
    typeof value === "string" ? value.replace("\0", "") : Array.isArray(value) ? value.map(shown) : value;
  const flags = Object.fromEntries(Object.entries(values).map(([name, value]) => [name, shown(value)]));
  return { flags: flags as typeof values, texts: shown(positionals) as string[] };
}

/** What to tell a user whose words seem meant for the command, and would go to the model. */
export function whyMisplaced(messages: readonly string[]): string | undefined {
  const [first = ""] = messages;
  if (v.is(v.pipe(v.string(), v.uuid()), first))
    return `${first} would be sent as a message. To name a session, use --session ${first}. ${TO_SEND_IT}`;
  const option = messages.find((message) => /^--\w\S*$/.test(message));
  return option && `${option} would be sent as a message. Only run takes Pi's options after --. ${TO_SEND_IT}`;
}

export function runOptionsFrom(flags: RunFlags, cwd: string): RunOptions {
  // An empty value is most often a variable that was not set, and must not pass for "no budget" or "no check".
  for (const [name, value] of Object.entries(flags))
    if ([value].flat().some((each) => typeof each === "string" && !each.trim()))
      throw new UsageError(`--${name} is empty`);
  const [until, secondCheck] = flags.until ?? [];
  if (secondCheck) throw new UsageError('--until is given twice. Join the checks, as in --until "first && second"');

  const options: RunOptions = {
    ...(until && { until }),
    ...(flags.protect && { protect: flags.protect }),
    ...((flags.review || flags["review-model"]) && { review: true }),
    ...(flags["allow-sleep"] && { allowSleep: true }),
  };

  function take<Key extends keyof RunOptions>(flag: TextFlag, key: Key, read: (given: string) => RunOptions[Key]) {
    const given = flags[flag];
    if (given === undefined) return;
    options[key] = read(given);
    const [issue] = v.safeParse(RunOptions, options).issues ?? [];
    if (issue) throw new UsageError(`--${flag} cannot be "${given}" (${issue.message})`);
  }

  take("review-model", "reviewModel", (model) => model);
  take("if-asked", "ifAsked", (answer) => answer);
  take("max-cost", "maxCost", dollars);
  take("max-time", "maxHours", hours);
  take("max-turns", "maxTurns", (given) => wholeNumber("--max-turns", given, 1));
  take("max-restarts", "maxRestarts", (given) => wholeNumber("--max-restarts", given, 0));
  take("notify", "notify", (command) => command);
  take("report", "report", (path) => resolve(cwd, path));
  take("pi", "pi", (program) => (/[/\\]/.test(program) ? resolve(cwd, program) : program));
  return options;
}

/** The options of a resumed run. Those given replace the saved ones, except that globs add up: a later one wins. */
export function resumedOptions(saved: RunOptions, given: RunOptions): RunOptions {
  const added = given.protect ?? [];
  const protect = [...(saved.protect ?? []).filter((glob) => !added.includes(glob)), ...added];
  return { ...saved, ...given, ...(protect.length > 0 && { protect }) };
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
