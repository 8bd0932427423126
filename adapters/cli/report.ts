import { addressOf, nextStep } from "../../core/report/next.ts";
import { readChronicle } from "../../core/report/saved.ts";
import { reportScreen } from "../../core/report/screen.ts";
import { type CommandPorts, printJson, warn } from "./console.ts";
import { namedSession } from "./named-session.ts";
import { endOf, reportWithVerdict } from "./run-ends.ts";

/** `pi-stamina report`: how a session's latest task went, on one screen. Exits 0 whatever the outcome. */
export async function report(args: string[], ports: CommandPorts): Promise<number> {
  const { session, archive, wantsJson } = await namedSession("report", args, ports);
  const { report: recorded, chronicle, openIn, malformedLines } = await readChronicle(session, { ...ports, archive });
  const report = reportWithVerdict(recorded, chronicle.lastAt, await endOf(session, ports));
  if (malformedLines > 0) warn(`Malformed lines were skipped (${malformedLines}), so something may be missing.`);
  if (wantsJson) {
    printJson(report);
    return 0;
  }
  const next = nextStep(report.outcome, await addressOf(session, ports.archive()), openIn);
  process.stdout.write(`${reportScreen(report, chronicle, next, ports.clock.now()).join("\n")}\n`);
  return 0;
}
