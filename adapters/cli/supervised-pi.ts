import { mkdir } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import {
  COMMAND_MARK,
  duration,
  HOLD_COMMAND,
  type LaunchStatus,
  messageOf,
  newJournal,
  type Orders,
  ORDERS_VARIABLE,
  STOP_FILE,
  timeoutSeconds,
} from "../../core/index.ts";
import { readActiveBranch } from "../../core/recovery.ts";
import { isCommand, type LaunchPlan, type Prompt, type Supervised } from "../../core/supervisor.ts";
import type { WorkOrders } from "../../core/work.ts";
import type { RunChannel } from "./channel.ts";
import { type CommandPorts, warn } from "./console.ts";
import { findPinned, pinArguments } from "./pin.ts";
import type { Conducting } from "./run-settings.ts";
import type { Run } from "./saved-runs.ts";

/** How long a Pi that was told to stop may stay if it gives no sign of life, or if the user has told it twice. */
const STOP_WITHIN_SECONDS = 6;
/** A Pi that is alive ends itself, after a minute at most for its extensions. This is in case it does not. */
const CLOSE_WITHIN_SECONDS = 70;

export interface LaunchLinks {
  channel: RunChannel;
  /** The user has sent a second signal. */
  hurry: AbortSignal;
  /** Is given the last status of each launch, and may change the run's pin. */
  follow: (status: LaunchStatus | undefined) => Promise<void>;
  /** Saves a further prompt with the run, so that `resume` knows of it. */
  addPrompt: (prompt: Prompt) => Promise<void>;
}

