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

/**
 * The prompts of a run that takes up a session with new ones. These may change what the user wants, so what was left
 * waits behind them for a `resume` with no message. One that the user has typed again does not wait as well.
 */
export function withHeld(given: Prompt[], left: readonly Prompt[]): Pick<Run, "prompts" | "heldFrom"> {
  const held = [...left];
  const wordsOf = ({ text, piped = "", files = [] }: Prompt): string => [piped.trim(), ...files, text.trim()].join("");
  for (const prompt of given) {
    const again = held.findIndex((each) => wordsOf(each) === wordsOf(prompt));
    if (again >= 0) held.splice(again, 1);
  }
  return { prompts: [...given, ...held], heldFrom: given.length };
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
