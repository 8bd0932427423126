import { companionOf } from "./companions/index.ts";
import type { Findings } from "./findings.ts";
import type { HostKnowledge, Machine } from "./ports.ts";

/** Marks as live the threads that have no end on record because they are still running somewhere. */
export async function withLiveThreads(findings: Findings, world: Machine & HostKnowledge): Promise<Findings> {
  const threads = [...findings.threads];
  for (const [index, thread] of threads.entries()) {
    if (thread.endedAt !== undefined || (thread.state !== "loose" && thread.state !== "superseded")) continue;
    const companion = companionOf(thread);
    const evidence = companion.stillRunning && (await companion.stillRunning(thread, world));
    if (evidence) threads[index] = { ...thread, state: "live", evidence };
  }
  return { ...findings, threads };
}
