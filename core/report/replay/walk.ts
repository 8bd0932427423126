import type { Draft, Entry, EntryOf } from "../../../ports/transcript.ts";
import { isUsersWords } from "../../session/authorship.ts";
import { succeeded } from "../../session/context.ts";
import { fold } from "../../journal/fold.ts";
import { newJournal } from "../../journal/journal.ts";
import { DECISION, recordOf } from "../../journal/records.ts";
import { FALLBACK, LESSON } from "../../journal/failure-records.ts";
import { ANSWER_TOOL, CONTINUING_NOTES, WARNING_NOTE } from "../../session/own-names.ts";
import { describeStop } from "../../keeper/stop-event.ts";
import type { RunEvent, Situation } from "../../policies/policy.ts";
import { draftsOnTrial } from "../../session/trial.ts";
import { judge, type Rules, situationOf } from "./judge.ts";

/** A repair is planned on this many of the latest entries, and at most twice as many. */
const RECENT_ENTRIES = 200;
/** A reply that follows a failure within this time, with nothing between, is the host's own retry. */
const OWN_RETRY_MS = 10 * 60_000;
/** A message from software that follows a reply within this time continues the run, rather than starts another. */
const CONTINUED_MS = 2000;
const DECISION_TRACES = [DECISION, LESSON, FALLBACK, WARNING_NOTE, ...CONTINUING_NOTES];

/** What the policies would have decided, and at which entry. */
export interface ReplayedDecision {
  entryId: string;
  policy: string;
  action: string;
  reason: string;
  /** How the run would have ended, if it would. */
  outcome?: string;
  /** The entry's time, in ISO 8601. */
  at: string;
}

export interface Walk {
  decisions: ReplayedDecision[];
  /**
   * Takes the next entry of the branch, or undefined at its end. Await each promise before going on. Most entries give
   * none, as no policy has anything to say, and awaiting at every entry would add a fifth to a replay's time.
   */
  take(entry: Entry | undefined): Iterable<Promise<void>>;
}

/** Follows a branch as the keeper would have, and asks the policies at each request, step and stop. */
export function newWalk(rules: Rules): Walk {
  const journal = newJournal();
  const decisions: ReplayedDecision[] = [];
  const recent: Entry[] = [];
  /** A reply that may have stopped the run. Only what follows it tells, so that is held back until then. */
  let lull: { reply: EntryOf<"reply">; held: Entry[] } | undefined;
  /** The number of the user's request on which the policies gave up. */
  let gaveUpOn: number | undefined;

  /** Undefined when there is nothing to ask: the policies have given up, or none has anything to say of this event. */
  function situationAt(event: RunEvent, { at }: Entry, reply = journal.step.reply): Situation | undefined {
    if (gaveUpOn === journal.requests) return undefined;
    const situation = situationOf(event, { journal, now: at, model: reply?.model }, rules);
    return event.type === "stop" || rules.policies.some((policy) => policy.decide(situation)) ? situation : undefined;
  }

  /** The decision goes back into the journal, as every cap is counted from there. */
  async function ask(situation: Situation, entry: Entry): Promise<void> {
    const ruling = await judge(situation, recent, rules);
    if (!ruling || (!ruling.continue && !ruling.outcome)) return;
    const { policy, action, reason, outcome } = ruling;
    decisions.push({ entryId: entry.id, policy, action, reason, outcome, at: new Date(entry.at).toISOString() });
    if (action === "give-up") gaveUpOn = journal.requests;
    const drafts: Draft[] = [recordOf(ruling), ...ruling.entries];
    for (const draft of drafts)
      fold(journal, { ...draft, id: "replayed", parentId: null, at: entry.at }, undefined, rules.profile);
  }

  function accept(entry: Entry): void {
    if (isDecisionTrace(entry)) return;
    fold(journal, entry, recent.at(-1), rules.profile);
    if (recent.push(entry) > 2 * RECENT_ENTRIES) recent.splice(0, RECENT_ENTRIES);
  }

  async function endLull({ reply, held }: NonNullable<typeof lull>, next: Entry | undefined): Promise<void> {
    const wasJudgedLive = held.some(isDecisionTrace);
    const wentOn = next?.kind === "reply" && !wasJudgedLive;
    const wasRetried = reply.stop === "error" && wentOn && next.at - reply.at < OWN_RETRY_MS;
    if (!wasRetried && !(wentOn && succeeded(reply) && reply.calls.length > 0)) {
      const isAutomatic = next?.kind === "user" && !isUsersWords(next, held.at(-1));
      const message = isAutomatic ? next : wentOn ? held.find(({ kind }) => kind === "note") : undefined;
      const wasContinued = succeeded(reply) && message !== undefined && message.at - reply.at < CONTINUED_MS;
      const stop = await describeStop(journal, { ...rules, now: reply.at });
      const situation = situationAt({ ...stop, continuing: wasContinued }, reply);
      if (situation) await ask(situation, reply);
    }
    held.forEach(accept);
  }

  function* take(entry: Entry | undefined): Generator<Promise<void>> {
    if (lull) {
      if (entry && entry.kind !== "reply" && entry.kind !== "user") return void lull.held.push(entry);
      yield endLull(lull, entry);
      lull = undefined;
    }
    if (!entry) return;

    const before = entry.kind === "reply" && recent.at(-1);
    const request = before && situationAt({ type: "request" }, before, entry);
    if (request) yield ask(request, before);
    accept(entry);

    const { reply, openCalls } = journal.step;
    if (!reply || openCalls.size > 0 || (entry.kind !== "reply" && entry.kind !== "result")) return;
    const step = entry.kind === "result" && situationAt({ type: "step" }, entry);
    if (step) yield ask(step, entry);
    // After any other call the run goes on, unless that tool or a crash ends it.
    if (!succeeded(reply) || reply.calls.every(({ tool }) => tool === ANSWER_TOOL)) lull = { reply, held: [] };
  }

  return { decisions, take };
}

/** What a live keeper decided is left out, so that the replay's own decisions do not count twice. */
function isDecisionTrace(entry: Entry): boolean {
  if (entry.kind !== "record" && entry.kind !== "note") return false;
  return DECISION_TRACES.includes(entry.type) || draftsOnTrial(entry) !== undefined;
}
