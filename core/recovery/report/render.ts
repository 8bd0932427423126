import type { Thread, Trace } from "../../../ports/companion.ts";
import type { RunCourse } from "../../journal/course.ts";
import { keepEnds } from "../../text/quoting.ts";
import { type Findings, type Result, threadsIn } from "../analysis/findings.ts";
import { nameOf, tally } from "../messages/notices.ts";
import { quoteCall } from "../messages/prompt.ts";
import type { RecoveryEvidence } from "./evidence.ts";
import type { Probe } from "./git.ts";
import { fenced, inline, slug, table } from "./markdown.ts";

/** Keeps a text whole in a file of this name beside the report. */
export type AttachText = (name: string, text: string) => void;

type ReportSection = string | false | undefined;

const QUOTED_CHARS = 4000;
const SETTLED_LISTED = 100;

const ENDINGS: Record<RunCourse["turn"], string> = {
  none: "Nothing has been asked.",
  answered: "The last turn got its reply.",
  aborted: "The last turn was aborted, by the user or by a shutdown.",
  failed: "The last turn was cut off by an error from the provider:",
  unanswered: "The last turn never got its reply: the process ended first.",
  calling: "The last turn never got its reply: the process ended first.",
};

/** The report, in Markdown. Without `attach` it stands alone, and quotes prompts and results in full. */
export function renderReport({ source, findings, traces, probe }: RecoveryEvidence, attach?: AttachText): string {
  const loose = threadsIn(findings, "loose", "failed");
  const { span, lastRequest, lastReply } = findings;

  function quote(title: string, name: string, text: string | undefined): ReportSection[] {
    if (!text) return [];
    attach?.(name, text);
    return attach
      ? [`${title}, saved whole in ${name}:`, fenced(keepEnds(text, QUOTED_CHARS))]
      : [`${title}:`, fenced(text)];
  }

  function resultBlocks({ thread, text, delivered }: Result, index: number): ReportSection[] {
    return [
      `### ${index + 1}. ${inline(nameOf(thread))}`,
      delivered ? "The model was sent this and never answered." : "The model was never sent this.",
      ...quote("Result", `results/${index + 1}-${slug(thread.label, 40)}.md`, text),
      ...traceBlocks(traces.get(thread)),
    ];
  }

  function threadBlocks(thread: Thread, index: number): ReportSection[] {
    const file = `prompts/${index + 1}-${slug(thread.label, 40)}`;
    const isResumedAgent = thread.kind === "agent" && thread.resumes !== undefined;
    const title = isResumedAgent
      ? "Resume prompt"
      : { agent: "Prompt", workflow: "Script", job: "Command", watch: "Check", process: "Command" }[thread.kind];
    return [
      `### ${index + 1}. ${inline(nameOf(thread))}`,
      facts({
        "Run by": thread.companion,
        Started: timeOf(thread.startedAt),
        Folder: thread.cwd,
        Process: thread.pid?.toString(),
        Options: Object.keys(thread.options).length > 0 ? JSON.stringify(thread.options) : undefined,
      }),
      ...quote(title, `${file}.md`, thread.prompt),
      ...quote("Original spawn prompt", `${file}-original-spawn.md`, thread.spawnPrompt),
      isResumedAgent && thread.spawnPrompt === undefined && "The original spawn prompt is not in this session.",
      ...quote("Steering", `${file}-steering.md`, thread.steering?.join("\n\n")),
      ...traceBlocks(traces.get(thread)),
    ];
  }

  const blocks = [
    "# Recovery report",
    facts({
      Session: source.id,
      Folder: source.cwd,
      Source: source.path || "not saved",
      "Subagent of": source.spawnedBy,
      Span: span.to ? `${timeOf(span.from)} to ${timeOf(span.to)}` : undefined,
      Outcome: `${findings.outcome} (${findings.reason})`,
      "Malformed lines": String(findings.malformedLines),
      "To recover": tally(findings) || "nothing",
    }),
    ...section("Ending", endingBlocks(findings)),
    ...section("Last user request", [lastRequest && fenced(keepEnds(lastRequest, QUOTED_CHARS * 5))]),
    ...section("Last assistant text", [lastReply && fenced(keepEnds(lastReply, QUOTED_CHARS))]),
    ...section(
      "Interrupted calls: outcome unknown, check before repeating",
      findings.interruptedCalls.map((call) => fenced(quoteCall(call, QUOTED_CHARS))),
    ),
    ...section("Results not acted on", findings.unactedResults.flatMap(resultBlocks)),
    ...section("Loose threads", [loose.length > 0 && looseTable(loose, findings), ...loose.flatMap(threadBlocks)]),
    ...section("Repositories", repositoryBlocks(probe)),
    ...section("Finished", listBlocks(threadsIn(findings, "finished"), SETTLED_LISTED)),
    ...section("Not started", listBlocks(threadsIn(findings, "not-started"), SETTLED_LISTED)),
    ...section("Live: do not relaunch", listBlocks(threadsIn(findings, "live"))),
    ...section("Superseded", listBlocks(threadsIn(findings, "superseded"))),
    ...section("Scheduled", listBlocks(threadsIn(findings, "scheduled"))),
  ];
  return `${blocks.join("\n\n")}\n`;
}

