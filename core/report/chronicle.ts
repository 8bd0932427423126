import type { Companion } from "../../ports/companion.ts";
import type { HostProfile } from "../../ports/host-profile.ts";
import type { Entry } from "../../ports/transcript.ts";
import { foldWake, repeatsEnding } from "../journal/course.ts";
import { fold } from "../journal/fold.ts";
import { type Journal, newJournal } from "../journal/journal.ts";
import { launchIn } from "../journal/launch.ts";
import { decisionIn, resumedIn, type Timed } from "../journal/records.ts";
import { type BranchReader, hasPlainResult } from "../session/active-branch.ts";

/** Something that befell a run, or was done about it. `action` is a decision's or an outcome, or one named below. */
export type Incident = Timed<{ action: string; reason: string }>;

export const FAILED_CHECK = "check";
export const OBJECTION = "review";
export const CRASH = "crash";

/** A branch's journal, with what only a report needs of its latest task. */
export interface Chronicle extends BranchReader {
  journal: Journal;
  incidents: Incident[];
  /** The size in tokens of each request that the provider counted. */
  contextSizes: number[];
  /** Where the entry that last moved the run stands among all the session's entries, or -1. */
  movedIndex: number;
}

export function newChronicle(profile: HostProfile, companions: readonly Companion[] = []): Chronicle {
  const journal = newJournal();
  let previous: Entry | undefined;

  const chronicle: Chronicle = {
    journal,
    incidents: [],
    contextSizes: [],
    movedIndex: -1,
    readsResultsOf: (tool) => !hasPlainResult(tool, journal.step.reply, profile),

    add(entry, index) {
      const { movedBy } = journal;
      const { task } = journal.tallies;
      const incident = incidentIn(entry, journal);
      fold(journal, entry, previous, profile);
      foldWake(journal, entry, companions);
      previous = entry;
      if (journal.movedBy !== movedBy) chronicle.movedIndex = index;
      if (entry.kind === "user" && journal.tallies.task !== task)
        [chronicle.incidents, chronicle.contextSizes] = [[], []];
      if (entry.kind === "reply" && entry.inputTokens) chronicle.contextSizes.push(entry.inputTokens);
      if (incident) chronicle.incidents.push({ ...incident, at: entry.at });
    },
  };
  return chronicle;
}

/** `before` is the journal up to this entry. */
function incidentIn(entry: Entry, before: Journal): Omit<Incident, "at"> | undefined {
  if (entry.kind === "summary") return { action: "compact", reason: "the earlier conversation was summarised" };
  if (entry.kind !== "record") return undefined;
  const decision = decisionIn(entry);
  if (decision) {
    const { action, outcome, reason, check, review } = decision;
    // A prompt that has finished shows in its own row.
    if (outcome === "finished" || repeatsEnding(decision, before)) return undefined;
    if (check?.passed === false) return { action: FAILED_CHECK, reason };
    return { action: review?.objection === undefined ? (outcome ?? action) : OBJECTION, reason };
  }
  const launch = launchIn(entry);
  if (launch?.isRestart || resumedIn(entry)?.afterCrash)
    return { action: CRASH, reason: "the process had ended, and was started again" };
  // After a reboot no supervisor was left to restart it, so the crash shows only in the ending that is missing.
  const followsCrash = launch && launch.runStartedAt !== before.runStartedAt && before.awaitsOutcome;
  return followsCrash ? { action: CRASH, reason: "the run had ended with no outcome, and was resumed" } : undefined;
}
