import type { HostProfile } from "../../ports/host-profile.ts";
import type { Exit, ProcessRunner } from "../../ports/process-runner.ts";
import type { CheckResult } from "../policies/policy.ts";

const OUTPUT_CHARS = 6000;
/** What a shell exits with when a command cannot be run, or is not found. */
const CANNOT_START = [126, 127];
// oxlint-disable-next-line no-control-regex -- colours and cursor moves would only cost the model tokens
const TERMINAL_CODES = /\u001b\[[\d;?]*[A-Za-z]/g;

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
  const shell = profile.shell?.(command) ?? { program: "sh", args: ["-c", command] };
  const timeoutMs = timeoutSeconds && Math.ceil(timeoutSeconds * 1000);
  let stdout = "";
  const { exit, stderr } = await processes.stream({ ...shell, cwd, timeoutMs, signal, endsLeftovers: true }, (line) => {
    stdout += `${line}\n`;
    if (stdout.length > 8 * OUTPUT_CHARS) stdout = stdout.slice(-2 * OUTPUT_CHARS);
  });

  const printed = [stdout, stderr, exit.kind === "not-started" ? exit.reason : ""].filter((text) => text.trim());
  const ends = printed.map((text) =>
    text
      .slice(-2 * OUTPUT_CHARS)
      .replace(TERMINAL_CODES, "")
      .trimEnd()
      .slice(-OUTPUT_CHARS / printed.length),
  );
  const isBroken = exit.kind === "not-started" || (exit.kind === "exited" && CANNOT_START.includes(exit.code));
  const result = isBroken ? "broken" : exit.kind === "exited" && exit.code === 0 ? "passed" : "failed";
  return { result, ending: describe(exit), output: ends.join("\n").toWellFormed() };
}

function describe(exit: Exit): string {
  if (exit.kind === "exited") return `exit ${exit.code}`;
  if (exit.kind === "killed") return `killed by ${exit.signal}`;
  return exit.kind === "timed-out" ? "it ran past watchdog.bashTimeoutSeconds" : exit.kind.replace("-", " ");
}
