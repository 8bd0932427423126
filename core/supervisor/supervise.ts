import type { Clock } from "../../ports/clock.ts";
import type { Exit } from "../../ports/process-runner.ts";
import type { Journal } from "../journal/journal.ts";
import type { Outcome } from "../journal/records.ts";
import { messageOf } from "../support/unknown.ts";
import { type Aftermath, aftermathOf, type JobPosition } from "./aftermath.ts";
import { hasPassed, type Job, type LaunchPlan, type Prompt } from "./job.ts";
import { oneMoreRestart, type Restarts } from "./restarts.ts";

/** The host keeps the time itself. It gets this long past the deadline to stop cleanly, and is then told to end. */
const OVERTIME_MS = 5000;

/** The host program and its one session, as a supervisor needs them. */
export interface Supervised {
  /** For messages. */
  name: string;
  /** Runs the host to its end. `stop` is aborted with the name of a signal to pass on. Rejects when it cannot start. */
  launch(launch: LaunchPlan, stop: AbortSignal): Promise<Exit>;
  /** Whether a prompt can follow another within one launch. */
  canFollow(prompt: Prompt): boolean;
  /** Ends the shell commands that were running when the host last ended. */
  endCommands(): Promise<void>;
  /** The session's journal, empty while nothing is saved. Only an exact one, which is slower to read, shows progress. */
  journal(isExact: boolean): Promise<Journal>;
  /** Asks the model to check what was interrupted, and to carry on. */
  restartPrompt(stop: AbortSignal): Promise<string>;
}

export interface SupervisorPorts {
  host: Supervised;
  clock: Clock;
  /** Tells the user, in one line. */
  tell: (text: string) => void;
}

export interface RunEnd {
  /** Absent where the session itself says how the run ended. */
  verdict?: { outcome: Outcome; reason: string };
  /** The signal that stopped the run. */
  signal?: string;
  /** The host's exit code, when it would not take the prompt. */
  refusedWith?: number;
  unsent: Prompt[];
}

/** Sees a job through: sends its prompts in turn, and starts the host again when it dies. `stop` names a signal. */
export async function supervise(job: Job, ports: SupervisorPorts, stop: AbortSignal): Promise<RunEnd> {
  const over = new AbortController();
  const overtime = new AbortController();
  if (job.deadline < Infinity) {
    void ports.clock.sleepUntil(job.deadline + OVERTIME_MS, over.signal).then(() => overtime.abort("SIGTERM"));
  }
  const place: JobPosition = { prompt: 0, isSent: false };
  const stops = { stop, stopOrOvertime: AbortSignal.any([stop, overtime.signal]) };
  const end = await launchUntilOver(job, place, ports, stops).catch(
    (error: unknown) => ({ verdict: { outcome: "gave-up", reason: messageOf(error) } }) as const,
  );
  over.abort();
  const rest = job.prompts.slice(place.prompt + (place.isSent ? 1 : 0));
  return { ...end, unsent: rest.filter(({ isAutomatic }) => !isAutomatic) };
}

