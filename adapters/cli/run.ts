import { deadlineOf, newTally, shellWord } from "../../core/index.ts";
import { hasPassed, type Prompt } from "../../core/supervisor.ts";
import type { SavedSession } from "../../ports/session-archive.ts";
import { conduct } from "./conduct.ts";
import { detach, isInBackground } from "./detach.ts";
import { clearNamedReport } from "./report-file.ts";
import { settingsFor } from "./run-settings.ts";
import { type CommandPorts, UsageError, warn } from "./console.ts";
import { parsePiArguments } from "./pi-arguments.ts";
import { absolute, findPinned, pinSession } from "./pin.ts";
import { pipedInput } from "./piped-input.ts";
import { parseWithText, RUN_FLAGS, runOptionsFrom } from "./run-options.ts";
import { runOf } from "./saved-runs.ts";
import { promptsLeftOf, withHeld } from "./unsent.ts";
import { refuseUntrackable } from "./work.ts";

const PI_OPTIONS_ADVICE = `Pi's options go after --, as in: pi-stamina run -- --model MODEL "your task"`;

/** `pi-stamina run`: runs `pi -p` to a true outcome, within a budget, and starts it again when it dies. */
export async function run(args: string[], usualPorts: CommandPorts): Promise<number> {
  const startedAt = usualPorts.clock.now();
  const isDetached = isInBackground();
  await clearNamedReport(args, usualPorts);
  const { flags, texts } = parseWithText(args, RUN_FLAGS, PI_OPTIONS_ADVICE);
  const options = runOptionsFrom(flags, usualPorts.cwd);
  const { session, agentDir, files, messages, options: piOptions } = parsePiArguments(texts);
  refuseStrayWords(args, texts);
  const ports = agentDir ? usualPorts.inAgentDir(agentDir) : usualPorts;
  if (flags.detach && !isDetached) return detach({ readsInput: true }, ports);

  const sessionDir = session["--session-dir"] && absolute(session["--session-dir"], ports);
  const where = { cwd: ports.cwd, sessionDir, pin: await pinSession(session, ports) };
  const saved = await findPinned(where, ports);
  // Pi works in the folder of a saved session, wherever it is started.
  const how = await settingsFor(options, saved?.cwd ?? ports.cwd, ports);
  // Before standard input is read, which may take long.
  await refuseUntrackable(options, saved?.cwd ?? ports.cwd, ports);

  // Where the time runs out first, the run still closes as any other that is over its budget.
  const piped = await pipedInput(ports.clock, deadlineOf(newTally(startedAt), how.settings.budget));
  const [text = "", ...later] = messages;
  const prompts = [{ text, piped, files }, ...later.map((each) => ({ text: each }))].filter(
    (prompt, index) => prompt.text.trim() || (index === 0 && (piped?.trim() !== "" || files.length > 0)),
  );
  if (prompts.length === 0)
    throw new UsageError("run needs a prompt, after -- or on standard input. To take up a run, use pi-stamina resume");

  const { check, left = [] } = saved ? await leftByLastRun(saved, ports) : {};
  const unmet = options.until ? undefined : check;
  const onlyRecovers = prompts.length === 1 && `${piped ?? ""}${text}`.trim() === "/recover";
  if (unmet && onlyRecovers) options.until = unmet;
  else if (unmet) warn(`The last run's check has not passed, and is dropped. To keep it: --until ${shellWord(unmet)}`);
  const started = { ...where, startedAt, options, piOptions, ...withHeld(prompts, left), isReply: true, isDetached };
  return conduct(started, { ...how, showsProgress: flags.progress }, ports);
}

/** The shell splits a value that has no quotes, as in `--until npm test` or `--protect test/*`. The rest is no prompt. */
function refuseStrayWords(args: string[], texts: string[]): void {
  const forPi = args.includes("--") ? args.slice(args.indexOf("--") + 1) : [];
  if (texts.length > forPi.length && parsePiArguments(forPi).messages.length > 0)
    throw new UsageError(`"${texts[0]}" stands before -- and belongs to no option. Put a command or a glob in quotes`);
}

/** The last run's check, unless it has passed, and its unsent prompts. Both come from the agent folder alone. */
async function leftByLastRun(session: SavedSession, ports: CommandPorts): Promise<{ check?: string; left?: Prompt[] }> {
  const earlier = await runOf(session, ports);
  const check = earlier?.options.until;
  // A long session is slow to read, and one prompt with no check leaves nothing.
  if (!earlier || (!check && earlier.prompts.length < 2)) return {};
  const { readChronicle } = await import("../../core/report.ts");
  const { journal } = (await readChronicle(session, { ...ports, archive: ports.archive() })).chronicle;
  const { left } = await promptsLeftOf(earlier, session, journal, ports);
  return { check: check && !hasPassed(check, journal) ? check : undefined, left };
}
