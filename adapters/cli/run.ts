import { parseArgs } from "node:util";
import { deadlineOf } from "../../core/journal/allowance.ts";
import { newTally } from "../../core/journal/tally.ts";
import { conduct, settingsFor } from "./conduct.ts";
import { type CommandPorts, UsageError } from "./console.ts";
import { parsePiArguments } from "./pi-arguments.ts";
import { absolute, findPinned, pinSession } from "./pin.ts";
import { pipedInput } from "./piped-input.ts";
import { RUN_FLAGS, runOptionsFrom } from "./run-options.ts";

/** `pi-stamina run`: runs `pi -p` to a true outcome, within bounds, and starts it again when it dies. */
export async function run(args: string[], usualPorts: CommandPorts): Promise<number> {
  const startedAt = usualPorts.clock.now();
  const { values, positionals } = parseArgs({ args, options: RUN_FLAGS, allowPositionals: true });
  const options = runOptionsFrom(values, usualPorts.cwd);
  const { session, agentDir, files, messages, options: piOptions } = parsePiArguments(positionals);
  const ports = agentDir ? usualPorts.inAgentDir(agentDir) : usualPorts;
  const sessionDir = session["--session-dir"] && absolute(session["--session-dir"], ports);
  const where = { cwd: ports.cwd, sessionDir, pin: await pinSession(session, ports) };
  // Pi works in the folder of a saved session, wherever it is started.
  const settings = await settingsFor(options, (await findPinned(where, ports))?.cwd ?? ports.cwd, ports);

  // Where the time runs out first, the run still closes as any other that is over its budget.
  const piped = await pipedInput(ports.clock, deadlineOf(newTally(startedAt), settings.budget));
  const [text = "", ...later] = messages;
  const prompts = [{ text, piped, files }, ...later.map((each) => ({ text: each }))].filter(
    (prompt, index) => prompt.text.trim() || (index === 0 && (piped?.trim() !== "" || files.length > 0)),
  );
  if (prompts.length === 0)
    throw new UsageError("run needs a prompt, after -- or on standard input. To take up a run, use pi-stamina resume");
  return conduct({ ...where, startedAt, options, piOptions, prompts }, settings, ports);
}
