import { type Journal, localTime, oneLine, shellWord, type Spending } from "../../core/index.ts";
import { examineSaved, findSession, inspectionOf, printable } from "../../core/recovery.ts";
import { readChronicle } from "../../core/report.ts";
import { hasPassed, promptsToResume } from "../../core/supervisor.ts";
import type { SavedSession } from "../../ports/session-archive.ts";
import { hasKeptMessage } from "./channel.ts";
import { refuseIfLive } from "./claim.ts";
import { close } from "./closing.ts";
import { conduct } from "./conduct.ts";
import { type CommandPorts, Refusal, UsageError, warn } from "./console.ts";
import { detach, isInBackground } from "./detach.ts";
import { chosenSession } from "./named-session.ts";
import { withModel } from "./pi-arguments.ts";
import { absolute } from "./pin.ts";
import { clearNamedReport, clearReport } from "./report-file.ts";
import { endOf, supervisorsView } from "./run-ends.ts";
import {
  parseWithText,
  resumedOptions,
  RUN_FLAGS,
  type RunOptions,
  runOptionsFrom,
  SESSION_FLAGS,
  whyMisplaced,
} from "./run-options.ts";
import { settingsFor } from "./run-settings.ts";
import { type Run, runOf } from "./saved-runs.ts";
import { promptsLeftOf, withHeld } from "./unsent.ts";

/** `pi-stamina resume`: takes up a run with the options that it had. */
export async function resume(args: string[], ports: CommandPorts): Promise<number> {
  const startedAt = ports.clock.now();
  const isDetached = isInBackground();
  await clearNamedReport(args, ports);
  const { flags, texts: messages } = parseWithText(args, { ...RUN_FLAGS, ...SESSION_FLAGS, model: { type: "string" } });
  if (messages.some((message) => !message.trim())) throw new UsageError("The message is empty");
  const givenDir = flags["session-dir"] && absolute(flags["session-dir"], ports);
  const misplaced = whyMisplaced(messages);
  if (misplaced && !(await isAnswer(messages, { target: flags.session, sessionDir: givenDir }, ports)))
    throw new UsageError(misplaced);
  const given = runOptionsFrom(flags, ports.cwd);
  if (flags.detach && !isDetached) return detach({ readsInput: false }, ports);

  const { session, earlier } = await findRun(flags.session, givenDir, ports);
  const { cwd = session.cwd, sessionDir = givenDir, piOptions: saved = [], withheld } = earlier ?? {};
  const options = resumedOptions(earlier?.options ?? {}, given);
  const piOptions = flags.model ? withModel(saved, flags.model) : saved;
  const run = { cwd, sessionDir, pin: { path: session.path }, startedAt, options, piOptions, withheld, prompts: [] };
  refuseIfLive(run.pin, session, ports);
  if (options.report) await clearReport(options.report, ports);
  if ((await ports.files.info(cwd))?.kind !== "folder") throw new Refusal(`The run's folder, ${cwd}, is gone`);

  const reading = { ...ports, archive: ports.archive(sessionDir) };
  const { report, chronicle } = await readChronicle(session, reading);
  const { journal } = chronicle;
  const { left = [], wasInHand = false } = earlier ? await promptsLeftOf(earlier, session, journal, ports) : {};
  const { needsRecovery, loose, unactedResults } = inspectionOf(await examineSaved(session, reading));
  const isReply = messages.length > 0;
  const standing = {
    outcome: report.outcome,
    left,
    wasInHand,
    // `scan` offers a finished session by name when it has lost background work.
    hasLostWork: needsRecovery && flags.session !== undefined,
    isUnverified: isUnverified(options, journal),
    hasKeptMessage: await hasKeptMessage(session.id, ports),
  };
  const typed = messages.map((text) => ({ text }));
  const { prompts, heldFrom } = isReply ? withHeld(typed, left) : { prompts: promptsToResume(standing) };

  if (prompts.length === 0) {
    if (report.outcome === "asking" && report.question) process.stdout.write(`${printable(report.question)}\n`);
    return (await close(run, { unsent: left }, ports)).exitCode;
  }

  for (const { text, piped = "" } of isReply ? [] : left) warn(`Still to be sent: ${oneLine(text || piped)}`);
  if (withheld?.length)
    warn(`The run had ${withheld.join(", ")}, which is never saved. Pi must find its credentials by itself.`);
  const settings = await settingsFor(options, session.cwd, ports);
  if (report.waitingUntil && !isReply && !flags.model)
    warn(`A wait is still due. The run goes on at ${localTime(Date.parse(report.waitingUntil), startedAt)}.`);
  // An answer continues the prompt that asked. Work that a later prompt orders cannot be required of it.
  const answersEarlierPrompt = isReply && report.outcome === "asking" && prompts.length > messages.length;
  const defersGates = answersEarlierPrompt && given.until === undefined && !given.review;
  if (defersGates && (options.until || options.review))
    warn(`The ${options.until ? "check" : "review"} waits for the last prompt, which a resume with no message sends.`);
  const resumed: Run = {
    ...run,
    prompts,
    heldFrom,
    defersGates,
    isReply,
    isDetached,
    hasLostWork: needsRecovery && loose.length + unactedResults.length > 0,
    endsWait: isReply,
    hasNewModel: flags.model !== undefined,
    spentBefore:
      earlier && (await hasCrashed(earlier, session, journal, ports))
        ? spendingKept(earlier, journal, given)
        : undefined,
  };
  return conduct(resumed, { ...settings, showsProgress: flags.progress }, ports);
}

