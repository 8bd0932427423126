import { succeeded } from "../../session/context.ts";
import type { CurrentSession } from "./current.ts";
import type { Findings } from "../analysis/findings.ts";
import type { OpenSession } from "../ports.ts";
import { saveReport } from "../report/save.ts";

export type Checkpoints = (cause: "limit" | "gave-up") => Promise<string | undefined>;

const LIMIT_INTERVAL_MS = 5 * 60_000;

/**
 * Reports that nobody asked for. A limit saves one at most every five minutes. Giving up saves one at
 * once, as there may be no later chance. While nothing changes, the last report stands.
 */
export function createCheckpoints({ ports, closed }: OpenSession, current: CurrentSession): Checkpoints {
  let triedAt = -Infinity;
  let saved: { state: string; path: string } | undefined;
  let queue: Promise<unknown> = Promise.resolve();

  async function checkpoint(cause: "limit" | "gave-up"): Promise<string | undefined> {
    if (cause === "limit" && ports.clock.now() - triedAt < LIMIT_INTERVAL_MS) return undefined;
    const findings = await current.findings();
    const state = stateOf(findings);
    if (state === saved?.state) return cause === "gave-up" ? saved.path : undefined;
    triedAt = ports.clock.now();
    const { id, cwd, path = "" } = ports.session;
    const report = await saveReport({ id, cwd, path }, findings, ports, { signal: closed });
    saved = report && { state, path: report.path };
    return saved?.path;
  }

  /** What a report would be about. It leaves out failed requests, so that a retry alone does not call for a new report. */
  function stateOf({ threads }: Findings): string {
    const progress = ports.session
      .branch()
      .findLast((entry) => entry.kind === "user" || (entry.kind === "reply" && succeeded(entry)));
    return JSON.stringify([progress?.id, threads.map(({ state }) => state)]);
  }

  return (cause) => {
    const next = (): Promise<string | undefined> => checkpoint(cause);
    return (queue = queue.then(next, next));
  };
}
