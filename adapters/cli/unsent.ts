import type { Journal } from "../../core/index.ts";
import { type Prompt, promptsLeft } from "../../core/supervisor.ts";
import type { SavedSession } from "../../ports/session-archive.ts";
import type { CommandPorts } from "./console.ts";
import { endOf } from "./run-ends.ts";
import { type Run, runOf } from "./saved-runs.ts";

/** The user's prompts that the session's newest run has not sent, whether it is live or has ended. */
export async function unsentPrompts(session: SavedSession, journal: Journal, ports: CommandPorts): Promise<Prompt[]> {
  const run = await runOf(session, ports);
  return run ? (await promptsLeftOf(run, session, journal, ports)).left : [];
}

export async function promptsLeftOf(
  run: Run,
  session: SavedSession,
  journal: Journal,
  ports: CommandPorts,
): Promise<ReturnType<typeof promptsLeft>> {
  const end = await endOf(session, ports);
  return promptsLeft(run, journal, end?.runStartedAt === run.startedAt ? end.unsent : run.unsent);
}
