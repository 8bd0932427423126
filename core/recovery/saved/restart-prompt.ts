import type { SavedSession, SessionArchive } from "../../../ports/session-archive.ts";
import { examineSaved } from "./inspect.ts";
import type { Machine } from "../ports.ts";
import { recoveryPrompt } from "../messages/prompt.ts";
import { saveReport } from "../report/save.ts";

/** The prompt with which a supervisor starts a session again. A report that cannot be saved does not stop it. */
export async function restartPrompt(
  session: SavedSession,
  ports: Machine & { archive: SessionArchive },
  { signal, onUnsaved }: { signal: AbortSignal; onUnsaved: (error: unknown) => void },
): Promise<{ prompt: string; reportPath?: string }> {
  const findings = await examineSaved(session, ports);
  const report = await saveReport(session, findings, ports, { signal }).catch(
    (error: unknown) => void onUnsaved(error),
  );
  return { prompt: recoveryPrompt(findings, report, "restarted"), reportPath: report?.path };
}
