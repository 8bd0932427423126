import { automaticNote } from "../session/authorship.ts";
import { tagged } from "../text/quoting.ts";
import type { Note } from "../../ports/transcript.ts";

export const BRIEFING_NOTE = "stamina:briefing";

/** What a supervisor tells the host about the run's work. */
export interface WorkOrders {
  /** The folder of the task's record. Absent when its changes are not tracked. */
  folder?: string;
  /** Where the output of a failed check is kept. */
  checkOutputFile: string;
  /** The globs of the files that must not change. One that starts with `!` exempts files. */
  protect: string[];
  /** How to start the reviewer: the host's program and options, and the model if it is not the run's own. */
  review?: { program: string; options: string[]; model?: string };
  /** What the model is told once, before the prompt. */
  briefing?: Note;
}

export interface RunTerms {
  check?: string;
  protect: readonly string[];
  /** Each part of the budget in words, as in "$5". */
  budget: readonly string[];
}

/** Tells the model what its work is held to, and that it may fail honestly. Undefined when it is held to nothing. */
export function briefingOf({ check, protect, budget }: RunTerms): Note | undefined {
  const terms = [];
  if (check)
    terms.push(
      "The work is finished only when this command passes. Do not weaken or bypass it.",
      tagged("command", check),
    );
  if (protect.some((glob) => !glob.startsWith("!")))
    terms.push(
      "Do not change, add or delete files that match these patterns. One that starts with ! makes an exception.",
      tagged("protected_files", protect.join("\n")),
    );
  if (budget.length > 0) terms.push(`The run is stopped when its budget is spent: ${budget.join(", ")}.`);
  if (terms.length === 0) return undefined;
  const wayOut =
    "If the task cannot be done honestly on these terms, stop and say so. That is better than a false success.";
  return automaticNote(
    BRIEFING_NOTE,
    ["The user has set these terms for the task that follows.", ...terms, wayOut].join("\n"),
  );
}
