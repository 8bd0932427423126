import { EXIT_CODES, isUnderWay, messageOf, occupantOf, oneLine, type Report } from "../../core/index.ts";
import {
  activityInWords,
  followProgress,
  OUTCOME_WORDS,
  type Progress,
  reportCommand,
  reportFrom,
  RUN_START,
} from "../../core/report.ts";
import type { SavedSession, StartingRecord } from "../../ports/session-archive.ts";
import { type CommandPorts, print, warn } from "./console.ts";
import { namedSession, printedAddress } from "./named-session.ts";
import { successorOf, supervisorsView } from "./run-ends.ts";
import { checkOutputOf } from "./work-report.ts";

const LOOK_EVERY_MS = 200;

interface WatchedEnd {
  report: Report;
  progress: Progress;
  /** Epoch ms. */
  at: number;
  exitCode: number;
}

/** `pi-stamina watch`: follows a run from another terminal, and ends with it and with its exit code. */
export async function watch(args: string[], ports: CommandPorts): Promise<number> {
  let { session } = await namedSession("watch", args, ports, []);
  print(`Watching ${oneLine(session.id, 100)} in ${oneLine(session.cwd, 300)}. Ctrl-C leaves the run alone.`);
  let end = await watchSession(session, ports);
  for (let next; process.stdout.writable && (next = await successorOf(session, ports)); session = next) {
    print(`The run has moved to session ${oneLine(next.id, 100)}.`);
    end = await watchSession(next, ports);
  }

  const { report, progress, at, exitCode } = end;
  const { outcome, reason, question } = report;
  print(progress.lineOf(`${OUTCOME_WORDS[outcome]}: ${reason}.`, at));
  if (question) print(`The question: ${oneLine(question, 4000)}`);
  print(`The report: ${reportCommand(await printedAddress(session, ports))}`);
  return exitCode;
}

/** Prints the session's lines until no run is under way in it. */
async function watchSession(session: SavedSession, ports: CommandPorts): Promise<WatchedEnd> {
  const progress = followProgress(ports);
  const { chronicle } = progress;
  const findOccupant = () => occupantOf(session, { ...ports, archive: ports.archive() });
  // Whether a Pi with no supervisor is at work is told by counting the session's entries from the first.
  const isPlain = !(await supervisorsView(session, ports)).isSupervised && (await findOccupant()).openIn !== undefined;
  const start = isPlain ? undefined : RUN_START;
  const readNew = await follow(session, { progress, start, output: process.stdout }, ports);

  for (let isFirst = true; ; isFirst = false) {
    const { isSupervised, supervisorsEnd, wasAbandoned, exitCodeAfter } = await supervisorsView(session, ports);
    const { openIn, boundaryIn } = await findOccupant();
    await readNew();
    const isAtWork = isPlain ? chronicle.movedIndex >= boundaryIn(chronicle.journal) : openIn !== undefined;
    const now = ports.clock.now();
    const viewpoint = {
      sessionId: session.id,
      cwd: session.cwd,
      isLive: isSupervised || isAtWork,
      now,
      supervisorsEnd,
      wasAbandoned,
    };
    const report = await reportFrom(chronicle, viewpoint);
    if (isFirst && report.now) print(progress.lineOf(`now, ${activityInWords(report.now, now)}`, now));

    // A supervisor may have a further prompt to send after one that has finished.
    const isOver = !isSupervised && !isUnderWay(report.outcome);
    // A reader such as `head` may have left.
    if (isOver || !process.stdout.writable) {
      const { journal } = chronicle;
      // A crash has no time on record. One that we did not see is put at the last sign of life.
      const crashedAt = isFirst ? (journal.movedBy?.at ?? now) : now;
      const at = report.endedAt ? Date.parse(report.endedAt) : crashedAt;
      return { report, progress, at, exitCode: exitCodeAfter(journal) ?? EXIT_CODES[report.outcome] };
    }
    await ports.clock.sleepUntil(now + LOOK_EVERY_MS);
  }
}

/**
 * `run --progress`: prints the lines of `watch` to stderr, for what is written from now on. `find` gives the session
 * once it has been saved. Call the function returned when the run is over: it prints what is left. Neither rejects.
 */
export async function showProgress(
  find: () => Promise<SavedSession | undefined>,
  ports: CommandPorts,
): Promise<() => Promise<void>> {
  const over = new AbortController();
  let followed: { path: string; readNew: () => Promise<void> } | undefined;
  let hasFailed = false;

  async function look(isFirst = false): Promise<void> {
    if (hasFailed) return;
    try {
      await followed?.readNew();
      // An extension may move the run to a new session.
      const session = await find();
      if (!session || session.path === followed?.path) return;
      const progress = followProgress(ports);
      if (!isFirst) progress.takeLines();
      const readNew = await follow(session, { progress, start: RUN_START, output: process.stderr }, ports);
      followed = { path: session.path, readNew };
      await readNew();
    } catch (error) {
      hasFailed = true;
      warn(`Progress is no longer shown: ${messageOf(error)}`);
    }
  }

  await look(true);
  const following = (async () => {
    while (!over.signal.aborted) {
      await ports.clock.sleepUntil(ports.clock.now() + LOOK_EVERY_MS, over.signal);
      await look();
    }
  })();
  return async () => {
    over.abort();
    await following;
    await look();
  };
}

/** Returns a function that reads what is new in the session, and prints its lines. */
async function follow(
  session: SavedSession,
  { progress, start, output }: { progress: Progress; start?: StartingRecord; output: NodeJS.WriteStream },
  ports: CommandPorts,
): Promise<() => Promise<void>> {
  const readNew = await ports.archive().follow?.(session.path, progress, start);
  if (!readNew) throw new Error(`${session.path} cannot be followed`);
  return async () => {
    await readNew();
    for (const { text, isFailedCheck, isRestart } of progress.takeLines()) {
      // On its own stderr, the supervisor has said so already.
      if (isRestart && output === process.stderr) continue;
      output.write(`${text}\n`);
      if (!isFailedCheck) continue;
      const { lastLines } = await import("../../core/screen.ts");
      const printed = await checkOutputOf(session, progress.chronicle.journal, ports);
      for (const line of lastLines(printed)) output.write(`  | ${line}\n`);
    }
  };
}
