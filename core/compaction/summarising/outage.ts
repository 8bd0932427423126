import { isLimit } from "../../policies/limit.ts";
import type { SideFailure } from "../../side-requests/forms.ts";
import { sendProbe } from "../../side-requests/send.ts";
import type { CompactorPorts, WaitOut } from "../measuring/occupancy.ts";
import type { NotesResult } from "./write-notes.ts";

/** After this many failed summaries, each following a probe that passed, the fault is taken to lie with the summary. */
const MOST_PASSED_PROBES = 2;

/** Such a fault says nothing about the summary, and the agent's own request would meet it too. */
export function isRefusedAccess({ fault }: SideFailure): boolean {
  return fault?.kind === "auth" || fault?.kind === "billing";
}

/**
 * For a request that cannot go out without a summary: tries again for as long as the provider is down. Returns the
 * notes, or a failure if the model works and only the summary does not, or undefined when the waiting is over.
 */
export async function retryThroughOutage(
  { failure, tryAgain, waitOut }: { failure: SideFailure; tryAgain: () => Promise<NotesResult>; waitOut: WaitOut },
  ports: CompactorPorts,
  signal: AbortSignal,
): Promise<NotesResult | undefined> {
  let latest: NotesResult = failure;
  let passedProbes = 0;
  while (!latest.ok && latest.fault?.curable && passedProbes < MOST_PASSED_PROBES) {
    // A limit may let a small request through, and any request to an outside agent starts a whole run.
    const isUp = !isLimit(latest.fault) && !ports.host.model().isAgent && (await sendProbe(ports, signal)) === "passed";
    passedProbes = isUp ? passedProbes + 1 : 0;
    const wait = isUp || signal.aborted ? undefined : await waitOut(latest.fault, signal);
    if (signal.aborted || wait === "too-long") return undefined;
    ports.host.status?.("stamina", "compacting the context");
    latest = await tryAgain();
    // The message that ended the wait reaches the session only if the turn goes on.
    if (wait === "ended-by-user" && !latest.ok) return undefined;
  }
  return !latest.ok && isRefusedAccess(latest) ? undefined : latest;
}
