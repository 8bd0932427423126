import { parseArgs, styleText } from "node:util";
import { savedSessions } from "../../core/recovery/saved/find.ts";
import { type Findings, inspectionOf } from "../../core/recovery/analysis/findings.ts";
import { examineSaved } from "../../core/recovery/saved/inspect.ts";
import { tally } from "../../core/recovery/messages/notices.ts";
import { addressOf, nextStep, reportCommand } from "../../core/report/next.ts";
import { oneLine } from "../../core/text/quoting.ts";
import { count, localTime } from "../../core/text/wording.ts";
import { messageOf } from "../../core/support/unknown.ts";
import type { SavedSession, SessionFile } from "../../ports/session-archive.ts";
import { type CommandPorts, printJson, warn, wholeNumber } from "./console.ts";
import { endOf, findingsWithVerdict } from "./run-ends.ts";

/** `pi-stamina scan`: lists recent sessions with their outcomes and what to type next, and none of their text. */
export async function scan(args: string[], ports: CommandPorts): Promise<number> {
  const options = {
    limit: { type: "string", default: "20" },
    json: { type: "boolean" },
    "session-dir": { type: "string" },
  } as const;
  const { values } = parseArgs({ args, options });
  const limit = wholeNumber("--limit", values.limit, 1);
  const archive = ports.archive(values["session-dir"]);
  const rows: ReturnType<typeof rowOf>[] = [];

  for await (const session of savedSessions(archive)) {
    try {
      const findings = findingsWithVerdict(
        await examineSaved(session, { ...ports, archive }),
        await endOf(session, ports),
      );
      rows.push(rowOf(session, findings));
      if (!values.json) {
        const lines = [lineOf(session, findings, ports.clock.now()), ...(await adviceOn(session, findings, ports))];
        process.stdout.write(`${lines.join("\n")}\n`);
      }
    } catch (error) {
      warn(messageOf(error));
    }
    if (rows.length === limit) break;
  }

  const needy = rows.filter(({ needsRecovery }) => needsRecovery).length;
  const asking = rows.filter(({ outcome, subagent }) => outcome === "asking" && !subagent).length;
  const questions = asking > 0 ? ` ${asking} waiting for your answer.` : "";
  if (values.json) printJson(rows);
  else process.stdout.write(`${count(rows.length, "session")}, ${needy} to recover.${questions}\n`);
  return 0;
}

function rowOf({ id, path, cwd, modifiedAt, spawnedBy }: SavedSession & SessionFile, findings: Findings) {
  const found = inspectionOf(findings);
  return {
    id,
    path,
    cwd,
    modifiedAt: new Date(modifiedAt).toISOString(),
    subagent: spawnedBy !== undefined,
    outcome: found.outcome,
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

function lineOf(session: SavedSession & SessionFile, findings: Findings, now: number): string {
  const { needsRecovery } = inspectionOf(findings);
  const columns = [
    styleText(needsUser(findings) ? "yellow" : "green", findings.outcome.padEnd("over-budget".length)),
    localTime(session.modifiedAt, now).padStart(19),
    oneLine(session.id, 100),
    oneLine(session.cwd, 300),
    session.spawnedBy && "(subagent)",
    needsRecovery && tally(findings),
  ];
  return columns.filter(Boolean).join("  ");
}

function needsUser(findings: Findings): boolean {
  return findings.outcome === "asking" || inspectionOf(findings).needsRecovery;
}

/** The commands for a session that needs the user. A subagent's work is taken up through its parent. */
async function adviceOn(session: SavedSession, findings: Findings, ports: CommandPorts): Promise<string[]> {
  if (session.spawnedBy || !needsUser(findings)) return [];
  const address = await addressOf(session, ports.archive());
  const { outcome, openIn } = findings;
  // A run that finished and left threads loose needs no new message: it goes on as a crashed one does.
  const { lead, command } = nextStep(outcome === "finished" ? "crashed" : outcome, address, openIn);
  return [
    `  ${outcome === "asking" ? "The question:" : "What happened:"} ${reportCommand(address)}`,
    `  ${[lead, command].filter(Boolean).join(" ")}`,
  ];
}
