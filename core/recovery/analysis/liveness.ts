import type { Machine } from "../ports.ts";
import type { Findings } from "./findings.ts";

/** Marks as live the threads that have no end on record because they are still running somewhere. */
export async function withLiveThreads(findings: Findings, sessionId: string, machine: Machine): Promise<Findings> {
  const threads = [...findings.threads];
  for (const [index, thread] of threads.entries()) {
    if (thread.endedAt !== undefined || (thread.state !== "loose" && thread.state !== "superseded")) continue;
    const evidence = await findings.rulesOf(thread).stillRunning?.(thread, machine, sessionId);
    if (evidence) threads[index] = { ...thread, state: "live", evidence };
  }
  return { ...findings, threads };
}
