import { messageOf, partsOfBudget, type Settings, shellWord } from "../../core/index.ts";
import { briefingOf, type TrackedTask, type WorkOrders } from "../../core/work.ts";
import type { SavedSession } from "../../ports/session-archive.ts";
import type { WorkTree } from "../../ports/work-tree.ts";
import { type CommandPorts, Refusal, warn } from "./console.ts";
import { repositoryAround } from "./named-session.ts";
import type { RunOptions } from "./run-options.ts";
import type { Run } from "./saved-runs.ts";
import { checkOutputFile, findRecord, journalOf, pruneRecords, taskFolder } from "./work-records.ts";

/** A command's first word, after any variables, if the shell takes it as it stands. */
const PROGRAM = /^\s*((?:\w+=\S*\s+)*)([\w./+-]+)(?:\s|;|$)/;

const trackingCode = () => import("../../core/work.ts");

/** A run's work, from the supervisor's side. */
export interface WorkInHand {
  /** Without `review`, which says how to start Pi. */
  orders: WorkOrders;
  /** Records what the run has changed, and clears old records away. Never rejects. */
  end(): Promise<void>;
}

/** Throws a `Refusal` where the options need a git repository and `cwd` is in none. */
export async function refuseUntrackable(options: RunOptions, cwd: string, ports: CommandPorts): Promise<void> {
  if (!optionThatNeedsTree(options)) return;
  const tree = await ports.openWorkTree({ cwd, store: taskFolder(cwd, 0, ports) });
  if (typeof tree === "string") throw noRepository(options, tree);
}

/** Records the tree before a run, and warns of what would spoil the night. Throws a `Refusal` as `refuseUntrackable` does. */
export async function beginWork(
  run: Run,
  { budget }: Settings,
  session: SavedSession | undefined,
  ports: CommandPorts,
): Promise<WorkInHand> {
  const { options, startedAt } = run;
  const { until: check, protect = [] } = options;
  const cwd = session?.cwd ?? run.cwd;
  const [tracked] = await Promise.all([
    track(run, session, ports).catch((error: unknown) => {
      if (error instanceof Refusal) throw error;
      const needed = optionThatNeedsTree(options);
      if (needed) throw new Refusal(`${needed} needs a record of the work tree, which failed: ${messageOf(error)}`);
      warn(`The changes are not tracked, so there will be no diff or undo: ${messageOf(error)}.`);
    }),
    check && warnIfNotFound(check, cwd, ports),
  ]);

  return {
    orders: {
      folder: tracked?.folder,
      checkOutputFile: checkOutputFile(cwd, startedAt, ports),
      protect,
      briefing: briefingOf({ check, protect, budget: partsOfBudget(budget).map(({ size }) => size) }),
    },
    async end() {
      await tracked?.end().catch((error: unknown) => warn(`The changes were not recorded: ${messageOf(error)}.`));
      await pruneRecords(ports).catch((error: unknown) =>
        warn(`Old records were not cleared away: ${messageOf(error)}.`),
      );
    },
  };
}

/** Undefined outside a repository. */
async function track(run: Run, session: SavedSession | undefined, ports: CommandPorts) {
  const { options, startedAt, sessionDir, pin } = run;
  const cwd = session?.cwd ?? run.cwd;
  const leftOut = [
    ports.places.agentDir,
    sessionDir,
    session?.path,
    "path" in pin ? pin.path : undefined,
    options.report,
  ];
  const open = (store: string) =>
    ports.openWorkTree({ cwd, store, leftOut: leftOut.filter((path) => path !== undefined) });

  const fresh = taskFolder(cwd, startedAt, ports);
  const tree = await open(fresh);
  if (typeof tree === "string") {
    if (optionThatNeedsTree(options)) throw noRepository(options, tree);
    // A user whose repository git refuses, as for its owner, would otherwise count on an undo that is not there.
    if (await repositoryAround(cwd, ports)) throw new Error(tree);
    return undefined;
  }
  const earlier = session && (await takeUp(run, session, open, ports));
  const tracked: TrackedTask = earlier?.tracked ?? { tree, folder: fresh, files: ports.files };
  const { recordRunStart, recordRunEnd } = await trackingCode();
  const start = { startedAt, check: options.until, protect: options.protect ?? [] };
  const { record, unmatched } = await recordRunStart(start, earlier?.carried, tracked);
  for (const glob of unmatched) warn(`--protect ${shellWord(glob)} matches no file.`);
  return { folder: tracked.folder, end: () => recordRunEnd(record, ports.clock.now(), tracked) };
}

/** The record of the session's last task, if this run goes on with that task. */
async function takeUp(
  { prompts, sessionDir }: Run,
  session: SavedSession,
  open: (store: string) => Promise<WorkTree | string>,
  ports: CommandPorts,
) {
  const journal = await journalOf(session, sessionDir, ports);
  if (journal.ending?.outcome === "finished" && !prompts[0]?.isAutomatic) return undefined;
  try {
    const found = await findRecord(session.cwd, journal, ports);
    const tree = found && (await open(found.folder));
    if (!found || typeof tree !== "object" || tree.root !== found.record.root) return undefined;
    const carried = await (await trackingCode()).carryOver(found.record, tree);
    return { carried, tracked: { tree, folder: found.folder, files: ports.files } };
  } catch (error) {
    warn(`The changes count from now, as the earlier ones cannot be read: ${messageOf(error)}.`);
    return undefined;
  }
}

function optionThatNeedsTree({ protect, review }: RunOptions): string | undefined {
  if (review) return "--review";
  return protect?.length ? "--protect" : undefined;
}

function noRepository(options: RunOptions, reason: string): Refusal {
  return new Refusal(`${optionThatNeedsTree(options)} works only in a git repository (${reason})`);
}

/** Only a warning: the work may be to write that program, or Pi's shell may set another PATH. */
async function warnIfNotFound(check: string, cwd: string, { processes }: CommandPorts): Promise<void> {
  const [, variables = "", program] = PROGRAM.exec(check) ?? [];
  if (!program || /\bPATH=/.test(variables)) return;
  const args = ["-c", 'command -v -- "$1"', "bash", program];
  const { exit } = await processes.run({ program: "bash", args, cwd, timeoutMs: 5000 });
  if (exit.kind === "exited" && exit.code !== 0)
    warn(`The check's program, ${program}, was not found. The run cannot finish until it is there.`);
}
