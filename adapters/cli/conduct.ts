import { rm } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import {
  deadlineOf,
  ENDING_SIGNALS,
  type LaunchStatus,
  messageOf,
  newTally,
  oneLine,
  STOP_NOW_FILE,
} from "../../core/index.ts";
import { type Prompt, type RunEnd, supervise } from "../../core/supervisor.ts";
import type { WorkOrders } from "../../core/work.ts";
import { channelForRun, channelsFolder, type RunChannel } from "./channel.ts";
import { claimSession, type SessionClaim } from "./claim.ts";
import { type CommandPorts, warn } from "./console.ts";
import { announceStart, logsFolder } from "./detach.ts";
import { keepAwake } from "./keep-awake.ts";
import { findPinned } from "./pin.ts";
import { announcementOf, type Conducting } from "./run-settings.ts";
import { pruneRuns, restoreRun, type Run, runOf, saveRun } from "./saved-runs.ts";
import { supervisedPi } from "./supervised-pi.ts";
import { beginWork } from "./work.ts";

const MOST_RESTARTS = 100;
const LOOK_EVERY_MS = 100;
/** A prompt that is a command may work for long and start no turn. A Pi that has lasted this long has started too. */
const STARTED_AFTER_LOOKS = 100;

/** Sees a run through, tells the user how it ended, and gives the exit code. */
export async function conduct(given: Run, how: Conducting, ports: CommandPorts): Promise<number> {
  const run = { ...given, unsent: given.prompts.length };
  const session = await findPinned(run, ports);
  const earlier = session && (await runOf(session, ports));
  const claim = claimSession(run.pin, session, ports);
  const stopping = new AbortController();
  const hurrying = new AbortController();
  const stop = (signal: string): void => (stopping.signal.aborted ? hurrying.abort() : stopping.abort(signal));
  for (const signal of ENDING_SIGNALS) process.on(signal, stop);

  let closed;
  try {
    const work = await beginWork(run, how.settings, session, ports);
    const channel = await channelForRun(session?.id, ports);
    await saveRun(run, ports).catch(warnUnsaved);
    const ended = await superviseRun(
      run,
      how,
      { channel, claim, stopping, hurry: hurrying.signal, work: work.orders },
      ports,
    );
    await work.end();
    const held = run.prompts.slice(run.heldFrom ?? Infinity);
    const unsent = [...ended.unsent, ...held];
    closed = await (await import("./closing.ts")).close(run, { ...ended, unsent }, ports);
    await closeChannel(channel).catch((error) => warn(`The run's channel was not cleared away: ${messageOf(error)}`));
    // A run that left nothing in the session has no saved end, so what it has not sent is counted in the run's own file.
    if (!closed.hasRun) {
      const isUntouched = earlier && run.pin === given.pin;
      await (isUntouched ? restoreRun(earlier, run, ports) : saveRun({ ...run, unsent: unsent.length }, ports)).catch(
        warnUnsaved,
      );
    }
  } finally {
    for (const signal of ENDING_SIGNALS) process.off(signal, stop);
    claim.release();
  }
  // The session is free by now, so that a notifier may itself resume the run.
  const { command } = how.settings.notify;
  if (command) {
    const { sendReport } = await import("../../core/report.ts");
    await sendReport(command, closed.report, { ...ports, cwd: run.cwd, warn });
  }
  await pruneRuns([channelsFolder(ports), logsFolder(ports)], ports).catch((error) =>
    warn(`Old runs were not cleared away: ${messageOf(error)}`),
  );
  return closed.exitCode;
}

interface RunControls {
  channel: RunChannel;
  claim: SessionClaim;
  /** Aborted with the name of a signal. */
  stopping: AbortController;
  /** The user has sent a second signal. */
  hurry: AbortSignal;
  work: WorkOrders;
}

