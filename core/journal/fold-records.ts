import type { EntryOf, Usage } from "../../ports/transcript.ts";
import { STANDING_ANSWER } from "../session/own-names.ts";
import { foldGates } from "../work/gate-history.ts";
import { LOOP_ALLOWED, newCallStreak } from "./calls.ts";
import { foldFailureDecision, foldFailureRecord } from "./fold-failures.ts";
import { type Journal, newStreaks } from "./journal.ts";
import { countEarlierSpending, launchIn } from "./launch.ts";
import { decisionIn, queuedIn, type RecordedDecision, spentIn, type Timed } from "./records.ts";
import { nestedResultsIn } from "./results.ts";
import { addUsage, newTally } from "./tally.ts";

const RECENT_KEPT = 10;

/** Takes one of our own records into the journal. Any other is passed over. */
export function foldRecord(journal: Journal, record: EntryOf<"record">): void {
  const decision = decisionIn(record);
  if (decision) return foldDecision(journal, { ...decision, at: record.at });

  foldFailureRecord(journal, record);
  const nested = nestedResultsIn(record);
  if (nested) journal.step.nestedResults = { ...journal.step.nestedResults, ...nested.digests };
  const queued = queuedIn(record);
  if (queued) journal.queued.push(queued.text);
  const spent = spentIn(record);
  if (spent) {
    spend(journal, spent);
    addUsage(journal.booked, spent);
  }

  const launch = launchIn(record);
  if (!launch) return;
  const isSameRun = launch.runStartedAt === journal.launch?.runStartedAt;
  if (!isSameRun) journal.tallies.launch = newTally(launch.runStartedAt);
  countEarlierSpending(journal.tallies.launch, launch.spentBefore);
  if (launch.isRestart) {
    count(journal, "restarts");
    journal.sinceProgress.restarts++;
  }
  journal.launch = { ...launch, hasBegun: false, requestsBefore: journal.requests };
}

function foldDecision(journal: Journal, decision: Timed<RecordedDecision>): void {
  const { policy, action, rule, outcome } = decision;
  remember(journal, decision);
  if (rule) {
    journal.sinceProgress.rules.push(rule);
    journal.rulesSinceRequest.push(rule);
  }
  foldFailureDecision(journal, decision);
  foldGates(journal.work, decision);
  if (decision.check) journal.check = decision.check;
  if (action === "wait") count(journal, "waits");
  if (policy === "loop" && action === "warn" && !rule?.startsWith("stubborn-"))
    journal.calls.streak.warnedAt = journal.calls.count;
  if (rule === LOOP_ALLOWED) journal.calls.streak.timesAllowed++;
  if (policy === "budget" && action === "warn")
    journal.tallies.request.wasWarned = journal.tallies.launch.wasWarned = true;
  if (rule === STANDING_ANSWER) journal.assumed.push(decision.question ?? "");
  if (!outcome) return;

  // Work that finishes after its check has failed was not held to that check.
  if (outcome === "finished" && !journal.check?.passed) journal.check = undefined;
  journal.calls.streak = newCallStreak();
  if (outcome === "finished" || outcome === "asking") journal.sinceProgress = newStreaks();
}

export function remember({ recent }: Journal, item: Journal["recent"][number]): void {
  if (recent.push(item) > RECENT_KEPT) recent.shift();
}

export function spend({ tallies }: Journal, usage: Usage): void {
  addUsage(tallies.task, usage);
  addUsage(tallies.request, usage);
  addUsage(tallies.launch, usage);
}

export function count({ tallies }: Journal, what: "turns" | "nudges" | "waits" | "restarts" | "compactions"): void {
  tallies.task[what]++;
  tallies.request[what]++;
  tallies.launch[what]++;
}
