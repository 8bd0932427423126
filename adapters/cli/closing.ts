import { constants } from "node:os";
import { type Journal, newJournal } from "../../core/journal/journal.ts";
import type { Outcome } from "../../core/journal/records.ts";
import { type Report, reportOf } from "../../core/journal/report.ts";
import { addressOf, nextStep } from "../../core/report/next.ts";
import { readChronicle } from "../../core/report/saved.ts";
import type { Prompt } from "../../core/supervisor/job.ts";
import type { RunEnd } from "../../core/supervisor/supervise.ts";
import { oneLine, shellWord } from "../../core/text/quoting.ts";
import { count, dollars, duration } from "../../core/text/wording.ts";
import { messageOf } from "../../core/support/unknown.ts";
import type { SavedSession } from "../../ports/session-archive.ts";
import { type CommandPorts, warn } from "./console.ts";
import { findPinned } from "./pin.ts";
import { endOf, reportWithVerdict, saveEnd } from "./run-ends.ts";
import type { Run } from "./saved-runs.ts";

const ENDINGS: Record<Outcome, { words: string; exitCode: number }> = {
  finished: { words: "Finished", exitCode: 0 },
  "gave-up": { words: "Gave up", exitCode: 1 },
  asking: { words: "Needs an answer", exitCode: 3 },
  "over-budget": { words: "Over budget", exitCode: 4 },
  // As for Ctrl-C, where no signal is known.
  stopped: { words: "Stopped", exitCode: 130 },
  crashed: { words: "Crashed", exitCode: 1 },
  running: { words: "Still running", exitCode: 1 },
  waiting: { words: "Still waiting", exitCode: 1 },
};

/** Says on stderr how a run ended and how to go on, and writes the file of `--report`. `hasRun`: the session shows it. */
export async function close(
  run: Run,
  ended: RunEnd,
  ports: CommandPorts,
): Promise<{ report: Report; exitCode: number; hasRun: boolean }> {
  const session = await findPinned(run, ports);
  const { report: recorded, journal } = await lookBack(session, run, ports);
  const endedAt = new Date(ports.clock.now()).toISOString();
  const report = ended.verdict ? { ...recorded, question: undefined, ...ended.verdict, endedAt } : recorded;
  const hasRun = journal.launch?.runStartedAt === run.startedAt;
  if (session && hasRun)
    await saveEnd(session, run.startedAt, ended, ports).catch((error) =>
      warn(`The outcome was not saved: ${messageOf(error)}`),
    );

  const { turns, cost } = journal.tallies.launch;
  const spent = hasRun
    ? ` after ${duration(ports.clock.now() - run.startedAt)}, ${count(turns, "turn")}, ${dollars(cost)}`
    : "";
  warn(`${ENDINGS[report.outcome].words}${spent}: ${report.reason}.`);
  if (report.question) warn(`The question: ${report.question}`);
  for (const { text, piped } of ended.unsent) warn(`Not sent: ${oneLine(text || (piped ?? ""))}`);
  if (session && (hasRun || !ended.verdict)) await sayHowToGoOn(report.outcome, session, ended.unsent, ports);

  const path = run.options.report;
  if (path) {
    const json = `${JSON.stringify(report, undefined, 2)}\n`;
    await ports.files.writeText(path, json).catch((error) => warn(`The report was not written: ${messageOf(error)}`));
  }
  const hasNoPrice = hasRun && turns === 0 && journal.ending?.rule === "no-price";
  return { report, hasRun, exitCode: hasNoPrice ? 2 : exitCodeOf(report.outcome, ended) };
}

async function lookBack(
  session: SavedSession | undefined,
  { sessionDir, startedAt }: Run,
  ports: CommandPorts,
): Promise<{ report: Report; journal: Journal }> {
  if (session) {
    const { report, chronicle } = await readChronicle(session, { ...ports, archive: ports.archive(sessionDir) });
    return {
      report: reportWithVerdict(report, chronicle.lastAt, await endOf(session, ports)),
      journal: chronicle.journal,
    };
  }
  const journal = newJournal();
  const blank = reportOf(journal, { sessionId: "", isLive: false, now: startedAt });
  return { report: { ...blank, outcome: "finished", reason: "nothing was asked of the model" }, journal };
}

function exitCodeOf(outcome: Outcome, { signal, refusedWith }: RunEnd): number {
  if (signal) return 128 + constants.signals[signal as NodeJS.Signals];
  return refusedWith || ENDINGS[outcome].exitCode;
}

async function sayHowToGoOn(
  outcome: Outcome,
  session: SavedSession,
  unsent: readonly Prompt[],
  ports: CommandPorts,
): Promise<void> {
  const { lead, command } = nextStep(outcome, await addressOf(session, ports.archive()));
  const agentDir = ports.isOtherAgentDir ? ` --agent-dir ${shellWord(ports.places.agentDir)}` : "";
  // Not through `warn`, which would fold the spaces of a path and so change the command.
  process.stderr.write(`pi-stamina: ${lead}${command ? ` ${command}${agentDir}` : ""}\n`);
  if (unsent.length === 0) return;
  const needsMessage = outcome === "asking" || outcome === "finished";
  warn(
    needsMessage
      ? "Add what was not sent as further arguments, if you still want it."
      : "That also sends what was not sent, once the task has finished.",
  );
}