function endingBlocks({ outcome, course: { turn, lastReply } }: Findings): ReportSection[] {
  if (turn === "failed") return [ENDINGS.failed, lastReply?.error && fenced(keepEnds(lastReply.error, QUOTED_CHARS))];
  return [outcome === "running" || outcome === "waiting" ? "The run is under way." : ENDINGS[turn]];
}

function section(title: string, blocks: readonly ReportSection[]): string[] {
  const present = blocks.flatMap((block) => block || []);
  return present.length > 0 ? [`## ${title}`, ...present] : [];
}

function facts(values: Record<string, string | undefined>): string {
  return Object.entries(values)
    .flatMap(([name, value]) => (value ? `- ${name}: ${inline(value)}` : []))
    .join("\n");
}

function looseTable(threads: readonly Thread[], findings: Findings): string {
  const rows = threads.map((thread) => [...rowOf(thread), findings.rulesOf(thread).advice(thread)]);
  return table(["Kind", "Id", "Label", "State", "Evidence", "Suggestion"], rows);
}

function listBlocks(threads: readonly Thread[], limit = Infinity): ReportSection[] {
  if (threads.length === 0) return [];
  const rows = threads.slice(-limit).map(rowOf);
  const earlier = threads.length - rows.length;
  return [
    table(["Kind", "Id", "Label", "State", "Evidence"], rows),
    earlier > 0 && `${earlier} earlier ones are left out.`,
  ];
}

function rowOf({ kind, id = "none", label, state, evidence, abandoned }: Thread): string[] {
  return [kind, id, label, abandoned ? `${state}, on an abandoned branch` : state, evidence];
}

function traceBlocks(traces: readonly Trace[] = []): ReportSection[] {
  return traces.flatMap(({ note, excerpt }) => (excerpt ? [`${inline(note)}:`, fenced(excerpt)] : `${inline(note)}.`));
}

function repositoryBlocks({ repositories, problem }: Probe): ReportSection[] {
  return [
    repositories.length > 0 && "Nothing was fetched, so what is said of an upstream may be stale.",
    ...repositories.flatMap(({ path, status, commits, worktrees, hasFilters }) => [
      `### ${inline(path)}`,
      status === undefined ? "Its status could not be read." : fenced(status),
      hasFilters && "Git's filters were not run, so a file behind one, such as Git LFS, may wrongly show as changed.",
      commits && fenced(commits),
      worktrees.length > 0 && `Other worktrees: ${inline(worktrees.join(", "), 2000)}`,
    ]),
    problem && inline(problem),
  ];
}

/** A time comes from outside too, and may lie beyond what a date can hold. */
function timeOf(time: number): string {
  return new Date(time).toJSON() ?? "unknown";
}
