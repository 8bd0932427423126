import type { SessionVisitor, StartingRecord } from "../../ports/session-archive.ts";
import type { Entry } from "../../ports/transcript.ts";
import { activityIn } from "../journal/course.ts";
import type { Journal } from "../journal/journal.ts";
import { LAUNCH, launchIn } from "../journal/launch.ts";
import { failureOf } from "../journal/outcome.ts";
import { decisionIn } from "../journal/records.ts";
import { callInWords } from "../journal/report.ts";
import type { Vocabulary } from "../recovery/ports.ts";
import { succeeded } from "../session/context.ts";
import { oneLine } from "../text/quoting.ts";
import { dollars, duration, localTime } from "../text/wording.ts";
import { type Chronicle, newChronicle } from "./chronicle.ts";

const LONGEST_LINE = 300;

/** Where the latest supervised run begins. Its time and money need nothing from before. */
export const RUN_START: StartingRecord = {
  type: LAUNCH,
  accepts(record) {
    const launch = launchIn(record);
    return launch !== undefined && !launch.number && !launch.prompt;
  },
};

export interface ProgressLine {
  text: string;
  /** It tells of a failed check, whose output belongs after it. */
  isFailedCheck: boolean;
  /** It tells that the supervisor has started the process again. */
  isRestart: boolean;
}

/** Follows a run as its entries are written. */
export interface Progress extends SessionVisitor {
  chronicle: Chronicle;
  /**
   * A line, safe for a terminal, for each command, wait, check and decision since the last call. The first call gives
   * none: what a session held when we began to follow it is no news.
   */
  takeLines(): ProgressLine[];
  /** The line for something that happens at this time, with the time and the money used until then. */
  lineOf(text: string, at: number): string;
}

export function followProgress({ profile, companions }: Vocabulary): Progress {
  const chronicle = newChronicle(profile, companions);
  const { journal } = chronicle;
  let index = 0;
  let lines: ProgressLine[] | undefined;

  const progress: Progress = {
    chronicle,
    readsResultsOf: (tool) => chronicle.readsResultsOf(tool),

    onEntry(entry) {
      const incident = chronicle.incidents.at(-1);
      chronicle.add(entry, index++);
      if (!lines) return;
      const isFailedCheck = decisionIn(entry)?.check?.passed === false;
      const isRestart = launchIn(entry)?.isRestart === true;
      for (const text of happenings(entry, chronicle, incident))
        lines.push({ text: progress.lineOf(text, entry.at), isFailedCheck, isRestart });
    },

    takeLines: () => (lines ??= []).splice(0),

    lineOf(text, at) {
      const { startedAt, cost } = tallyToShow(journal);
      const used = `${duration(at - (startedAt || at)).padStart(7)} ${dollars(cost).padStart(7)}`;
      return `${localTime(at, at)} ${used}  ${oneLine(text, LONGEST_LINE)}`;
    },
  };
  return progress;
}

/** A supervised run counts as a whole, as its budget does. */
function tallyToShow({ tallies, launch }: Journal): Journal["tallies"]["task"] {
  return launch ? tallies.launch : tallies.task;
}

/** What an entry that the chronicle has just taken is worth a line for. `known` was the latest incident before it. */
function happenings(entry: Entry, { journal, incidents }: Chronicle, known: object | undefined): string[] {
  if (entry.kind === "reply" && succeeded(entry)) return entry.calls.map(callInWords);
  // While the host retries by itself, nothing else shows why the run is quiet.
  if (entry.kind === "reply") return journal.turn === "failed" ? [failureOf(journal)] : [];
  if (entry.kind === "user") return journal.request === entry ? [`you: ${entry.text}`] : [];
  const activity = activityIn(entry);
  if (activity) return [activity.doing];

  const decision = decisionIn(entry);
  const { outcome = "waiting", check } = decision ?? {};
  // Whoever prints these lines says how the run has ended, and that is not to be said twice.
  if (outcome !== "waiting") return check ? [`check: ${check.passed ? "passed" : "failed"}`] : [];
  const incident = incidents.at(-1);
  return incident && incident !== known ? [`${incident.action}: ${incident.reason}`] : [];
}