/** Moves `place` along as it goes, so that the caller knows what is unsent however this ends. */
async function launchUntilOver(
  job: Job,
  place: JobPosition,
  { host, clock, tell }: SupervisorPorts,
  { stop, stopOrOvertime }: Record<"stop" | "stopOrOvertime", AbortSignal>,
): Promise<Omit<RunEnd, "unsent">> {
  let restarts: Restarts = { total: 0, fruitless: 0 };
  let restart: { prompt?: string } | undefined;

  function cutShort(): Omit<RunEnd, "unsent"> | undefined {
    if (stop.aborted) return stoppedBy(String(stop.reason));
    if (clock.now() < job.deadline) return undefined;
    return { verdict: { outcome: "over-budget", reason: "the time allowed is spent (budget.maxHours)" } };
  }

  // An earlier run may have been killed together with its supervisor.
  await host.endCommands();
  for (let number = 0; ; number++) {
    const barred = cutShort();
    if (barred) return barred;

    const launch = { number, isRestart: restart !== undefined, ...promptsFrom(place, job, host, restart?.prompt) };
    const launchedAt = clock.now();
    const exit = await host.launch(launch, stopOrOvertime);
    await host.endCommands();
    const ended = { launch, launchedAt, exit, from: place };
    const journal = await host.journal(false);
    let aftermath = aftermathOf(job, ended, journal);
    if (aftermath.kind === "crashed") aftermath = aftermathOf(job, ended, await host.journal(true));
    Object.assign(place, aftermath.place);

    if (aftermath.kind === "no-turn" || (aftermath.kind === "recorded" && aftermath.ending.outcome === "finished")) {
      Object.assign(place, { prompt: place.prompt + 1, isSent: false });
      if (place.prompt === job.prompts.length) return doubtAbout(job, journal);
      restart = undefined;
      restarts = { ...restarts, fruitless: 0 };
      continue;
    }
    const isOnRecord = aftermath.kind === "recorded" && aftermath.ending.outcome !== "stopped";
    const cut = isOnRecord ? undefined : cutShort();
    if (cut || aftermath.kind !== "crashed") return cut ?? endOf(aftermath, host.name);

    const next = oneMoreRestart(restarts, aftermath.madeProgress, job.maxRestarts);
    if ("refusal" in next) {
      const reason = `${host.name} ${aftermath.how}, and ${next.refusal}`;
      return { verdict: { outcome: "gave-up", reason } };
    }
    restarts = next;
    tell(`${host.name} ${aftermath.how}. Starting it again (restart ${restarts.total}).`);
    restart = place.isSent ? { prompt: withCause(await host.restartPrompt(stop), aftermath.stuckTool) } : {};
  }
}

/** The prompt in hand, or what stands in for it, and as many of the next as can go with it. */
function promptsFrom(
  { prompt: firstPrompt }: JobPosition,
  job: Job,
  host: Supervised,
  restartPrompt: string | undefined,
): Pick<LaunchPlan, "firstPrompt" | "prompts" | "automatic"> {
  const rest = job.prompts.slice(firstPrompt);
  const apart = rest.findIndex((prompt, index) => index > 0 && !host.canFollow(prompt));
  const prompts = apart < 0 ? rest : rest.slice(0, apart);
  if (restartPrompt) return { firstPrompt, prompts: prompts.with(0, { text: restartPrompt }), automatic: "restart" };
  return { firstPrompt, prompts, automatic: prompts[0]?.isAutomatic ? "resume" : undefined };
}

/** A prompt can switch the check off, or start no turn. The run must not then pass for one that was verified. */
function doubtAbout(job: Job, journal: Journal): Omit<RunEnd, "unsent"> {
  const { ending } = journal;
  if (!job.check || hasPassed(job.check, journal) || (ending && ending.outcome !== "finished")) return {};
  return { verdict: { outcome: "gave-up", reason: "the prompts are done, but the check was never run" } };
}

function withCause(prompt: string, stuckTool: string | undefined): string {
  if (!stuckTool) return prompt;
  return `${prompt}\n\nThe process was ended because a tool would not stop: ${JSON.stringify(stuckTool)}. Carry on in another way if you can.`;
}

function endOf(aftermath: Aftermath, hostName: string): Omit<RunEnd, "unsent"> {
  if (aftermath.kind === "signalled") return stoppedBy(aftermath.signal);
  if (aftermath.kind !== "refused") return {};
  const reason = `${hostName} ended (exit ${aftermath.code}) without starting on the prompt`;
  return { verdict: { outcome: "gave-up", reason }, refusedWith: aftermath.code };
}

function stoppedBy(signal: string): Omit<RunEnd, "unsent"> {
  return { verdict: { outcome: "stopped", reason: `it was told to end (${signal})` }, signal };
}
