import type { SavedSession } from "../../../ports/session-archive.ts";
import { oneLine } from "../../text/quoting.ts";
import { count } from "../../text/wording.ts";
import { messageOf } from "../../support/unknown.ts";
import type { CurrentSession } from "./current.ts";
import { findSession } from "../saved/find.ts";
import { type Findings, threadsIn } from "../analysis/findings.ts";
import type { RecoveryOutcome, RecoveryRequest } from "../api.ts";
import { examineSaved } from "../saved/inspect.ts";
import { caveatsOf, tally } from "../messages/notices.ts";
import type { OpenSession } from "../ports.ts";
import { recoveryPrompt } from "../messages/prompt.ts";
import { RECEIPT } from "../analysis/receipts.ts";
import { saveReport } from "../report/save.ts";

/** Finds what is undone, saves the report and writes the prompt, which the caller sends. */
export async function recover(
  open: OpenSession,
  current: CurrentSession,
  { target, dry }: RecoveryRequest = {},
): Promise<RecoveryOutcome> {
  const { ports, closed } = open;
  const { source, findings, external } = await examine(open, current, target);
  const needed = tally(findings);
  const listed = threadsIn(findings, "live", "superseded", "scheduled").length;
  const caveats = caveatsOf(findings)
    .map((caveat) => ` ${caveat}`)
    .join("");
  const { question } = findings;
  const asks = question ? ` The model is waiting for your answer: ${oneLine(question, 300)}` : "";
  if (!needed && listed === 0) return { summary: `There is nothing to recover.${caveats}${asks}` };

  let unsaved = "";
  const options = { besideFile: ports.session.path ?? "", signal: closed };
  const report = await saveReport(source, findings, ports, options).catch((error: unknown) => {
    // A full disk may be what ended the run. The prompt is of use without the report.
    if (dry || closed.aborted) throw error;
    unsaved = ` ${messageOf(error)}`;
    return undefined;
  });
  const reportPath = report?.path;
  const found = needed
    ? `Found ${needed}`
    : `There is nothing to recover; ${count(listed, "thread")} live, superseded or scheduled`;
  const summary = `${found}.${caveats}${reportPath ? ` Report: ${reportPath}` : unsaved}`;
  if (dry || !needed) return { summary, reportPath };

  const covered = [...threadsIn(findings, "loose", "failed"), ...findings.unactedResults.map(({ thread }) => thread)];
  const callIds = covered.map(({ callId }) => callId);
  const at = new Date(ports.clock.now()).toISOString();
  closed.throwIfAborted();
  ports.session.record(RECEIPT, { version: 1, reportPath, sourceFile: source.path, external, callIds, at });
  return { summary, reportPath, prompt: recoveryPrompt(findings, report, external ? "another" : "this") };
}

async function examine(
  { ports, closed }: OpenSession,
  current: CurrentSession,
  target: string | undefined,
): Promise<{ source: SavedSession; findings: Findings; external: boolean }> {
  const { archive, session } = ports;
  const named = target === undefined ? undefined : await findSession(archive, target);
  // A session has no file until its first message.
  const own = session.path === undefined ? undefined : await archive.describe(session.path).catch(() => undefined);
  const findings = await current.findings();
  if (!named || named.path === own?.path) {
    const path = own?.path ?? session.path ?? "";
    return { source: { id: session.id, cwd: session.cwd, path }, findings, external: false };
  }
  const receipts = current.receipts.filter(({ sourceFile }) => sourceFile === named.path);
  const saved = await examineSaved(named, ports, { receipts, signal: closed });
  return { source: named, findings: saved, external: true };
}
