import * as v from "valibot";
import {
  GIVE_UP_CAUSES,
  type RunCourse,
  type RunStatus,
  supervisorOf,
  type SupervisorsView,
} from "../../core/index.ts";
import { promptsLeft } from "../../core/supervisor.ts";
import type { SavedSession } from "../../ports/session-archive.ts";
import { channelLeftOn } from "./channel.ts";
import type { CommandPorts } from "./console.ts";
import { folderOf, keyOf, newestRun, runOf } from "./saved-runs.ts";

const MAX_BYTES = 1_000_000;
const LOOK_EVERY_MS = 200;

/** What only the supervisor knows of how a run ended. It is kept beside the run, as only Pi writes to the session. */
const SavedEnd = v.object({
  version: v.picklist([1, 2]),
  /** Epoch ms, like `at`. */
  runStartedAt: v.number(),
  at: v.number(),
  /** From version 2: the id of the entry that had last moved the run, and the exit code of the command. */
  afterId: v.optional(v.string()),
  exitCode: v.optional(v.number()),
  verdict: v.optional(
    v.object({
      outcome: v.picklist(["finished", "gave-up", "asking", "over-budget", "stopped"]),
      reason: v.string(),
      cause: v.fallback(v.optional(v.picklist(GIVE_UP_CAUSES)), undefined),
    }),
  ),
  /** How many of the run's prompts were never sent. */
  unsent: v.number(),
});
type SavedEnd = v.InferOutput<typeof SavedEnd>;

export async function saveEnd(
  session: SavedSession,
  end: Omit<SavedEnd, "version" | "verdict"> & { verdict?: RunStatus },
  ports: CommandPorts,
): Promise<void> {
  // By these, `pruneRuns` tells when the session is gone.
  const whereabouts = { cwd: session.cwd, pin: { path: session.path } };
  await ports.files.writeText(fileOf(session, ports), JSON.stringify({ version: 2, ...whereabouts, ...end }));
}

/** The end of the session's last run. Undefined where none can be read: the session then speaks for itself. */
export async function endOf(session: SavedSession, ports: CommandPorts): Promise<SavedEnd | undefined> {
  const text = await ports.files.readText(fileOf(session, ports), MAX_BYTES).catch(() => undefined);
  const read = v.safeParse(v.pipe(v.string(), v.parseJson(), SavedEnd), text);
  return read.success ? read.output : undefined;
}

export interface SupervisedRun extends SupervisorsView {
  isSupervised: boolean;
  /** How many prompts it left unsent, if no other run has begun since. */
  unsentAfter: (course: RunCourse) => number;
  /** The code with which the supervisor ended, if the run has not moved since. */
  exitCodeAfter: (course: RunCourse) => number | undefined;
}

export async function supervisorsView(session: SavedSession, ports: CommandPorts): Promise<SupervisedRun> {
  // Asked first, as a supervisor saves its end before it lets go of the session.
  const isSupervised = supervisorOf(session.id, ports) !== undefined;
  const { verdict, at = 0, afterId, exitCode, runStartedAt, unsent = 0 } = (await endOf(session, ports)) ?? {};
  const abandoned = isSupervised ? 0 : await promptsAbandoned(session, runStartedAt, ports);
  return {
    isSupervised,
    wasAbandoned: abandoned > 0,
    unsentAfter: (course) => abandoned || (!isSupervised && course.runStartedAt === runStartedAt ? unsent : 0),
    supervisorsEnd: verdict && { ...verdict, at, afterId },
    exitCodeAfter: ({ movedBy }) => (afterId === movedBy?.id ? exitCode : undefined),
  };
}

/** How many prompts a killed supervisor has left unsent. It saved no end, and did not mark its channel as over. */
async function promptsAbandoned(
  session: SavedSession,
  lastEnded: number | undefined,
  ports: CommandPorts,
): Promise<number> {
  const left = await channelLeftOn(session.id, ports);
  const run = left && !left.status.isOver ? await runOf(session, ports) : undefined;
  if (!run || run.startedAt === lastEnded || run.prompts.length < 2) return 0;
  const { readChronicle } = await import("../../core/report.ts");
  const { chronicle } = await readChronicle(session, { ...ports, archive: ports.archive() });
  return promptsLeft(run, chronicle.journal, run.unsent).left.length;
}

/** The session to which an extension has moved this session's run, if one has. */
export async function successorOf(session: SavedSession, ports: CommandPorts): Promise<SavedSession | undefined> {
  const run = await runOf(session, ports);
  if (!run || (await endOf(session, ports))?.runStartedAt === run.startedAt) return undefined;
  for (;;) {
    // A supervisor holds the path that it started on until it ends, and the id only while Pi is in that session.
    const isMoving = supervisorOf(keyOf(run.pin), ports) !== undefined && supervisorOf(session.id, ports) === undefined;
    const newest = await newestRun({ ...ports, cwd: run.cwd });
    if (newest?.run.startedAt === run.startedAt && newest.session.path !== session.path) return newest.session;
    if (!isMoving) return undefined;
    // Pi saves the new session only with its first message.
    await ports.clock.sleepUntil(ports.clock.now() + LOOK_EVERY_MS);
  }
}

function fileOf({ path }: SavedSession, ports: CommandPorts): string {
  return `${folderOf(ports)}/${keyOf({ path })}.end`;
}
