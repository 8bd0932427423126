import { inspectionOf } from "../../core/recovery/analysis/findings.ts";
import { printable } from "../../core/recovery/report/markdown.ts";
import { findSession, newestSession } from "../../core/recovery/saved/find.ts";
import { examineSaved } from "../../core/recovery/saved/inspect.ts";
import { readChronicle } from "../../core/report/saved.ts";
import { hasPassed, promptsLeft } from "../../core/supervisor/job.ts";
import { promptsToResume } from "../../core/supervisor/resumption.ts";
import { oneLine, shellWord } from "../../core/text/quoting.ts";
import { localTime } from "../../core/text/wording.ts";
import type { SavedSession } from "../../ports/session-archive.ts";
import { refuseIfLive } from "./claim.ts";
import { close } from "./closing.ts";
import { conduct, settingsFor } from "./conduct.ts";
import { type CommandPorts, Refusal, UsageError, warn } from "./console.ts";
import { absolute } from "./pin.ts";
import { endOf } from "./run-ends.ts";
import { parseWithText, resumedOptions, RUN_FLAGS, runOptionsFrom } from "./run-options.ts";
import { newestRun, type Run, runOf } from "./saved-runs.ts";

/** `pi-stamina resume`: takes up a run with the options that it had, and a fresh allowance. */
export async function resume(args: string[], ports: CommandPorts): Promise<number> {
  const startedAt = ports.clock.now();
  const { flags: values, texts: messages } = parseWithText(args, {
    ...RUN_FLAGS,
    session: { type: "string" },
    "session-dir": { type: "string" },
    model: { type: "string" },
  });
  if (messages.some((message) => !message.trim())) throw new UsageError("The message is empty");
  if (values.session === "") throw new UsageError("--session needs a path or an id");
  const given = runOptionsFrom(values, ports.cwd);
  const givenDir = values["session-dir"] && absolute(values["session-dir"], ports);

  const { session, run: earlier } = await findRun(values.session, givenDir, ports);
  const { cwd = session.cwd, sessionDir = givenDir, piOptions = [], withheld } = earlier ?? {};
  const options = resumedOptions(earlier?.options ?? {}, given);
  const run = { cwd, sessionDir, pin: { path: session.path }, startedAt, options, piOptions, withheld, prompts: [] };
  refuseIfLive(run.pin, session, ports);
  if ((await ports.files.info(cwd))?.kind !== "folder") throw new Refusal(`The run's folder, ${cwd}, is gone`);

  const saved = { ...ports, archive: ports.archive(sessionDir) };
  const { report, chronicle } = await readChronicle(session, saved);
  const { journal } = chronicle;
  const end = await endOf(session, ports);
  const unsent = end?.runStartedAt === earlier?.startedAt ? end?.unsent : undefined;
  const { left, wasInHand } = earlier ? promptsLeft(earlier, journal, unsent) : { left: [], wasInHand: false };
  const { needsRecovery, loose, unactedResults } = inspectionOf(await examineSaved(session, saved));
  const hasLostWork = needsRecovery && loose.length + unactedResults.length > 0;
  const prompts =
    messages.length > 0
      ? messages.map((text) => ({ text }))
      : promptsToResume({
          outcome: report.outcome,
          left,
          wasInHand,
          // `scan` offers a finished session by name when it has lost background work.
          hasLostWork: needsRecovery && values.session !== undefined,
          isUnverified: options.until !== undefined && !hasPassed(options.until, journal),
        });

  if (prompts.length === 0) {
    if (report.question) process.stdout.write(`${printable(report.question)}\n`);
    return (await close(run, { unsent: left }, ports)).exitCode;
  }

  // A message may change what the user wants, so what was to follow is then not sent unasked.
  for (const { text: lost } of messages.length > 0 ? left : [])
    if (!messages.includes(lost)) warn(`Left out, as you have given a message: ${oneLine(lost)}`);
  if (withheld?.length)
    warn(`The run had ${withheld.join(", ")}, which is never saved. Pi must find its credentials by itself.`);
  const waitUntil = report.waitingUntil && localTime(Date.parse(report.waitingUntil), startedAt);
  const settings = await settingsFor(options, session.cwd, ports);
  if (waitUntil) warn(`A wait is still due. The run goes on at ${waitUntil}.`);
  return conduct({ ...run, prompts, hasLostWork }, settings, ports);
}

async function findRun(
  target: string | undefined,
  sessionDir: string | undefined,
  ports: CommandPorts,
): Promise<{ session: SavedSession; run?: Run }> {
  const archive = ports.archive(sessionDir);
  if (target) {
    const session = await findSession(archive, target);
    return { session, run: await runOf(session, ports) };
  }
  const found = await newestRun(ports, sessionDir);
  if (found) return found;
  const newest = await newestSession(archive, ports.cwd);
  const advice = newest
    ? `To take up its newest session, add --session ${shellWord(newest.id)}`
    : "See pi-stamina scan";
  throw new Error(`No run has been started in ${ports.cwd}. ${advice}`);
}
