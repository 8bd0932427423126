import type { LlmHost } from "../../ports/llm-host.ts";
import { messageOf } from "./unknown.ts";

/** Tells the user that a job of ours failed. `job` completes "could not …". */
export type ReportFailure = (job: string, error: unknown) => void;

/** A full disk fails the same job on every turn, so each job is reported once. */
export function reportOnce(host: LlmHost): ReportFailure {
  const reported = new Set<string>();
  return (job, error) => {
    if (reported.has(job)) return;
    reported.add(job);
    host.notify({ level: "warning", text: `Could not ${job} (${messageOf(error)}). The run goes on without.` });
  };
}
