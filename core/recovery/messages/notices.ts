import type { Thread } from "../../../ports/companion.ts";
import type { HostProfile } from "../../../ports/host-profile.ts";
import { AUTOMATIC_DISCLAIMER } from "../../session/authorship.ts";
import { oneLine, shellWord, tagged } from "../../text/quoting.ts";
import { count, localTime } from "../../text/wording.ts";
import { type Findings, inspectionOf, threadsIn } from "../analysis/findings.ts";
import type { LimitedThreads } from "../api.ts";

const AGENTS_LISTED = 20;

/** "agent 1a2b3c4d (audit the parser)". */
export function nameOf({ kind, id, label }: Thread): string {
  return `${kind}${id ? ` ${oneLine(id, 60)}` : ""} (${oneLine(label, 120)})`;
}

/** What there is to recover, in counts. Empty when there is nothing. */
export function tally(findings: Findings): string {
  const { turnCutOff, loose, unactedResults, interruptedCalls } = inspectionOf(findings);
  const parts = [
    turnCutOff && cutOffPhrase(findings),
    loose.length > 0 && count(loose.length, "loose thread"),
    unactedResults.length > 0 && `${count(unactedResults.length, "result")} not acted on`,
    interruptedCalls.length > 0 && count(interruptedCalls.length, "interrupted call"),
  ];
  return parts.filter(Boolean).join(", ");
}

function cutOffPhrase({ outcome, isRecorded }: Findings): string {
  if (!isRecorded || outcome === "stopped") return "a turn that was cut off";
  return outcome === "over-budget" ? "a run that used up its budget" : "a run that gave up";
}

/** Why the findings may list less than the user expects, a sentence each. */
export function caveatsOf({ malformedLines, openIn }: Findings): string[] {
  return [
    malformedLines > 0 && `Skipped ${count(malformedLines, "malformed line")}, so something may be missing.`,
    openIn !== undefined && `The session is open in process ${openIn}, and what that started counts as live.`,
  ].filter((caveat) => caveat !== false);
}

export function startNotice(findings: Findings, { commands }: HostProfile): string | undefined {
  if (!inspectionOf(findings).needsRecovery) return undefined;
  const preview = commands.previewRecovery ? `, or ${commands.previewRecovery} to see the report` : "";
  const advice = commands.recover ? ` Run ${commands.recover} to pick up the work${preview}.` : "";
  return `This session has ${tally(findings)}.${advice}`;
}

export function subagentNotice(parentPath: string, { commands }: HostProfile): string {
  const { recover, openSession } = commands;
  const advice =
    recover && openSession ? `To recover the parent, run ${recover} after: ${openSession}` : "The parent is";
  return `This is a subagent's session, not its parent's. ${advice} ${shellWord(parentPath)}`;
}

/** A reload ends the agents that run inside the host, and the model would wait for them for ever. */
export function reloadNotice(
  findings: Findings,
  { commands }: HostProfile,
): { forUser: string; forModel: string } | undefined {
  const open = threadsIn(findings, "loose").filter(
    ({ kind, abandoned }) => !abandoned && (kind === "agent" || kind === "workflow"),
  );
  if (open.length === 0) return undefined;
  const lines = open.slice(0, AGENTS_LISTED).map((thread) => {
    return oneLine(
      `${nameOf(thread)}: ${thread.evidence}${thread.outputPath ? `, output in ${thread.outputPath}` : ""}`,
      600,
    );
  });
  if (open.length > lines.length) lines.push(`and ${open.length - lines.length} more`);
  const ended = `After the reload, ${count(open.length, "unfinished agent")} will not report back`;
  return {
    forUser: `${ended}.${commands.recover ? ` Run ${commands.recover} to pick up the work.` : ""} ${lines.join("; ")}`,
    forModel: [
      `[pi-stamina] ${AUTOMATIC_DISCLAIMER}`,
      `${ended}. Their ids can no longer be fetched or resumed, and their output may be partial. None was relaunched.`,
      tagged("agents", lines.join("\n")),
    ].join("\n"),
  };
}

export function limitNotice({ resetAt, names }: LimitedThreads, now: number, { commands }: HostProfile): string {
  const advice = commands.recover ? `Run ${commands.recover}` : "Recover";
  return `${count(names.length, "subagent")} stopped on a limit. ${advice} after ${localTime(resetAt, now)}, when it resets.`;
}
