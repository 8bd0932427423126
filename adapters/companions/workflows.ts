import { isObject, keepEnds } from "../../core/index.ts";
import type { CompanionRules, ThreadEnd } from "../../ports/companion.ts";
import { fieldsOf, labelled, refusal, stringOf } from "./fields.ts";
import { type Notification, notificationsIn } from "./notifications.ts";
import { parseObject, readRecord } from "./traces.ts";

const STEPS_QUOTED = 50;

/** The workflows of @tintinweb/pi-subagents: scripts that run agents, and keep a journal of the steps that are over. */
export const workflows: CompanionRules = {
  launch({ args: { script, ...options } }) {
    const label = stringOf(options.name) ?? stringOf(options.scriptPath) ?? "workflow";
    const resumes = stringOf(options.resumeFromRunId);
    return { kind: "workflow", label, prompt: stringOf(script) ?? "", options, resumes };
  },

  reader: (log) => ({
    onResult(result, _call, tracked) {
      if (!tracked) return;
      const { thread } = tracked;
      const id = stringOf(fieldsOf(result.details).taskId) ?? labelled(result.text, "Task ID");
      if (!id) return log.end(tracked, refusal(result));
      const earlier = log.find(thread.resumes ?? "")?.thread;
      if (earlier?.state === "loose" || earlier?.state === "failed") earlier.state = "superseded";
      log.started(tracked, id);
      thread.label = /^Workflow "(.{1,120})" started/m.exec(result.text)?.[1] ?? thread.label;
      thread.extraPath = labelled(result.text, "Script");
      thread.outputPath = journalBeside(thread.extraPath, id);
    },

    onEntry(entry) {
      for (const notification of notificationsIn(entry)) {
        const tracked = log.find(notification.id);
        if (tracked?.thread.state !== "loose") continue;
        log.end(tracked, endingOf(notification));
        log.deliver(tracked);
      }
    },
  }),

  advice: () =>
    "Run the script again without the steps that its journal shows as done. A run id is dead after a restart or reload, so resumeFromRunId will be refused.",

  async traces({ extraPath: script, outputPath }, { files }) {
    const found = script ? [{ note: `Script ${script} ${(await files.info(script)) ? "exists" : "is missing"}` }] : [];
    const journal = await readRecord(files, outputPath);
    if (journal === undefined)
      return [...found, { note: `No journal was found${outputPath ? ` at ${outputPath}` : ""}` }];
    const steps = journal.split("\n").map(parseObject).filter(isObject);
    const lines = steps.slice(-STEPS_QUOTED).map(({ index, ok, text }) => {
      return `step ${Number(index) + 1} ${ok ? "done" : "failed"}: ${keepEnds(stringOf(text) ?? "", 1000)}`;
    });
    return [
      ...found,
      { note: `Journal ${outputPath} records ${steps.length} of its steps`, excerpt: lines.join("\n") },
    ];
  },
};

/** The journal is not named in the session. It lies beside the copy of the script that the run made. */
function journalBeside(scriptPath: string | undefined, runId: string): string | undefined {
  const script = `${runId}.workflow.js`;
  if (!scriptPath?.endsWith(script)) return undefined;
  const folder = scriptPath.slice(0, -script.length);
  return `${folder}${runId}.workflow.jsonl`;
}

function endingOf({ status, summary, result, error }: Notification): ThreadEnd {
  if (status !== "completed") return { state: "failed", evidence: error ? `${status}: ${error}` : status, error };
  // A failed step gives the script null, so a run can complete though every one of its agents failed.
  if (/\b0\/[1-9]\d* agents\b/.test(summary)) return { state: "failed", evidence: "completed, but no agent succeeded" };
  return { state: "finished", evidence: summary || status, result };
}
