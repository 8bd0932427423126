import { parseArgs } from "node:util";
import { findSession, newestSession } from "../../core/recovery/saved/find.ts";
import { inspectionOf } from "../../core/recovery/analysis/findings.ts";
import { examineSaved } from "../../core/recovery/saved/inspect.ts";
import { caveatsOf } from "../../core/recovery/messages/notices.ts";
import { gatherEvidence } from "../../core/recovery/report/evidence.ts";
import { renderReport } from "../../core/recovery/report/render.ts";
import { type CommandPorts, printJson, UsageError, warn } from "./console.ts";

/** `pi-stamina recover`: prints a session's report, and writes nothing. */
export async function recover(args: string[], ports: CommandPorts): Promise<number> {
  const options = { json: { type: "boolean" }, "session-dir": { type: "string" } } as const;
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const [target, extra] = positionals;
  if (extra !== undefined) throw new UsageError("recover takes one session. Put a path with spaces in quotes");
  if (target === "") throw new UsageError("The path or id is empty");

  const archive = ports.archive(values["session-dir"]);
  const source = target ? await findSession(archive, target) : await newestSession(archive, ports.cwd);
  if (!source) throw new Error(`No session was found for ${ports.cwd}. Give a path or an id, or see pi-stamina scan`);
  const findings = await examineSaved(source, { ...ports, archive });
  for (const caveat of caveatsOf(findings)) warn(caveat);
  if (values.json) printJson(inspectionOf(findings));
  else process.stdout.write(renderReport(await gatherEvidence(source, findings, ports)));
  return 0;
}
