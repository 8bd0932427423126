import { deadlineOf, spendingOf } from "../../journal/allowance.ts";
import { audienceOf, longestWait } from "../../settings/limits.ts";
import { sendProbe } from "../../side-requests/send.ts";
import { duration, localTime } from "../../text/wording.ts";
import type { NarrativeFailure, Narrative } from "./narrative.ts";
import type { CompactorPorts } from "../measuring/occupancy.ts";

/** Summaries that must fail, each after a probe that passed, before the fault is taken to be the summariser's own. */
const MOST_PASSED_PROBES = 2;
const LONGEST_BACKOFF_MS = 5 * 60_000;

export function isLimit({ fault }: NarrativeFailure): boolean {
  return fault?.kind === "usage-limit" || fault?.kind === "rate-limit";
}

/** Such a fault says nothing about the summariser, and the agent's own request would meet it too. */
export function isRefusedAccess({ fault }: NarrativeFailure): boolean {
  return fault?.kind === "auth" || fault?.kind === "billing";
}

/**
 * For a request that cannot go out without a summary: tries again for as long as the provider is down. Returns the
 * summary, or a failure if the model works and only the summary does not, or undefined when the waiting is over.
 */
export async function outlast(
  { failure, since, tryAgain }: { failure: NarrativeFailure; since: number; tryAgain: () => Promise<Narrative> },
  ports: CompactorPorts,
  signal: AbortSignal,
): Promise<Narrative | undefined> {
  const { host, clock, settings, journal } = ports;
  const { waits, budget } = settings();
  const audience = audienceOf(host);
  const deadline = Math.min(
    since + (waits.enabled ? longestWait(waits, audience).ms : 0),
    deadlineOf(spendingOf(journal(), audience), budget),
  );
  let latest: Narrative = failure;
  let [passedProbes, waited] = [0, 0];

  while (!latest.ok && latest.fault?.curable && passedProbes < MOST_PASSED_PROBES) {
    // A limit may let a small request through, and any request to an outside agent starts a whole run.
    const isUp = !isLimit(latest) && !host.model().isAgent && (await sendProbe(ports, signal)) === "passed";
    passedProbes = isUp ? passedProbes + 1 : 0;
    if (!isUp) {
      const now = clock.now();
      const { resetAt = 0 } = latest.fault;
      if (signal.aborted || now >= deadline || resetAt > deadline) return undefined;
      const backedOff = now + Math.min(waits.backoffSeconds * 1000 * 2 ** waited, LONGEST_BACKOFF_MS);
      const until = Math.min(deadline, Math.max(backedOff, resetAt + waits.resetMarginSeconds * 1000));
      if (waited++ === 0) {
        const text = `The context is full, and no summary can be had (${latest.error}). Waiting for up to ${duration(deadline - now)}.`;
        host.notify({ level: "warning", text });
      }
      host.status?.("stamina", `next try at ${localTime(until, now)} (Esc ends): waiting for a summary`);
      await clock.sleepUntil(until, signal);
      host.status?.("stamina", "compacting the context");
    }
    if (signal.aborted) return undefined;
    latest = await tryAgain();
  }
  return !latest.ok && isRefusedAccess(latest) ? undefined : latest;
}
