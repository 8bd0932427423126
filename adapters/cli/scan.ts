import { parseArgs, styleText } from "node:util";
import { count, localTime, messageOf, oneLine } from "../../core/index.ts";
import { examineSaved, type Findings, inspectionOf, savedSessions, tally } from "../../core/recovery.ts";
import { activityInWords, nextStep, reportCommand } from "../../core/report.ts";
import type { SavedSession, SessionFile } from "../../ports/session-archive.ts";
import { type CommandPorts, printJson, warn, wholeNumber } from "./console.ts";
import { printedAddress } from "./named-session.ts";
import { supervisorsView } from "./run-ends.ts";
import { folderOf, keyOf } from "./saved-runs.ts";

/** Past the limit, a session that no `run` has worked on is looked at only if it is this new and ends with our records. */
const RECENT_MS = 7 * 24 * 3_600_000;
const TAIL_BYTES = 64 * 1024;
const OUR_RECORD = '"customType":"stamina:';

type ListedSession = SavedSession & SessionFile;
/** `unsent` counts the prompts that its last run has left. */
type Scanned = Findings & { unsent: number };

/** `pi-stamina scan`: lists recent sessions, and older runs that need the user, with what to type next. */
export async function scan(args: string[], ports: CommandPorts): Promise<number> {
  const options = {
    limit: { type: "string", default: "20" },
    json: { type: "boolean" },
    "session-dir": { type: "string" },
  } as const;
  const { values } = parseArgs({ args, options });
  const limit = wholeNumber("--limit", values.limit, 1);
  const archive = ports.archive(values["session-dir"]);
  const mayBeRun = await runFilter(ports);
  const rows: ReturnType<typeof rowOf>[] = [];

  for await (const session of savedSessions(archive)) {
    try {
      const isPastLimit = rows.length >= limit;
      if (isPastLimit && !(await mayBeRun(session))) continue;
      const view = await supervisorsView(session, ports);
      const examined = await examineSaved(session, { ...ports, archive }, view);
      const findings = { ...examined, unsent: view.unsentAfter(examined.course) };
      if (isPastLimit && !needsUser(findings)) continue;
      rows.push(rowOf(session, findings));
      if (!values.json) process.stdout.write(`${(await linesOf(session, findings, ports)).join("\n")}\n`);
    } catch (error) {
      warn(messageOf(error));
    }
  }

  const needy = rows.filter(({ needsRecovery }) => needsRecovery).length;
  const asking = rows.filter(({ outcome, subagent }) => outcome === "asking" && !subagent).length;
  const questions = asking > 0 ? ` ${asking} waiting for your answer.` : "";
  if (values.json) printJson(rows);
  else process.stdout.write(`${count(rows.length, "session")}, ${needy} to recover.${questions}\n`);
  return 0;
}

/** Tells, without reading a session whole, whether it may hold a run of ours. A user can have thousands that do not. */
async function runFilter(ports: CommandPorts): Promise<(session: ListedSession) => Promise<boolean>> {
  const keys = new Set((await ports.files.list(folderOf(ports))).flatMap(({ name }) => name.split(/[-.]/)));
  return async ({ id, path, spawnedBy, modifiedAt }) => {
    if (spawnedBy) return false;
    if (keys.has(keyOf({ path })) || keys.has(keyOf({ id }))) return true;
    const isRecent = modifiedAt > ports.clock.now() - RECENT_MS;
    return isRecent && ((await ports.files.readTail(path, TAIL_BYTES)) ?? "").includes(OUR_RECORD);
  };
}

function rowOf({ id, path, cwd, modifiedAt, spawnedBy }: ListedSession, findings: Scanned) {
  const found = inspectionOf(findings);
  return {
    id,
    path,
    cwd,
    modifiedAt: new Date(modifiedAt).toISOString(),
    subagent: spawnedBy !== undefined,
    outcome: found.outcome,
    cause: found.cause,
    now: findings.now,
    unsent: findings.unsent,
    needsRecovery: found.needsRecovery,
    turnCutOff: found.turnCutOff,
    loose: found.loose.length,
    live: found.live.length,
    superseded: found.superseded.length,
    scheduled: found.scheduled.length,
    unactedResults: found.unactedResults.length,
    interruptedCalls: found.interruptedCalls.length,
    malformedLines: found.malformedLines,
  };
}

async function linesOf(session: ListedSession, findings: Scanned, ports: CommandPorts): Promise<string[]> {
  const now = ports.clock.now();
  const columns = [
    styleText(needsUser(findings) ? "yellow" : "green", findings.outcome.padEnd("over-budget".length)),
    localTime(session.modifiedAt, now).padStart(19),
    oneLine(session.id, 100),
    oneLine(session.cwd, 300),
    session.spawnedBy && "(subagent)",
    inspectionOf(findings).needsRecovery && tally(findings),
    findings.unsent > 0 && `${count(findings.unsent, "prompt")} not sent`,
  ];
  // A pipe may lead to a log that others read.
  const task = process.stdout.isTTY ? findings.course.prompts[0]?.text : undefined;
  return [
    columns.filter(Boolean).join("  "),
    ...(task ? [`  Task: ${oneLine(task, 70)}`] : []),
    ...(findings.now ? [`  Now, ${oneLine(activityInWords(findings.now, now))}`] : []),
    ...(await adviceOn(session, findings, ports)),
  ];
}

function needsUser(findings: Scanned): boolean {
  const { outcome, unsent } = findings;
  return outcome === "asking" || outcome === "gave-up" || unsent > 0 || inspectionOf(findings).needsRecovery;
}

/** The commands for a session that needs the user. A subagent's work is taken up through its parent. */
async function adviceOn(session: SavedSession, findings: Scanned, ports: CommandPorts): Promise<string[]> {
  if (session.spawnedBy || !needsUser(findings)) return [];
  const address = await printedAddress(session, ports);
  const { outcome, openIn } = findings;
  // A run that finished and left threads loose or prompts unsent needs no new message: it goes on as a crashed one does.
  const { lead, command } = nextStep(outcome === "finished" ? "crashed" : outcome, address, { openIn });
  return [
    `  ${outcome === "asking" ? "The question:" : "What happened:"} ${reportCommand(address)}`,
    `  ${[lead, command].filter(Boolean).join(" ")}`,
  ];
}