/** Supervises Pi, and meanwhile acts on what the channel says. Moves `run.pin` along when Pi switches its session. */
async function superviseRun(run: Run, how: Conducting, controls: RunControls, ports: CommandPorts): Promise<RunEnd> {
  const { channel, claim, stopping, hurry, work } = controls;
  const { settings, flags, showsProgress } = how;
  const over = new AbortController();
  const showProgress = async () =>
    showsProgress ? (await import("./watch.ts")).showProgress(() => findPinned(run, ports), ports) : undefined;
  let endProgress = await showProgress();

  async function follow(status: LaunchStatus | undefined): Promise<void> {
    if (!status) return;
    const { session, switchedIn } = status;
    claim.follow(session.id);
    if (switchedIn === undefined || ("path" in run.pin && run.pin.path === session.path)) return;
    // What is still to be sent now belongs to the new session, and a resume of the old one must not send it too.
    const left = { ...run, unsent: 0 };
    Object.assign(run, { pin: { path: session.path }, unsent: run.prompts.length - switchedIn - 1 });
    for (const each of [left, run]) await saveRun(each, ports).catch(warnUnsaved);
    warn(`An extension has moved Pi to session ${session.id}, and the run goes on there.`);
    await endProgress?.();
    endProgress = await showProgress();
  }

  /** It goes before the prompts that wait for a plain `resume`. */
  async function addPrompt(prompt: Prompt): Promise<void> {
    const at = run.heldFrom ?? run.prompts.length;
    const prompts = run.prompts.toSpliced(at, 0, prompt);
    Object.assign(run, { prompts, heldFrom: at + 1, unsent: prompts.length - at });
    await saveRun(run, ports).catch(warnUnsaved);
  }

  async function lookOut(): Promise<void> {
    let hasStarted = false;
    for (let looks = 0; await sleep(LOOK_EVERY_MS, true, { signal: over.signal }).catch(() => false);) {
      if (await channel.has(STOP_NOW_FILE)) stopping.abort("SIGINT");
      const status = await channel.status();
      await follow(status);
      if (hasStarted || !status || (!status.hasStarted && ++looks < STARTED_AFTER_LOOKS)) continue;
      hasStarted = true;
      await started(run, ports);
    }
  }

  const lookingOut = lookOut().catch((error) => warn(`say and stop may not reach this run: ${messageOf(error)}`));
  const briefing = { ...how, work, announcement: announcementOf(run, settings) };
  const host = supervisedPi(run, briefing, { channel, hurry, follow, addPrompt }, ports);
  const job = {
    prompts: run.prompts.slice(0, run.heldFrom),
    startedAt: run.startedAt,
    deadline: deadlineOf(newTally(run.startedAt), settings.budget),
    timeSetBy: flags["budget.maxHours"],
    check: run.defersGates ? undefined : run.options.until,
    maxRestarts: run.options.maxRestarts ?? MOST_RESTARTS,
    spentBefore: run.spentBefore,
  };
  const ending = supervise(job, { host, clock: ports.clock, tell: warn }, stopping.signal);
  if (!run.options.allowSleep) void keepAwake(ports, over.signal);
  const ended = await ending;
  over.abort();
  await lookingOut;
  await markOver(channel).catch(() => undefined);
  await endProgress?.();
  return ended;
}

async function started(run: Run, ports: CommandPorts): Promise<void> {
  const { sessionOptions, warnOfSharedTree } = await import("./live-runs.ts");
  const session = await findPinned(run, ports);
  await warnOfSharedTree(session?.cwd ?? run.cwd, ports);
  if (run.isDetached) announceStart(session ? await sessionOptions(session, ports) : "");
}

/** From here on, `say` gives the command that resumes the run. Without a status it finds no run at all. */
async function markOver(channel: RunChannel): Promise<void> {
  const status = await channel.status();
  if (status) await channel.setStatus({ session: status.session, isOver: true });
}

/** The channel stays only while it holds a message, which the next run on the session then delivers. */
async function closeChannel(channel: RunChannel): Promise<void> {
  const messages = await channel.messages();
  for (const { text } of messages) warn(`Your message is kept for when the run goes on: ${oneLine(text)}`);
  if (messages.length === 0) await rm(channel.folder, { recursive: true, force: true });
}

function warnUnsaved(error: unknown): void {
  warn(`The options were not saved for resume: ${messageOf(error)}`);
}
