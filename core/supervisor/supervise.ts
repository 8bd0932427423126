import type { Clock } from "../../ports/clock.ts";
import type { Exit } from "../../ports/process-runner.ts";
import type { Journal } from "../journal/journal.ts";
import { countEarlierSpending, spendingIn } from "../journal/launch.ts";
import type { RunStatus } from "../journal/outcome.ts";
import { messageOf } from "../support/unknown.ts";
import { type Aftermath, aftermathOf, exitedOnPurpose, type JobPosition, recordOfLaunch } from "./aftermath.ts";
import { type LaunchStatus, STOPPED_BY_COMMAND } from "./channel.ts";
import { hasPassed, type Job, type LaunchPlan, type Prompt } from "./job.ts";
import { reasonForSignal, whyNoRestart } from "./restarts.ts";

/** The host keeps the time itself. It gets this long past the deadline to stop cleanly, and is then told to end. */
const OVERTIME_MS = 5000;

/** The host program and its session, as a supervisor needs them. */
export interface Supervised {
  /** For messages. */
  name: string;
  /** Runs the host to its end. `stop` is aborted with the name of a signal to pass on. Rejects when it cannot start. */
  launch(launch: LaunchPlan, stop: AbortSignal): Promise<{ exit: Exit; status?: LaunchStatus }>;
  /** Whether a prompt can follow another within one launch. */
  canFollow(prompt: Prompt): boolean;
  /** Ends the shell commands that were running when the host last ended. */
  endCommands(): Promise<void>;
  /** The session's journal, empty while nothing is saved. Only an exact one, which is slower to read, shows progress. */
  journal(isExact: boolean): Promise<Journal>;
  /** Asks the model to check what was interrupted, and to carry on. */
  restartPrompt(stop: AbortSignal): Promise<string>;
  /** Whether the user has asked, with the `stop` command, for the run to end. */
  isStopAsked(): Promise<boolean>;
  /** Makes one more prompt of the user's messages that came too late for the last launch, if there are any. */
  takeLateMessages(): Promise<Prompt | undefined>;
}

export interface SupervisorPorts {
  host: Supervised;
  clock: Clock;
  /** Tells the user, in one line. */
  tell: (text: string) => void;
}

export interface RunEnd {
  /** Absent where the session itself says how the run ended. */
  verdict?: RunStatus;
  /** The signal that stopped the run. */
  signal?: string;
  /** The host's exit code, when it would not take the prompt. */
  refusedWith?: number;
  unsent: Prompt[];
}
type HowItEnded = Omit<RunEnd, "unsent">;

/** Sees a job through: sends its prompts in turn, and starts the host again when it dies. `stop` names a signal. */
export async function supervise(given: Job, ports: SupervisorPorts, stop: AbortSignal): Promise<RunEnd> {
  const job = { ...given, prompts: [...given.prompts] };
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
  ports: SupervisorPorts,
  { stop, stopOrOvertime }: Record<"stop" | "stopOrOvertime", AbortSignal>,
): Promise<HowItEnded> {
  const { host, tell } = ports;
  let spent = job.spentBefore ?? { cost: 0, turns: 0, restarts: 0 };
  let fruitless = 0;
  let restart: { prompt?: string } | undefined;

  // An earlier run may have been killed together with its supervisor.
  await host.endCommands();
  for (let number = 0; ; number++) {
    const barred = await cutShort(job, stop, ports);
    if (barred) return barred;

    const isRestart = restart !== undefined;
    const launch = { number, isRestart, spentBefore: spent, ...promptsFrom(place, job, host, restart?.prompt) };
    const ended = { ...(await host.launch(launch, stopOrOvertime)), launch, from: place };
    await host.endCommands();
    let journal = await host.journal(false);
    const aftermath = aftermathOf(job, ended, journal);
    if (aftermath.kind === "crashed") journal = await host.journal(true);
    else if (ended.status?.stuck)
      tell(`${host.name} had to end, as ${ended.status.stuck}. An answer that it did not print is in the report.`);
    Object.assign(place, aftermath.place);

    // The journal has the counts, unless the host died before it saved anything, or left for a session that is empty.
    const isOnRecord = recordOfLaunch(job, launch, journal) !== undefined;
    const unrecorded = isRestart ? 1 : 0;
    spent = isOnRecord ? spendingIn(journal.tallies.launch) : { ...spent, restarts: spent.restarts + unrecorded };
    countEarlierSpending(spent, ended.status?.spent);
    fruitless = isOnRecord ? Math.min(journal.sinceProgress.restarts, spent.restarts) : fruitless + unrecorded;

    if (aftermath.kind === "advanced") {
      if (place.prompt >= job.prompts.length) {
        const mayGoOn = ended.status?.exitedWith === undefined && !(await cutShort(job, stop, ports));
        const late = mayGoOn ? await host.takeLateMessages() : undefined;
        if (!late) return unverified(job, journal);
        job.prompts.push(late);
      }
      restart = undefined;
      fruitless = 0;
      continue;
    }
    const stands = aftermath.kind === "recorded" && aftermath.outcome !== "stopped";
    const cut = stands ? undefined : await cutShort(job, stop, ports);
    if (cut || aftermath.kind !== "crashed") return cut ?? endOf(aftermath, host.name);

    const crash = `${host.name} ${aftermath.how}`;
    const refusal = whyNoRestart({ total: spent.restarts, fruitless }, job.maxRestarts);
    if (refusal) return { verdict: { outcome: "gave-up", reason: `${crash}, and ${refusal}`, cause: "crashes" } };
    tell(`${crash}. Starting it again (restart ${spent.restarts + 1}).`);
    restart = place.isSent ? { prompt: withCause(await host.restartPrompt(stop), ended.status?.stuck) } : {};
  }
}

