import type { Report } from "../journal/report.ts";
import { fenced } from "../recovery/report/markdown.ts";
import { keepEnds, oneLine } from "../text/quoting.ts";
import type { Chronicle } from "./chronicle.ts";
import {
  activityInWords,
  changesInWords,
  costInWords,
  fileInWords,
  incidentsInWords,
  objectionBesideQuestion,
  OUTCOME_WORDS,
  reviewInWords,
  timeInWords,
} from "./phrases.ts";

/** With these, all but the rarest report fits the 65,536 characters of a pull request's text on GitHub. */
const ITEMS_LISTED = 100;
const BLOCK_CHARS = 6000;

/**
 * A report for a job summary or a pull request. All outside text stands in code spans or fences, where it makes no
 * link, image, mention or reference to an issue. A failed check's output is left out, as it has met no redactor.
 */
export function reportMarkdown(report: Report, chronicle: Chronicle, now: number): string {
  const { outcome, reason, cause, question, changes, lookAt, answer, check, review, assumed, prompts } = report;
  const blocks = [
    `## ${OUTCOME_WORDS[outcome]}`,
    facts({
      Outcome: `${outcome}: ${code(reason, 1000)}`,
      Cause: cause,
      Now: report.now && code(activityInWords(report.now, now)),
      Changes: changes && changesInWords(changes),
      Check: check && `${check.passed ? "passed" : "failed"}: ${code(check.command)}`,
      Review: review && reviewInWords(review),
    }),
    quoted("Question", question),
    listed("Changes", changes?.files ?? [], (file) => `${file.status} ${code(fileInWords(file))}`),
    listed("Look at", lookAt, ({ path, reason: why }) => `${code(path)}: ${code(why)}`),
    quoted("Objection", objectionBesideQuestion(report)),
    quoted("Answer", answer === question ? undefined : answer),
    listed("Questions that got the standing answer", assumed, (asked) => code(asked)),
    prompts.length > 1
      ? listed("Prompts", prompts, (prompt) => `${prompt.outcome}: ${code(prompt.text)}`)
      : quoted("Task", report.task),
    "### The run",
    facts({
      Session: code(report.sessionId),
      Time: timeInWords(report, chronicle, now),
      Cost: costInWords(report),
      Timeline: incidentsInWords(report, chronicle),
    }),
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}

function facts(values: Record<string, string | undefined>): string {
  return Object.entries(values)
    .flatMap(([name, value]) => (value ? `- ${name}: ${value}` : []))
    .join("\n");
}

function quoted(title: string, text: string | undefined): string {
  return text ? `### ${title}\n\n${fenced(keepEnds(text, BLOCK_CHARS))}` : "";
}

function listed<Item>(title: string, items: readonly Item[], lineOf: (item: Item) => string): string {
  if (items.length === 0) return "";
  const lines = items.slice(0, ITEMS_LISTED).map(lineOf);
  if (items.length > lines.length) lines.push(`and ${items.length - lines.length} more`);
  return `### ${title}\n\n${lines.map((line) => `- ${line}`).join("\n")}`;
}

/** A code span with more backticks around it than any run within it. */
function code(text: string, maxChars = 200): string {
  const line = oneLine(text, maxChars) || " ";
  const ticks = "`".repeat(1 + Math.max(0, ...(line.match(/`+/g) ?? []).map((run) => run.length)));
  return ticks.length === 1 ? `\`${line}\`` : `${ticks} ${line} ${ticks}`;
}