/** `pi -p` on the run's session, with this package loaded. */
export function supervisedPi(
  run: Run,
  how: Conducting & { announcement: string; work: WorkOrders },
  { channel, hurry, follow, addPrompt }: LaunchLinks,
  ports: CommandPorts,
): Supervised {
  const { pi: program = "pi", ifAsked, reviewModel } = run.options;
  const { until: check, review: wantsReview } = run.defersGates ? {} : run.options;
  const archive = ports.archive(run.sessionDir);
  const find = () => findPinned(run, ports);
  // Ours comes after the extensions that the user names, so that their handlers go first.
  const options = [...run.piOptions, "-e", ports.packageRoot];
  const sessionDir = run.sessionDir ? ["--session-dir", run.sessionDir] : [];
  const review = wantsReview ? { program, options, model: reviewModel } : undefined;

  async function launch({ prompts, ...plan }: LaunchPlan, stop: AbortSignal) {
    const saved = await find();
    const isOpening = plan.firstPrompt === 0 && !plan.automatic;
    const orders: Orders = {
      ...plan,
      supervisorPid: process.pid,
      runStartedAt: run.startedAt,
      promptCount: prompts.length,
      isReply: run.isReply && isOpening,
      hasLostWork: run.hasLostWork && isOpening,
      endsWait: run.endsWait && isOpening,
      hasNewModel: run.hasNewModel && plan.number === 0,
      check,
      work: { ...how.work, review },
      ifAsked,
      flags: how.flags,
      settings: how.forHost,
      // A session that was never saved gets a new id with each launch.
      announcement: plan.number === 0 || !saved ? how.announcement : undefined,
      showsProgress: how.showsProgress,
      channel: await clearStatus(saved).catch(
        (error) => void warn(`say and stop cannot reach this run: ${messageOf(error)}`),
      ),
    };
    const { input, texts } = promptArguments(prompts, process.platform);
    const args = [...options, ...sessionDir, ...pinArguments(saved ?? run.pin), "-p", "--", ...texts];
    const { agentDir, env: usual } = ports.places;
    const env = {
      [ORDERS_VARIABLE]: JSON.stringify(orders),
      [channel.mark]: "1",
      // The folder may have been given relative to another than the one that Pi starts in.
      PI_CODING_AGENT_DIR: usual.PI_CODING_AGENT_DIR && agentDir,
    };

    const kill = new AbortController();
    const over = new AbortController();
    void whenUnresponsive(stop, over.signal).then(
      () => kill.abort(),
      () => undefined,
    );
    const exit = await ports.processes.attach({ program, args, cwd: run.cwd, env, input, stop, kill: kill.signal });
    over.abort();
    if (exit.kind === "not-started")
      throw new Error(exit.missing ? `${program} was not found. Install Pi, or name it with --pi` : exit.reason);
    const status = await channel.status();
    await follow(status);
    return { exit, status };
  }

  /** So that the last launch's status does not pass for this one's. Gives the channel's folder. */
  async function clearStatus(saved: LaunchStatus["session"] | undefined): Promise<string> {
    const session = saved ?? (await channel.status())?.session;
    await mkdir(channel.folder, { recursive: true, mode: 0o700 });
    if (session) await channel.setStatus({ session: { id: session.id, path: session.path } });
    return channel.folder;
  }

  /** Resolves when Pi is to be killed, and rejects once `over` aborts. It counts seconds, as the machine may sleep. */
  async function whenUnresponsive(stop: AbortSignal, over: AbortSignal): Promise<void> {
    const blockedAfter =
      (timeoutSeconds(how.settings.watchdog.toolTimeoutSeconds, "supervised") ?? Infinity) + STOP_WITHIN_SECONDS;
    let lastBeat = await channel.heartbeat();
    let hasBeaten = false;
    for (let silent = 0, stopping = 0; ;) {
      await sleep(1000, undefined, { signal: over });
      const beat = await channel.heartbeat();
      hasBeaten = beat !== undefined && (hasBeaten || beat !== lastBeat);
      silent = beat === lastBeat ? silent + 1 : 0;
      lastBeat = beat;
      if (stop.aborted) stopping++;
      const mayClose = silent < STOP_WITHIN_SECONDS && !hurry.aborted;
      if (stopping >= (mayClose ? CLOSE_WITHIN_SECONDS : STOP_WITHIN_SECONDS)) return;
      if (hasBeaten && silent >= blockedAfter)
        return warn(`Pi has been blocked for ${duration(silent * 1000)} (watchdog.toolTimeoutSeconds), and is killed.`);
    }
  }

  async function endCommands(): Promise<void> {
    const marks = (await channel.status())?.marks?.filter((name) => name.startsWith(COMMAND_MARK)) ?? [];
    if (marks.length > 0 && (await ports.processes.killMarked?.(marks)))
      warn("Ended the command that Pi had left running.");
  }

  return {
    name: "Pi",
    launch,
    // Pi runs a command whatever has gone before, and only a plain prompt can be held back.
    canFollow: (prompt) => !isCommand(prompt) && canBeArgument(prompt.text, process.platform),
    endCommands: () => endCommands().catch((error) => warn(`Could not end Pi's commands: ${messageOf(error)}`)),
    isStopAsked: () => channel.has(STOP_FILE),

    async takeLateMessages() {
      const messages = await channel.messages();
      if (messages.length === 0) return undefined;
      const prompt = { text: messages.map(({ text }) => text).join("\n\n") };
      await addPrompt(prompt);
      await channel.remove(...messages.map(({ file }) => file));
      return prompt;
    },

    async journal(isExact) {
      const saved = await find();
      if (!saved) return newJournal();
      const { newChronicle } = await import("../../core/report.ts");
      const start = () =>
        Object.assign(newChronicle(ports.profile, ports.companions), isExact && { readsResultsOf: () => true });
      return (await readActiveBranch(archive, saved.path, start)).reader.journal;
    },

    async restartPrompt(signal) {
      const saved = await find();
      if (!saved) throw new Error("The session's file is gone, so the run cannot be started again");
      // Loaded only after a crash, so that it does not delay the first launch.
      const { restartPrompt } = await import("../../core/recovery.ts");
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
