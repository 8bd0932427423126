import type { Thread } from "../../../ports/companion.ts";
import { errorReader } from "../../reading/readers.ts";
import { oneLine } from "../../text/quoting.ts";
import { type Findings, threadsIn } from "../analysis/findings.ts";
import type { LimitedThreads } from "../api.ts";
import { nameOf } from "../messages/notices.ts";

/** Servers and watches are left out: they may run for ever. */
const REPORTS_BACK: readonly Thread["kind"][] = ["agent", "workflow", "job"];
/** A companion holds a notice back for a moment, to send several together. One that is later than this is lost. */
const ANNOUNCED_WITHIN_MS = 5000;

export function openWork(findings: Findings): string[] {
  return threadsIn(findings, "live").map(runningLine);
}

export function pendingWork(findings: Findings, now: number): string[] {
  // A call that has not returned has no id. It is part of a turn, and wakes nobody.
  const running = threadsIn(findings, "live").filter(({ kind, id }) => id !== undefined && REPORTS_BACK.includes(kind));
  const justEnded = findings.unannounced.filter(({ endedAt = 0 }) => now - endedAt < ANNOUNCED_WITHIN_MS);
  return [
    ...running.map(runningLine),
    ...justEnded.map((thread) => `${nameOf(thread)} has ended, and is about to report`),
  ];
}

/** Failed threads that are still wanted, and that the model has not started again with the same prompt. */
export function failedWork(findings: Findings): Thread[] {
  const started = findings.threads.filter(({ state }) => state !== "not-started");
  const lastWithPrompt = new Map(started.map((thread) => [thread.prompt, thread]));
  const wasRelaunched = ({ prompt, endedAt = Infinity }: Thread): boolean =>
    prompt !== "" && (lastWithPrompt.get(prompt)?.startedAt ?? 0) > endedAt;
  return threadsIn(findings, "failed").filter((thread) => !thread.abandoned && !wasRelaunched(thread));
}

/** Those of these failed threads whose limit has yet to lift, if there are any. */
export async function limitedAmong(failed: readonly Thread[], now: number): Promise<LimitedThreads | undefined> {
  if (failed.length === 0) return undefined;
  const { classifyProviderError } = await errorReader();
  const limited: LimitedThreads = { resetAt: 0, names: [] };
  for (const thread of failed) {
    const { resetAt = 0 } = classifyProviderError({ message: thread.error ?? "", now: thread.endedAt ?? now });
    if (resetAt <= now) continue;
    limited.resetAt = Math.max(limited.resetAt, resetAt);
    limited.names.push(nameOf(thread));
  }
  return limited.names.length > 0 ? limited : undefined;
}

function runningLine(thread: Thread): string {
  const output = thread.outputPath ? `; output: ${thread.outputPath}` : "";
  return oneLine(`${nameOf(thread)} is still running${output}`, 500);
}
