import { deadlineOf, newTally, shellWord } from "../../core/index.ts";
import { hasPassed } from "../../core/supervisor.ts";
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
import { refuseUntrackable } from "./work.ts";

/** `pi-stamina run`: runs `pi -p` to a true outcome, within a budget, and starts it again when it dies. */
export async function run(args: string[], usualPorts: CommandPorts): Promise<number> {
  const startedAt = usualPorts.clock.now();
  const isDetached = isInBackground();
  await clearNamedReport(args, usualPorts);
  const { flags, texts } = parseWithText(args, RUN_FLAGS);
  const options = runOptionsFrom(flags, usualPorts.cwd);
  const { session, agentDir, files, messages, options: piOptions } = parsePiArguments(texts);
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

  const unmet = saved && !options.until ? await unmetCheck(saved, ports) : undefined;
  const onlyRecovers = prompts.length === 1 && `${piped ?? ""}${text}`.trim() === "/recover";
  if (unmet && onlyRecovers) options.until = unmet;
  else if (unmet) warn(`The last run's check has not passed, and is dropped. To keep it: --until ${shellWord(unmet)}`);
  const started = { ...where, startedAt, options, piOptions, prompts, isReply: true, isDetached };
  return conduct(started, { ...how, showsProgress: flags.progress }, ports);
}

/** The check of the session's last run, unless it has passed. The command comes from the agent folder alone. */
async function unmetCheck(session: SavedSession, ports: CommandPorts): Promise<string | undefined> {
  const check = (await runOf(session, ports))?.options.until;
  if (!check) return undefined;
  const { readChronicle } = await import("../../core/report.ts");
  const { chronicle } = await readChronicle(session, { ...ports, archive: ports.archive() });
  return hasPassed(check, chronicle.journal) ? undefined : check;
}
