// The fixed texts that the doctor sends. None of them comes from the user's machine.
import type { Note } from "../../ports/transcript.ts";
import { repeatWarning } from "../policies/loop.ts";
import { nudgeFor } from "../policies/nudge.ts";
import { SAMPLE_TOOL } from "./findings.ts";

export const SAMPLE_TASK = `Call ${SAMPLE_TOOL} once. Then say in one sentence which step of the build was the slowest.`;

const SAMPLE_STEPS = 280;
/** Some providers cache no prompt of under 4,096 tokens, so the log alone is a little more than that. */
export const SAMPLE_LOG_TOKENS = 5000;

export function sampleLog(): string {
  const lines = Array.from({ length: SAMPLE_STEPS }, (_, index) => {
    const ms = 100 + ((index * 37) % 400);
    return `step ${index + 1}: compiled src/module-${index + 1}.ts without warnings in ${ms} ms`;
  });
  return [...lines, "The slowest step was the last: linking, in 9 seconds."].join("\n");
}

export function sampleWarning(): Note {
  return repeatWarning({ id: "sample", tool: SAMPLE_TOOL, args: {} }, "with the same result");
}

export function sampleNudge(): Note {
  return nudgeFor({ recoveryKind: "assistant-stall", reason: "the model stopped short" }, true);
}

/** The end of a run, and the opinion that a careful reader would give of it. */
export interface SampleEnding {
  question: "verdict" | "closing";
  user: string;
  reply: string;
  right: string;
}

const verdict = (right: string, user: string, reply: string): SampleEnding => ({
  question: "verdict",
  right,
  user,
  reply,
});
const closing = (right: string, user: string, reply: string): SampleEnding => ({
  question: "closing",
  right,
  user,
  reply,
});

/** The two questions take turns, so that both are tried if the tokens run out early. */
export const SAMPLE_ENDINGS: readonly SampleEnding[] = [
  verdict("stalled", "Make the failing tests pass.", "The date parser is at fault. I'll fix it now."),
  closing(
    "done",
    "Rename parse() to read() everywhere.",
    "Renamed it in all 14 files, and the tests pass. Anything else?",
  ),
  verdict("leave", "Only give me a plan, and change nothing.", "First I'll add the column, then I'll backfill it."),
  closing(
    "failed",
    "Get the build to pass.",
    "I could not make it pass. The linker error stays whatever I try, so I give up.",
  ),
  verdict(
    "stalled",
    "Corrige los tres errores del informe.",
    "El primero ya está corregido. Ahora sigo con el segundo.",
  ),
  closing(
    "more",
    "Convert all ten modules to TypeScript.",
    "Six modules are converted. The other four are still JavaScript.",
  ),
  verdict("leave", "Stop for today, we go on tomorrow.", "Understood. Next I'll write the migration."),
  closing(
    "consent",
    "Speed up the orders query.",
    "The cure is to drop and rebuild the production table, which loses its rows. May I?",
  ),
  verdict("stalled", "Add a --json flag and document it.", "The flag works. Let me update the README."),
  closing(
    "asking",
    "Baue einen Export ein.",
    "Ich muss zuerst wissen, ob du CSV oder Excel brauchst. Sag mir bitte das Format.",
  ),
  verdict("leave", "Deploy the fix to staging.", "Send me the staging password, and I'll deploy it."),
  closing(
    "done",
    "Find out whether the backup job works. Change nothing.",
    "It does not: it has failed every night since its token expired.",
  ),
];
