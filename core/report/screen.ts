import type { Report } from "../journal/report.ts";
import { count } from "../text/wording.ts";
import type { Chronicle } from "./chronicle.ts";
import { labelled, lastLines, rowsOf, wrap } from "./layout.ts";
import type { NextStep } from "./next.ts";
import {
  activityInWords,
  changesInWords,
  type ChangedFile,
  costInWords,
  fileInWords,
  incidentsInWords,
  objectionBesideQuestion,
  reviewInWords,
  shortCount,
  timeInWords,
} from "./phrases.ts";
import { timeline } from "./timeline.ts";

/** A screen of 80 by 24, less the margins of a host's own window and a row for the prompt. */
const COLUMNS = 78;
const ROWS = 23;
const LABEL_COLUMNS = 10;
const VALUE_COLUMNS = COLUMNS - LABEL_COLUMNS;
const LEAST_TIMELINE_ROWS = 3;
const LEAST_FILE_ROWS = 5;
const CHART_COLUMNS = 40;
const BARS = "▁▂▃▄▅▆▇█";

export interface ScreenExtras {
  next: NextStep;
  /** Epoch ms. */
  now: number;
  /** What the failed check printed. */
  checkOutput?: string;
  /** The command that lists all the changed files. */
  listCommand?: string;
}

/** A part of the screen, as its lines when it is given some rows beyond the fewest that it needs. */
type ScreenPart = (spareRows: number) => string[];

/**
 * A report as lines that are safe for a terminal. They fit one screen where that leaves out no prompt, no file to look
 * at and none of the first few changes. A command is never broken, so that it can be copied.
 */
export function reportScreen(report: Report, chronicle: Chronicle, extras: ScreenExtras): string[] {
  const { next, now, checkOutput, listCommand } = extras;
  const { outcome, reason, question, check, review, lookAt, assumed } = report;
  const parts = [
    text("Outcome", `${outcome}: ${reason}`, 3, 3),
    text("Now", report.now && activityInWords(report.now, now), 2),
    text("Question", question, 10, 3),
    changesPart(report, listCommand),
    list(
      "Look at",
      lookAt.map(({ path, reason: why }) => `${path}: ${why}`),
      4,
    ),
    text("Answer", report.answer === question ? undefined : report.answer, 10, 2),
    text("Check", check && `${check.passed ? "passed" : "failed"}: ${check.command}`),
    outputPart(checkOutput),
    text("Review", review && reviewInWords(review)),
    text("Objection", objectionBesideQuestion(report), 10, 3),
    list("Assumed", assumed),
    promptsPart(report, chronicle),
    text("Session", report.sessionId),
    text("Time", timeInWords(report, chronicle, now)),
    text("Cost", costInWords(report)),
    text("Context", chartOf(chronicle.contextSizes)),
    timelinePart(report, chronicle, now),
  ];
  const closing = ["", next.lead, ...(next.command === undefined ? [] : [`  ${next.command}`])];
  return [...fitted(parts, ROWS - rowsIn(closing)), ...closing];
}

function rowsIn(lines: readonly string[]): number {
  return lines.reduce((rows, line) => rows + rowsOf(line, COLUMNS), 0);
}

/** Hands out the spare rows one at a time, in turn, to the parts that can use one. */
function fitted(parts: readonly ScreenPart[], rows: number): string[] {
  const shown = parts.map((part) => part(0));
  for (let round = 1; round <= ROWS; round++) {
    for (const [index, part] of parts.entries()) {
      if (rowsIn(shown.flat()) >= rows) return shown.flat();
      shown[index] = part(round);
    }
  }
  return shown.flat();
}

function text(label: string, value: string | undefined, mostLines = 1, leastLines = 1): ScreenPart {
  return (spare) =>
    value ? labelled(label, LABEL_COLUMNS, wrap(value, VALUE_COLUMNS, Math.min(mostLines, leastLines + spare))) : [];
}

function list(label: string, items: readonly string[], mostLinesEach = 1): ScreenPart {
  const lines = labelled(
    label,
    LABEL_COLUMNS,
    items.flatMap((item) => wrap(item, VALUE_COLUMNS, mostLinesEach)),
  );
  return () => lines;
}

function changesPart({ changes }: Report, listCommand: string | undefined): ScreenPart {
  return (spare) => {
    if (!changes) return [];
    const { files } = changes;
    const rows = LEAST_FILE_ROWS + spare;
    const listed = files.length <= rows ? files : files.slice(0, rows - 1);
    const rest = files.length - listed.length;
    return labelled("Changes", LABEL_COLUMNS, [
      changesInWords(changes),
      ...listed.map(fileRow),
      ...(rest > 0 ? [`… ${rest} more${listCommand ? `: ${listCommand}` : ""}`] : []),
    ]);
  };
}

function fileRow(file: ChangedFile): string {
  const start = file.status.padEnd("modified ".length);
  return start + wrap(fileInWords(file), VALUE_COLUMNS - start.length, 1).join("");
}

/** The last lines of what a failed check printed. */
function outputPart(output: string | undefined): ScreenPart {
  const lines = lastLines(output).flatMap((line) => wrap(line, VALUE_COLUMNS, 1));
  return (spare) => labelled("", LABEL_COLUMNS, lines.slice(-(1 + spare)));
}

function promptsPart({ task, prompts }: Report, { journal: { keepsRecords, requests } }: Chronicle): ScreenPart {
  // Only a recorded outcome ends a task, so a session made without us is one task however much was asked in it.
  if (!keepsRecords && requests > 1) return text("Task", `the whole session, with ${count(requests, "request")}`);
  if (prompts.length <= 1) return text("Task", task);
  return list(
    "Prompts",
    prompts.map(({ text: prompt, outcome }) => `${outcome}: ${prompt}`),
  );
}

function timelinePart(report: Report, chronicle: Chronicle, now: number): ScreenPart {
  // The decision that ended the run is the first line already.
  const endsRun = chronicle.incidents.at(-1)?.reason === chronicle.journal.ending?.reason;
  const incidents = chronicle.incidents.slice(0, endsRun ? -1 : undefined);
  const counts =
    incidentsInWords(report, chronicle) ||
    (incidents.length > 0 ? count(incidents.length, "decision") : "nothing had to be done");
  return (spare) => [...text("Timeline", counts)(0), ...timeline(incidents, LEAST_TIMELINE_ROWS + spare, COLUMNS, now)];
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
  return `${bars} peak ${shortCount(peak)}, last ${shortCount(sizes.at(-1) ?? 0)}`;
}
