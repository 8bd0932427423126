import type { HostProfile } from "../../ports/host-profile.ts";
import type { Exit, ProcessRunner } from "../../ports/process-runner.ts";
import type { Report } from "../journal/report.ts";
import { inUsersShell } from "../support/shell.ts";
import { oneLine } from "../text/quoting.ts";
import { duration } from "../text/wording.ts";

const TIMEOUT_MS = 30_000;

/** What a notifier gets as it stands. A field that is added to the report stays private until it is listed here. */
const PLAIN_FIELDS = [
  "sessionId",
  "cwd",
  "outcome",
  "reason",
  "cause",
  "changes",
  "lookAt",
  "check",
  "startedAt",
  "endedAt",
  "waitingUntil",
  "turns",
  "cost",
  "tokens",
  "nudges",
  "waits",
  "restarts",
  "compactions",
] as const satisfies (keyof Report)[];

export interface NotifyPorts {
  processes: ProcessRunner;
  profile: HostProfile;
  /** Where the command runs. */
  cwd: string;
  /** Tells the user of a failure, in one line. */
  warn(text: string): void;
  /** Ends the command early, and without a word. */
  signal?: AbortSignal;
}

/** Runs the user's notifier in their shell, with the report as one line of JSON on its standard input. Never rejects. */
export async function sendReport(command: string, report: Report, ports: NotifyPorts): Promise<void> {
  const { processes, profile, cwd, signal } = ports;
  const shell = inUsersShell(profile, command, `${JSON.stringify(withoutSessionText(report))}\n`);
  const { exit, stderr } = await processes.stream({ ...shell, cwd, timeoutMs: TIMEOUT_MS, signal }, () => {});
  const failure = failureOf(exit);
  if (!failure) return;
  const said = oneLine(stderr.slice(-300), 300);
  ports.warn(`The notifier (${oneLine(command, 120)}) ${failure}${said && `: ${said}`}`);
}

/**
 * A notifier often posts to another service, and nothing has redacted the session's text for that. It gets a question
 * only if the user has to answer it, and not while an objection stands: the question then quotes the reviewer.
 */
function withoutSessionText(report: Report): Partial<Report> {
  const { outcome, question, review } = report;
  return {
    ...Object.fromEntries(PLAIN_FIELDS.map((field) => [field, report[field]])),
    question: outcome === "asking" && review?.objection === undefined ? question : undefined,
    review: review && { rounds: review.rounds, accepted: review.accepted },
  };
}

function failureOf(exit: Exit): string | undefined {
  switch (exit.kind) {
    case "exited":
      return exit.code === 0 ? undefined : `failed with exit ${exit.code}`;
    case "killed":
      return `was killed by ${exit.signal}`;
    case "timed-out":
      return `was ended after ${duration(TIMEOUT_MS)}`;
    case "not-started":
      return `could not start (${oneLine(exit.reason)})`;
    case "cancelled":
      return undefined;
  }
}
