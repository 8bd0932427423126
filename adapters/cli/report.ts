import type { Report, SupervisorsEnd } from "../../core/index.ts";
import { commandOn, hasUnsentPrompts, nextStep, readChronicle, type SavedReport } from "../../core/report.ts";
import type { Prompt } from "../../core/supervisor.ts";
import type { SavedSession } from "../../ports/session-archive.ts";
import { type CommandPorts, printJson, warnOfMalformed } from "./console.ts";
import { namedSession, printedAddress } from "./named-session.ts";
import { supervisorsView } from "./run-ends.ts";
import { unsentPrompts } from "./unsent.ts";
import { checkOutputOf, workOf } from "./work-report.ts";

/** `pi-stamina report`: how a session's latest task went. Exits 0 whatever the outcome. */
export async function report(args: string[], ports: CommandPorts): Promise<number> {
  const { session, format } = await namedSession("report", args, ports, ["json", "markdown"]);
  const { report, chronicle, openIn, malformedLines } = await readRun(session, ports);
  const now = ports.clock.now();
  warnOfMalformed(malformedLines);
  if (format === "json") {
    printJson(report);
  } else if (format === "markdown") {
    const { reportMarkdown } = await import("../../core/report.ts");
    process.stdout.write(reportMarkdown(report, chronicle, now));
  } else {
    const { reportScreen } = await import("../../core/screen.ts");
    const address = await printedAddress(session, ports);
    const next = nextStep(report.outcome, address, { openIn, hasUnsent: hasUnsentPrompts(report) });
    const listCommand = commandOn("diff --stat", address);
    const checkOutput =
      report.check?.passed === false ? await checkOutputOf(session, chronicle.journal, ports) : undefined;
    process.stdout.write(`${reportScreen(report, chronicle, { next, now, checkOutput, listCommand }).join("\n")}\n`);
  }
  return 0;
}

/** A session's whole report: what the session says, and what is kept beside it. `known` is for its own supervisor. */
export async function readRun(
  session: SavedSession,
  ports: CommandPorts,
  known: { supervisorsEnd?: SupervisorsEnd; unsent?: readonly Prompt[] } = {},
): Promise<SavedReport> {
  const seen = await supervisorsView(session, ports);
  const view = { ...seen, supervisorsEnd: known.supervisorsEnd ?? seen.supervisorsEnd };
  const saved = await readChronicle(session, { ...ports, archive: ports.archive() }, view);
  const { journal } = saved.chronicle;
  const unsent = known.unsent ?? (await unsentPrompts(session, journal, ports));
  return { ...saved, report: { ...withUnsent(saved.report, unsent), ...(await workOf(session, journal, ports)) } };
}

export function withUnsent(report: Report, unsent: readonly Prompt[]): Report {
  const rows = unsent.map(({ text, piped = "" }) => ({ text: text || piped, outcome: "unsent" as const }));
  return { ...report, prompts: [...report.prompts, ...rows] };
}