/** How the run ends, if the user or the time allows no further launch. */
async function cutShort(
  job: Job,
  stop: AbortSignal,
  { host, clock }: SupervisorPorts,
): Promise<HowItEnded | undefined> {
  if (await host.isStopAsked()) return { verdict: { outcome: "stopped", reason: STOPPED_BY_COMMAND } };
  if (stop.aborted) return stoppedBy(String(stop.reason));
  if (clock.now() < job.deadline) return undefined;
  const reason = `the budget of time is spent (${job.timeSetBy ?? "budget.maxHours"})`;
  return { verdict: { outcome: "over-budget", reason } };
}

/** The prompt in hand, or what stands in for it, and as many of the next as can go with it. */
function promptsFrom(
  { prompt: firstPrompt }: JobPosition,
  job: Job,
  host: Supervised,
  restartPrompt: string | undefined,
): Pick<LaunchPlan, "firstPrompt" | "lastPrompt" | "prompts" | "automatic"> {
  const span = { firstPrompt, lastPrompt: job.prompts.length - 1 };
  const rest = job.prompts.slice(firstPrompt);
  const apart = rest.findIndex((prompt, index) => index > 0 && !host.canFollow(prompt));
  const prompts = apart < 0 ? rest : rest.slice(0, apart);
  if (restartPrompt) return { ...span, prompts: prompts.with(0, { text: restartPrompt }), automatic: "restart" };
  return { ...span, prompts, automatic: prompts[0]?.isAutomatic ? "resume" : undefined };
}

/** A prompt can switch the check off, or start no turn. The run must not then pass for one that was verified. */
function unverified(job: Job, journal: Journal): HowItEnded {
  const { ending } = journal;
  if (!job.check || hasPassed(job.check, journal) || (ending && ending.outcome !== "finished")) return {};
  return {
    verdict: { outcome: "gave-up", reason: "the prompts are done, but the check was never run", cause: "check" },
  };
}

function withCause(prompt: string, stuck: string | undefined): string {
  if (!stuck) return prompt;
  return `${prompt}\n\nThe process was ended because it was stuck: ${JSON.stringify(stuck)}. If a call of yours caused that, carry on in another way.`;
}

function endOf(aftermath: Aftermath, hostName: string): HowItEnded {
  if (aftermath.kind === "signalled") return stoppedBy(aftermath.signal);
  if (aftermath.kind === "exited")
    return { verdict: { outcome: "gave-up", reason: exitedOnPurpose(aftermath.code), cause: "exited" } };
  if (aftermath.kind !== "refused") return {};
  const reason = `${hostName} ended (exit ${aftermath.code}) without starting on the prompt`;
  return { verdict: { outcome: "gave-up", reason, cause: "exited" }, refusedWith: aftermath.code };
}

function stoppedBy(signal: string): HowItEnded {
  return { verdict: { outcome: "stopped", reason: reasonForSignal(signal) }, signal };
}
