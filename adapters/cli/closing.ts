import { constants } from "node:os";
import {
  count,
  dollars,
  duration,
  EXIT_CODES,
  type Journal,
  messageOf,
  newJournal,
  oneLine,
  type Outcome,
  type Report,
  reportOf,
} from "../../core/index.ts";
import {
  changesInWords,
  commandOn,
  hasUnsentPrompts,
  nextStep,
  objectionBesideQuestion,
  OUTCOME_WORDS,
  type SessionAddress,
} from "../../core/report.ts";
import type { RunEnd } from "../../core/supervisor.ts";
import type { SavedSession } from "../../ports/session-archive.ts";
import { type CommandPorts, warn } from "./console.ts";
import { printedAddress } from "./named-session.ts";
import { findPinned } from "./pin.ts";
import { readRun, withUnsent } from "./report.ts";
import { saveEnd } from "./run-ends.ts";
import type { Run } from "./saved-runs.ts";

/** Says on stderr how a run ended and how to go on, and writes the file of `--report`. `hasRun`: the session shows it. */
export async function close(
  run: Run,
  ended: RunEnd,
  ports: CommandPorts,
): Promise<{ report: Report; exitCode: number; hasRun: boolean }> {
  const { verdict, unsent } = ended;
  const at = ports.clock.now();
  const session = await findPinned(run, ports);
  const { report, journal } = await finalReport(session, run, ended, ports);
  const hasRun = journal.launch?.runStartedAt === run.startedAt;
  const { turns, cost } = journal.tallies.launch;
  const hasNoPrice = hasRun && turns === 0 && journal.ending?.rule === "no-price";
  const exitCode = hasNoPrice ? 2 : exitCodeOf(report.outcome, ended);
  if (session && hasRun) {
    const end = { runStartedAt: run.startedAt, at, afterId: journal.movedBy?.id, exitCode, verdict };
    await saveEnd(session, { ...end, unsent: unsent.length }, ports).catch((error) =>
      warn(`The outcome was not saved: ${messageOf(error)}`),
    );
  }

  const spent = hasRun ? ` after ${duration(at - run.startedAt)}, ${count(turns, "turn")}, ${dollars(cost)}` : "";
  warn(`${OUTCOME_WORDS[report.outcome]}${spent}: ${report.reason}.`);
  for (const line of detailsOf(report)) warn(line);
  if (session && (hasRun || !verdict)) sayWhatToType(report, await printedAddress(session, ports));

  const path = run.options.report;
  if (path) {
    const json = `${JSON.stringify(report, undefined, 2)}\n`;
    await ports.files.writeText(path, json).catch((error) => warn(`The report was not written: ${messageOf(error)}`));
  }
  return { report, hasRun, exitCode };
}

async function finalReport(
  session: SavedSession | undefined,
  { cwd, startedAt }: Run,
  { verdict, unsent }: RunEnd,
  ports: CommandPorts,
): Promise<{ report: Report; journal: Journal }> {
  const supervisorsEnd = verdict && { ...verdict, at: ports.clock.now(), isLatest: true };
  if (session) {
    const { report, chronicle } = await readRun(session, ports, { supervisorsEnd, unsent });
    return { report, journal: chronicle.journal };
  }
  const journal = newJournal();
  const report = reportOf(journal, { sessionId: "", cwd, isLive: false, now: startedAt, supervisorsEnd });
  return { report: withUnsent(report, unsent), journal };
}

function detailsOf(report: Report): string[] {
  const { question, changes, lookAt, assumed, prompts } = report;
  const objection = objectionBesideQuestion(report);
  return [
    ...(question ? [`The question: ${question}`] : []),
    ...(changes ? [`The work: ${changesInWords(changes)}.`] : []),
    ...lookAt.map(({ path, reason }) => `Look at ${path}: ${reason}.`),
    ...(objection ? [`The review objects: ${objection}`] : []),
    ...assumed.map((asked) => `Got your standing answer: ${oneLine(asked)}`),
    ...prompts.flatMap(({ text, outcome }) => (outcome === "unsent" ? `Not sent: ${oneLine(text)}` : [])),
  ];
}

function exitCodeOf(outcome: Outcome, { signal, refusedWith }: RunEnd): number {
  if (signal) return 128 + constants.signals[signal as NodeJS.Signals];
  return refusedWith || EXIT_CODES[outcome];
}

function sayWhatToType(report: Report, address: SessionAddress): void {
  const { outcome, changes } = report;
  const hasUnsent = hasUnsentPrompts(report);
  const diff = { lead: "To see the changes (undo puts them back):", command: commandOn("diff", address) };
  for (const { lead, command } of [
    ...(changes?.files.length ? [diff] : []),
    nextStep(outcome, address, { hasUnsent }),
  ]) {
    // Not through `warn`, which would fold the spaces of a path and so change the command.
    process.stderr.write(`pi-stamina: ${lead}${command ? ` ${command}` : ""}\n`);
  }
  if (hasUnsent && outcome === "asking") warn("After that, a resume with no message sends the prompts that are left.");
}
