import type { Draft, Entry, EntryOf } from "../../ports/transcript.ts";
import type { Compactor } from "../compaction/compactor.ts";
import { succeeded } from "../context.ts";
import { type Decision, end, goOn } from "../decision.ts";
import type { ProviderFault } from "../reading/errors/index.ts";
import type { Waits } from "../waits/waits.ts";
import type { SilenceWatch } from "../watchdog/silence.ts";
import type { Watchdog } from "../watchdog/watchdog.ts";
import type { Rejections } from "./rejections.ts";

const MOST_GAINLESS_TRIES = 2;
const MOST_TRIES_AT_ROOM = 6;

/** How a run came to stop, as far as the session does not show it. */
export interface Stop {
  aborted?: boolean;
  /** A message is queued, or another extension continues the run. */
  continuing?: boolean;
}

export interface Parts {
  watchdog: Watchdog;
  silence: SilenceWatch;
  waits: Waits;
  compactor: Compactor;
  rejections: Rejections;
}

/** The table of decisions. The first row that matches decides. */
export async function decideStop(stop: Stop, branch: readonly Entry[], parts: Parts): Promise<Decision> {
  const { watchdog, silence, waits, compactor, rejections } = parts;
  const reply = lastReply(branch);

  if (stop.aborted || reply?.stop === "aborted") return silence.claimAbort() ?? end("leave", "the user ended the run");
  if (!reply) return end("leave", "the model has not replied");
  if (stop.continuing) {
    const reason = "something else continues the run";
    if (succeeded(reply)) await watchdog.judge(reply, reason);
    return end("leave", reason);
  }

  const fault = rejections.faultOf(reply);
  if (fault && rejections.isAboutSize(reply)) return retrying(reply, branch, makeRoom(fault, parts));
  if (fault) return retrying(reply, branch, await waits.afterFault(fault));
  // Near the end of the window a host lowers the output limit, down to a single token. No nudge helps with that.
  const isCrowdedOut = reply.stop === "length" && !compactor.state().fits && !compactor.canMakeRoom();
  return isCrowdedOut ? noRoom("there is no room for a reply", compactor) : watchdog.judge(reply);
}

export function lastReply(branch: readonly Entry[]): EntryOf<"reply"> | undefined {
  return branch.findLast((entry) => entry.kind === "reply");
}

/** The room is made before the next request, where the user can interrupt it. */
function makeRoom(fault: ProviderFault, { compactor, rejections }: Parts): Decision {
  if (rejections.inARow() > MOST_TRIES_AT_ROOM) return noRoom(fault.gist, compactor);
  if (compactor.canMakeRoom()) return goOn("make-room", "the request did not fit; making room");
  if (rejections.countGainless() > MOST_GAINLESS_TRIES) return noRoom(fault.gist, compactor);
  return goOn("retry", "the request did not fit; trying again");
}

function noRoom(detail: string, compactor: Compactor): Decision {
  const { standingDown } = compactor.state();
  const cure = standingDown
    ? `No summary was made, as ${standingDown}: run /compact, or switch to a larger model`
    : "Nothing more can be left out: switch to a larger model, or load fewer tools and context files";
  return end("give-up", `the context does not fit (${detail}). ${cure}`);
}

/** The same turn goes on, with no message added, once the failed reply is out of the way. */
function retrying(reply: Entry, branch: readonly Entry[], decision: Decision): Decision {
  const since = branch.slice(branch.lastIndexOf(reply));
  const isHidden = since.some((entry) => entry.kind === "edit" && entry.targetId === reply.id && entry.text === null);
  if (!decision.continue || isHidden) return decision;
  const hide: Draft = { kind: "edit", targetId: reply.id, text: null };
  return { ...decision, entries: [hide, ...decision.entries] };
}
