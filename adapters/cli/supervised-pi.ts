import { readActiveBranch } from "../../core/session/active-branch.ts";
import { newJournal } from "../../core/journal/journal.ts";
import { newChronicle } from "../../core/report/chronicle.ts";
import type { PartialSettings } from "../../core/settings/schema.ts";
import { isCommand, type LaunchPlan, type Prompt } from "../../core/supervisor/job.ts";
import {
  COMMAND_MARK,
  commandsFile,
  HOLD_COMMAND,
  type Orders,
  ORDERS_VARIABLE,
} from "../../core/supervisor/orders.ts";
import type { Supervised } from "../../core/supervisor/supervise.ts";
import { messageOf } from "../../core/support/unknown.ts";
import { type CommandPorts, warn } from "./console.ts";
import { findPinned, pinArguments } from "./pin.ts";
import type { Run } from "./saved-runs.ts";

const MAX_LIST_BYTES = 1_000_000;

export interface Briefing {
  settings: PartialSettings;
  announcement: string;
}

/** `pi -p` on one session, with this package loaded. */
export function supervisedPi(run: Run, { settings, announcement }: Briefing, ports: CommandPorts): Supervised {
  const { pi: program = "pi", until: check } = run.options;
  const archive = ports.archive(run.sessionDir);
  const find = () => findPinned(run, ports);

  async function launch({ prompts, ...launch }: LaunchPlan, stop: AbortSignal) {
    const saved = await find();
    const orders: Orders = {
      ...launch,
      supervisorPid: process.pid,
      runStartedAt: run.startedAt,
      lastPrompt: run.prompts.length - 1,
      hasLostWork: run.hasLostWork && launch.firstPrompt === 0 && !launch.automatic,
      check,
      protect: run.options.protect,
      review: run.options.review ? { model: run.options.reviewModel } : undefined,
      ifAsked: run.options.ifAsked,
      settings,
      // A session that was never saved gets a new id with each launch.
      announcement: launch.number === 0 || !saved ? announcement : undefined,
    };
    const { input, texts } = promptArguments(prompts, process.platform);
    const args = [
      ["-e", ports.packageRoot],
      run.sessionDir ? ["--session-dir", run.sessionDir] : [],
      run.piOptions,
      pinArguments(saved ?? run.pin),
      ["-p", "--", ...texts],
    ].flat();
    const { agentDir, env: usual } = ports.places;
    // The folder may have been given relative to another than the one that Pi starts in.
    const env = {
      [ORDERS_VARIABLE]: JSON.stringify(orders),
      PI_CODING_AGENT_DIR: usual.PI_CODING_AGENT_DIR && agentDir,
    };
    const exit = await ports.processes.attach({ program, args, cwd: run.cwd, env, input, stop });
    if (exit.kind !== "not-started") return exit;
    throw new Error(exit.missing ? `${program} was not found. Install Pi, or name it with --pi` : exit.reason);
  }

  async function endCommands(): Promise<void> {
    const saved = await find();
    if (!saved) return;
    const path = commandsFile(ports.places.agentDir, saved.id);
    const listed = (await ports.files.readText(path, MAX_LIST_BYTES))?.split("\n") ?? [];
    const marks = listed.filter((name) => name.startsWith(COMMAND_MARK));
    if (marks.length === 0) return;
    if (await ports.processes.killMarked?.(marks)) warn("Ended the command that Pi had left running.");
    await ports.files.writeText(path, "");
  }

  return {
    name: "Pi",
    launch,
    // Pi runs a command whatever has gone before, and only a plain prompt can be held back.
    canFollow: (prompt) => !isCommand(prompt) && canBeArgument(prompt.text, process.platform),
    endCommands: () => endCommands().catch((error) => warn(`Could not end Pi's commands: ${messageOf(error)}`)),

    async journal(isExact) {
      const saved = await find();
      if (!saved) return newJournal();
      const start = () => Object.assign(newChronicle(ports.profile), isExact && { readsResultsOf: () => true });
      return (await readActiveBranch(archive, saved.path, start)).reader.journal;
    },

    async restartPrompt(signal) {
      const saved = await find();
      if (!saved) throw new Error("The session's file is gone, so the run cannot be started again");
      // Loaded only after a crash, so that it does not delay the first launch.
      const { restartPrompt } = await import("../../core/recovery/saved/restart-prompt.ts");
      const onUnsaved = (error: unknown): void => warn(messageOf(error));
      return (await restartPrompt(saved, { ...ports, archive }, { signal, onUnsaved })).prompt;
    },
  };
}

/**
 * Pi's first message is its standard input, its `@` files and its first argument, joined in that order. The text goes
 * on standard input, where anything can stand, unless it must come after files.
 */
export function promptArguments(prompts: readonly Prompt[], platform: string): { input: string; texts: string[] } {
  const [{ text, piped = "", files = [] } = { text: "" }, ...later] = prompts;
  const isArgument = files.length > 0 && canBeArgument(text, platform);
  const messages = [isArgument ? text : "", ...later.map((prompt) => prompt.text)];
  return {
    input: isArgument ? piped : piped.trim() + text,
    texts: [...files, ...messages.flatMap((message) => [message, `/${HOLD_COMMAND}`])],
  };
}

/** Pi takes an argument that starts with `@` for a file. On Windows it is a batch file, which a line break cuts off. */
function canBeArgument(text: string, platform: string): boolean {
  return !text.startsWith("@") && !(platform === "win32" && /[\r\n]/.test(text));
}
