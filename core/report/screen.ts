import type { Report } from "../journal/report.ts";
import { count, dollars, duration, localTime } from "../text/wording.ts";
import type { Chronicle } from "./chronicle.ts";
import { labelled, wrap } from "./layout.ts";
import type { NextStep } from "./next.ts";
import { timeline } from "./timeline.ts";

/** A screen of 80 by 24, less the margins of a host's own window and a row for the prompt. */
const COLUMNS = 78;
const ROWS = 23;
const LABEL_COLUMNS = 10;
const LEAST_TIMELINE_ROWS = 3;
const CHART_COLUMNS = 40;
const BARS = "▁▂▃▄▅▆▇█";

/** A report as the lines of one screen, safe for a terminal. The command is never broken, so that it can be copied. */
export function reportScreen(report: Report, chronicle: Chronicle, next: NextStep, now: number): string[] {
  const { outcome, reason, question, check, sessionId } = report;
  const row = (label: string, text: string | undefined, mostLines = 1): string[] =>
    text ? labelled(label, LABEL_COLUMNS, wrap(text, COLUMNS - LABEL_COLUMNS, mostLines)) : [];
  // The decision that ended the run is the first line already.
  const incidents = chronicle.incidents.slice(0, chronicle.incidents.at(-1)?.action === outcome ? -1 : undefined);

  const summary = [
    ...row("Outcome", `${outcome}: ${reason}`, 3),
    ...row("Question", question, 4),
    ...row("Check", check && `${check.passed ? "passed" : "failed"}: ${check.command}`),
    ...row("Task", taskOf(chronicle)),
    ...row("Session", sessionId),
    ...row("Time", timeOf(report, chronicle, now)),
    ...row("Cost", costOf(report)),
    ...row("Context", chartOf(chronicle.contextSizes)),
    ...row("Timeline", countsOf(report, chronicle) || (incidents.length > 0 ? "as follows" : "nothing had to be done")),
  ];
  const command = next.command === undefined ? [] : [`  ${next.command}`];
  const closingRows = 2 + Math.ceil((command[0]?.length ?? 0) / COLUMNS);
  const rows = Math.max(LEAST_TIMELINE_ROWS, ROWS - summary.length - closingRows);
  return [...summary, ...timeline(incidents, rows, COLUMNS, now), "", next.lead, ...command];
}

/** Only a recorded outcome ends a task, so a session made without us is one task however much was asked in it. */
function taskOf({ task, keepsRecords, journal: { requests } }: Chronicle): string | undefined {
  return keepsRecords || requests <= 1 ? task : `the whole session, with ${count(requests, "request")}`;
}

function timeOf({ outcome, startedAt, endedAt, waitingUntil, turns }: Report, { lastAt }: Chronicle, now: number) {
  const start = Date.parse(startedAt);
  const isLive = outcome === "running" || outcome === "waiting";
  const end = isLive ? now : endedAt ? Date.parse(endedAt) : lastAt;
  const wait = waitingUntil ? `; waits until ${localTime(Date.parse(waitingUntil), now)}` : "";
  return `${duration(end - start)} from ${localTime(start, now)}, ${count(turns, "turn")}${wait}`;
}

function costOf({ cost, tokens: { input, output, cacheRead, cacheWrite } }: Report): string {
  const cache = cacheRead + cacheWrite > 0 ? `; cache ${short(cacheRead)} read, ${short(cacheWrite)} written` : "";
  return `${dollars(cost)}; tokens ${short(input)} in, ${short(output)} out${cache}`;
}

/** One bar for each request, or for the largest of several where there are many. */
function chartOf(sizes: readonly number[]): string | undefined {
  if (sizes.length === 0) return undefined;
  const columns = Math.min(sizes.length, CHART_COLUMNS);
  const heights = Array.from({ length: columns }, () => 0);
  for (const [index, size] of sizes.entries()) {
    const column = Math.floor((index * columns) / sizes.length);
    heights[column] = Math.max(size, heights[column] ?? 0);
  }
  const peak = Math.max(...heights);
  const bars = heights.map((height) => BARS.charAt(Math.ceil((height / peak) * BARS.length) - 1)).join("");
  return `${bars} peak ${short(peak)}, last ${short(sizes.at(-1) ?? 0)}`;
}

function countsOf({ waits, nudges, compactions, restarts }: Report, { incidents }: Chronicle): string {
  const repairs = incidents.filter(({ action }) => action === "repair").length;
  return Object.entries({ wait: waits, nudge: nudges, repair: repairs, compaction: compactions, restart: restarts })
    .flatMap(([noun, amount]) => (amount > 0 ? count(amount, noun) : []))
    .join(", ");
}

/** "950", "12k", "1.3M". */
function short(tokens: number): string {
  return tokens.toLocaleString("en", { notation: "compact" }).replace("K", "k");
}
