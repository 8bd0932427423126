import type { Report } from "../journal/report.ts";
import { oneLine } from "../text/quoting.ts";
import { count, dollars, duration, localTime } from "../text/wording.ts";
import { type Chronicle, CRASH, FAILED_CHECK, OBJECTION } from "./chronicle.ts";

/* The parts of a report in words, as the screen, the Markdown and the closing lines of a run all give them. */

export const OUTCOME_WORDS: Record<Report["outcome"], string> = {
  finished: "Finished",
  "gave-up": "Gave up",
  asking: "Needs an answer",
  "over-budget": "Over budget",
  stopped: "Stopped",
  crashed: "Crashed",
  running: "Still running",
  waiting: "Still waiting",
};

/** "3 files changed, 1 commit". */
export function changesInWords({ files, commits }: NonNullable<Report["changes"]>): string {
  const changed = files.length === 0 ? "nothing has changed" : `${count(files.length, "file")} changed`;
  return commits === 0 ? changed : `${changed}, ${count(commits, "commit")}`;
}

export type ChangedFile = NonNullable<Report["changes"]>["files"][number];

export function fileInWords({ path, from, notKept }: ChangedFile): string {
  return `${from === undefined ? "" : `${from} -> `}${path}${notKept === undefined ? "" : ` (not kept: ${notKept})`}`;
}

export function reviewInWords({ rounds, accepted, objection }: NonNullable<Report["review"]>): string {
  const verdict = accepted ? "accepted" : objection === undefined ? "gave no verdict" : "objects";
  return `${verdict}, after ${count(rounds, "round")}`;
}

/** The review's objection, unless the question that the run ended on quotes it already. */
export function objectionBesideQuestion({ review, question }: Report): string | undefined {
  const objection = review?.accepted ? undefined : review?.objection;
  return objection && question?.includes(oneLine(objection, objection.length)) ? undefined : objection;
}

export function hasUnsentPrompts({ prompts }: Report): boolean {
  return prompts.some(({ outcome }) => outcome === "unsent");
}

export function timeInWords(report: Report, { journal }: Chronicle, now: number): string {
  const { startedAt, endedAt, waitingUntil, turns } = report;
  const start = Date.parse(startedAt);
  const end = report.now ? now : endedAt ? Date.parse(endedAt) : (journal.movedBy?.at ?? start);
  const wait = waitingUntil ? `; waits until ${localTime(Date.parse(waitingUntil), now)}` : "";
  return `${duration(end - start)} from ${localTime(start, now)}, ${count(turns, "turn")}${wait}`;
}

export function costInWords({ cost, tokens: { input, output, cacheRead, cacheWrite } }: Report): string {
  const cached = `; cache ${shortCount(cacheRead)} read, ${shortCount(cacheWrite)} written`;
  return `${dollars(cost)}; tokens ${shortCount(input)} in, ${shortCount(output)} out${cacheRead + cacheWrite > 0 ? cached : ""}`;
}

/** "2 failed checks, 1 wait, 1 crash". Empty when there was none of them. */
export function incidentsInWords({ waits, nudges, compactions, outcome }: Report, { incidents }: Chronicle): string {
  const times = (wanted: string): number => incidents.filter(({ action }) => action === wanted).length;
  const crashes = times(CRASH) + (outcome === "crashed" ? 1 : 0);
  const amounts = {
    "failed check": times(FAILED_CHECK),
    objection: times(OBJECTION),
    wait: waits,
    nudge: nudges,
    repair: times("repair"),
    compaction: compactions,
  };
  return [
    ...Object.entries(amounts).flatMap(([noun, amount]) => (amount > 0 ? count(amount, noun) : [])),
    ...(crashes > 0 ? [crashes === 1 ? "1 crash" : `${crashes} crashes`] : []),
  ].join(", ");
}

/** "for 12m 5s: bash: npm test". */
export function activityInWords({ doing, since }: NonNullable<Report["now"]>, now: number): string {
  return `for ${duration(now - Date.parse(since))}: ${doing}`;
}

/** "950", "12k", "1.3M". */
export function shortCount(tokens: number): string {
  return tokens.toLocaleString("en", { notation: "compact" }).replace("K", "k");
}
