import type { HostProfile } from "../../ports/host-profile.ts";
import type { Entry } from "../../ports/transcript.ts";
import { type BranchReader, hasPlainResult } from "../session/active-branch.ts";
import { fold } from "../journal/fold.ts";
import { type Journal, newJournal } from "../journal/journal.ts";
import type { Timed } from "../journal/records.ts";
import { decisionIn } from "../journal/records.ts";
import { launchIn } from "../journal/launch.ts";

/** Something that was done about a run. `action` is a decision's, or "compact" or "restart". */
export type Incident = Timed<{ action: string; reason: string }>;

/** A branch's journal, and the course of its latest task. */
export interface Chronicle extends BranchReader {
  journal: Journal;
  /** The user's message that began the task. */
  task?: string;
  incidents: Incident[];
  /** The size in tokens of each request that the provider counted. */
  contextSizes: number[];
  /** The branch holds a decision or a launch of ours. */
  keepsRecords: boolean;
  /** The keeper has acted in the latest run, or a supervisor started it, so an end would be on record. */
  awaitsOutcome: boolean;
  /** Epoch ms of the latest entry. */
  lastAt: number;
}

export function newChronicle(profile: HostProfile): Chronicle {
  const journal = newJournal();
  let previous: Entry | undefined;

  const chronicle: Chronicle = {
    journal,
    incidents: [],
    contextSizes: [],
    keepsRecords: false,
    awaitsOutcome: false,
    lastAt: 0,
    readsResultsOf: (tool) => !hasPlainResult(tool, journal.step.reply, profile),

    add(entry) {
      const { task } = journal.tallies;
      fold(journal, entry, previous, profile);
      previous = entry;
      if (entry.kind === "user" && journal.tallies.task !== task)
        Object.assign(chronicle, { task: entry.text, incidents: [], contextSizes: [] });
      if (entry.kind === "reply" && entry.inputTokens) chronicle.contextSizes.push(entry.inputTokens);
      const incident = incidentIn(entry);
      if (incident) chronicle.incidents.push({ action: incident.action, reason: incident.reason, at: entry.at });
      const decision = decisionIn(entry);
      if (decision || launchIn(entry))
        Object.assign(chronicle, { keepsRecords: true, awaitsOutcome: !decision?.outcome });
      chronicle.lastAt = entry.at || chronicle.lastAt;
    },
  };
  return chronicle;
}

function incidentIn(entry: Entry): Omit<Incident, "at"> | undefined {
  if (entry.kind === "summary") return { action: "compact", reason: "the earlier conversation was summarised" };
  if (launchIn(entry)?.isRestart) return { action: "restart", reason: "the process had ended, and was started again" };
  const decision = decisionIn(entry);
  return decision && { action: decision.outcome ?? decision.action, reason: decision.reason };
}