async function findRun(
  target: string | undefined,
  sessionDir: string | undefined,
  ports: CommandPorts,
): Promise<{ session: SavedSession; earlier?: Run }> {
  const session = await chosenSession({ target, sessionDir }, ports);
  const earlier = await runOf(session, ports);
  if (earlier || target) return { session, earlier };
  const advice = `To take up its newest session, add --session ${shellWord(session.id)}`;
  throw new Error(`No run has been started in ${ports.cwd}. ${advice}`);
}

/** The model may have asked for an id or a flag. One such word answers it, unless it names a session. */
async function isAnswer(
  [word = "", ...more]: readonly string[],
  choice: { target?: string; sessionDir?: string },
  ports: CommandPorts,
): Promise<boolean> {
  const archive = ports.archive(choice.sessionDir);
  if (more.length > 0 || (await findSession(archive, word).catch(() => undefined))) return false;
  const session = await chosenSession(choice, ports).catch(() => undefined);
  return session !== undefined && (await readChronicle(session, { ...ports, archive })).report.outcome === "asking";
}

function isUnverified({ until, review }: RunOptions, journal: Journal): boolean {
  return (until !== undefined && !hasPassed(until, journal)) || (review === true && !journal.work.review?.accepted);
}

/** Whether a run ended by no decision of anyone's: its Pi died too often, or its supervisor did not live to see it end. */
async function hasCrashed(run: Run, session: SavedSession, { ending }: Journal, ports: CommandPorts): Promise<boolean> {
  const end = await endOf(session, ports);
  if (end?.runStartedAt === run.startedAt) return end.verdict?.cause === "crashes";
  if ((await supervisorsView(session, ports)).wasAbandoned) return true;
  // A Pi whose supervisor has been killed records that it was stopped.
  return ["stopped", "waiting", undefined].includes(ending?.outcome);
}

/** A crash is no new grant of money or turns. A budget that the user gives again starts afresh. */
function spendingKept({ startedAt, spentBefore }: Run, { launch, tallies }: Journal, given: RunOptions): Spending {
  const { cost = 0, turns = 0 } = (launch?.runStartedAt === startedAt ? tallies.launch : spentBefore) ?? {};
  return { cost: given.maxCost === undefined ? cost : 0, turns: given.maxTurns === undefined ? turns : 0, restarts: 0 };
}
