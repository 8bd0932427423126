import { caveatsOf, examineSaved, gatherEvidence, inspectionOf, renderReport } from "../../core/recovery.ts";
import { type CommandPorts, printJson, warn } from "./console.ts";
import { namedSession } from "./named-session.ts";
import { supervisorsView } from "./run-ends.ts";

/** `pi-stamina recover`: prints what a session left undone, and writes nothing. */
export async function recover(args: string[], ports: CommandPorts): Promise<number> {
  const { session, archive, format } = await namedSession("recover", args, ports);
  const findings = await examineSaved(session, { ...ports, archive }, await supervisorsView(session, ports));
  for (const caveat of caveatsOf(findings)) warn(caveat);
  if (format === "json") printJson(inspectionOf(findings));
  else process.stdout.write(renderReport(await gatherEvidence(session, findings, ports)));
  return 0;
}
