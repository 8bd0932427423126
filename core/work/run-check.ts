import type { HostProfile } from "../../ports/host-profile.ts";
import type { Exit, ProcessRunner } from "../../ports/process-runner.ts";
import { inUsersShell } from "../support/shell.ts";
import type { CheckResult } from "./evidence.ts";
import { cutNear, withoutTerminalCodes } from "../text/quoting.ts";

const OUTPUT_CHARS = 6000;
/** What a shell exits with when a command cannot be run, or is not found. */
const CANNOT_START = [126, 127];

export interface CheckRun {
  command: string;
  cwd: string;
  timeoutSeconds: number | undefined;
  signal: AbortSignal;
}

/** Runs the user's check in their shell, and keeps the end of what it prints. */
export async function runCheck(
  run: CheckRun,
  { processes, profile }: { processes: ProcessRunner; profile: HostProfile },
): Promise<CheckResult> {
  const { command, cwd, timeoutSeconds, signal } = run;
  const timeoutMs = timeoutSeconds && Math.ceil(timeoutSeconds * 1000);
  const limits = { timeoutMs, signal, endsLeftovers: true, keepsLast: 4 * OUTPUT_CHARS };
  const { exit, stdout, stderr } = await processes.run({ ...inUsersShell(profile, command), cwd, ...limits });

  const printed = [stdout, stderr, exit.kind === "not-started" ? exit.reason : ""].filter((text) => text.trim());
  const ends = printed.map((text) => {
    const plain = withoutTerminalCodes(endOf(text, 2 * OUTPUT_CHARS));
    return endOf(plain.trimEnd(), OUTPUT_CHARS / printed.length);
  });
  const isBroken = exit.kind === "not-started" || (exit.kind === "exited" && CANNOT_START.includes(exit.code));
  const result = isBroken ? "broken" : exit.kind === "exited" && exit.code === 0 ? "passed" : "failed";
  return { result, ending: describe(exit), output: ends.join("\n").toWellFormed() };
}

/** Cuts between lines, or failing that between words: a host's filter would not recognise half of a secret. */
function endOf(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  const from = text.length - maxChars;
  const firstHalf = text.slice(from, from + maxChars / 2);
  const gap = firstHalf.includes("\n") ? firstHalf.indexOf("\n") : firstHalf.search(/\s/);
  return text.slice(cutNear(text, from + gap + 1, 1));
}

function describe(exit: Exit): string {
  if (exit.kind === "exited") return `exit ${exit.code}`;
  if (exit.kind === "killed") return `killed by ${exit.signal}`;
  return exit.kind === "timed-out" ? "it ran past watchdog.bashTimeoutSeconds" : exit.kind.replace("-", " ");
}
