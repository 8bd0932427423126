import * as v from "valibot";
import type { Report } from "../../core/journal/report.ts";
import type { Findings } from "../../core/recovery/analysis/findings.ts";
import type { RunEnd } from "../../core/supervisor/supervise.ts";
import type { SavedSession } from "../../ports/session-archive.ts";
import type { CommandPorts } from "./console.ts";
import { folderOf, keyOf } from "./saved-runs.ts";

const MAX_BYTES = 1_000_000;

/** What only the supervisor knows of how a run ended. It is kept beside the run, as only Pi writes to the session. */
const SavedEnd = v.object({
  version: v.literal(1),
  /** Epoch ms, like `at`. */
  runStartedAt: v.number(),
  at: v.number(),
  verdict: v.optional(v.object({ outcome: v.picklist(["gave-up", "over-budget", "stopped"]), reason: v.string() })),
  /** How many of the run's prompts were never sent. */
  unsent: v.number(),
});
type SavedEnd = v.InferOutput<typeof SavedEnd>;

export async function saveEnd(
  session: SavedSession,
  runStartedAt: number,
  { verdict, unsent }: RunEnd,
  ports: CommandPorts,
): Promise<void> {
  // By these, `pruneRuns` tells when the session is gone.
  const whereabouts = { cwd: session.cwd, pin: { path: session.path } };
  const end = { version: 1, ...whereabouts, runStartedAt, at: ports.clock.now(), verdict, unsent: unsent.length };
  await ports.files.writeText(fileOf(session, ports), JSON.stringify(end));
}

/** The end of the session's last run. Undefined where none can be read: the session then speaks for itself. */
export async function endOf(session: SavedSession, ports: CommandPorts): Promise<SavedEnd | undefined> {
  const text = await ports.files.readText(fileOf(session, ports), MAX_BYTES).catch(() => undefined);
  const read = v.safeParse(v.pipe(v.string(), v.parseJson(), SavedEnd), text);
  return read.success ? read.output : undefined;
}

/** `lastAt` is the time of the session's last entry, in epoch ms. */
export function reportWithVerdict(report: Report, lastAt: number, end: SavedEnd | undefined): Report {
  if (!overrules(end, report, lastAt)) return report;
  return { ...report, question: undefined, ...end.verdict, endedAt: new Date(end.at).toISOString() };
}

export function findingsWithVerdict(findings: Findings, end: SavedEnd | undefined): Findings {
  if (!overrules(end, findings, findings.span.to)) return findings;
  return { ...findings, question: undefined, ...end.verdict, isRecorded: true, turnCutOff: true };
}

/** A verdict stands until something more happens in the session. */
function overrules(end: SavedEnd | undefined, { outcome }: Pick<Report, "outcome">, lastAt: number): end is SavedEnd {
  return end?.verdict !== undefined && end.verdict.outcome !== outcome && lastAt <= end.at;
}

function fileOf({ path }: SavedSession, ports: CommandPorts): string {
  return `${folderOf(ports)}/${keyOf({ path })}.end`;
}
