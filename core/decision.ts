import type { Draft } from "../ports/transcript.ts";

/** What to do about a run that has stopped. The host appends `entries`, then makes another request if `continue`. */
export interface Decision {
  action: Ending | Continuation;
  /** Why, in words for the user. */
  reason: string;
  entries: Draft[];
  continue: boolean;
  /** Epoch ms. The keeper's `beforeTurn` sits this out. */
  waitUntil?: number;
}

/** "leave" is for a stop that is not ours to judge: the user ended the run, or something else continues it. */
type Ending = "leave" | "done" | "ask" | "give-up";
type Continuation = "nudge" | "make-room" | "wait" | "fall-back" | "retry";

export function end(action: Ending, reason: string): Decision {
  return { action, reason, entries: [], continue: false };
}

export function goOn(action: Continuation, reason: string, entries: Draft[] = []): Decision {
  return { action, reason, entries, continue: true };
}
