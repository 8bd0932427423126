import type { CompanionReader, CompanionRules, Thread, ThreadLog, Tracked } from "../../ports/companion.ts";
import { fieldsOf, objectsIn, refusal, stringOf } from "./fields.ts";
import { RUN_NOTICE } from "./names.ts";
import { logTail, parseObject, readRecord } from "./traces.ts";

const WORKFLOW = "workflow";
const NOTICE_HEADING = /^Background tasks? (completed|failed|paused|stopped)\b.*/;

/** The unscoped pi-subagents package. Its background runs are processes of their own, which outlive Pi. */
export const detachedAgents: CompanionRules = {
  reader,

  launch({ args: { task, workflowScript, ...options } }) {
    if (options.action !== undefined) return undefined;
    const isWorkflow = Boolean(workflowScript || options.workflowScriptPath || options.workflow);
    const prompt = stringOf(workflowScript) ?? stringOf(task) ?? stringOf(options.workflow) ?? "";
    const name = stringOf(options.agent) ?? (isWorkflow ? WORKFLOW : "subagent");
    const label = prompt ? `${name}: ${prompt}` : name;
    return { kind: isWorkflow ? "workflow" : "agent", label, prompt, options, cwd: stringOf(options.cwd) };
  },

  advice: () =>
    "It can outlive Pi. Check its status file and output first, and relaunch only what is neither done nor running.",

  async stillRunning({ extraPath }, { files, processes }) {
    const { pid, state } = parseObject(await readRecord(files, extraPath)) ?? {};
    if (!extraPath || typeof pid !== "number" || (state !== "running" && state !== "queued")) return undefined;
    const seenAt = (await files.info(extraPath))?.modifiedAt ?? 0;
    return processes.isAlive(pid, seenAt) ? `${state} in process ${pid}` : undefined;
  },

  async traces({ extraPath, outputPath }, { files }) {
    if (!extraPath) return [];
    const state = stringOf(parseObject(await readRecord(files, extraPath))?.state);
    const status = { note: `Status file ${extraPath} ${state ? `says: ${state}` : "is missing or unreadable"}` };
    return [status, ...(await logTail(files, "Output", outputPath))];
  },
};

function reader(log: ThreadLog): CompanionReader {
  /** Background runs that have not ended, oldest first, with the name by which a notice will call each. */
  const running = new Map<Tracked, string>();

  function onNotice(details: unknown, text: string, isDelivered: boolean): void {
    function end(tracked: Tracked | undefined, status: unknown): void {
      if (!tracked || typeof status !== "string") return;
      running.delete(tracked);
      if (status === "completed") log.end(tracked, { state: "finished", evidence: status, result: text });
      else log.end(tracked, { state: "failed", evidence: status, result: text, error: text });
      if (isDelivered) log.deliver(tracked);
    }

    const runs = objectsIn(fieldsOf(details).runs);
    for (const { runId, status } of runs) end(log.find(stringOf(runId) ?? ""), status);
    if (runs.length > 0) return;
    // Older releases give no details. The first line names the agents, and the rest may mention a run's id.
    const [heading = "", status] = NOTICE_HEADING.exec(text) ?? [];
    for (const [, name = ""] of heading.matchAll(/\*\*(.+?)\*\*/g)) end(runCalled(name, text), status);
  }

  function runCalled(name: string, text: string): Tracked | undefined {
    // Several agents in one run are called "parallel:a+b" or "chain:a->b".
    const named = [...running].filter(([, called]) => name === called || name.startsWith(`${called}:`));
    const mentioned = named.find(([{ thread }]) => thread.id !== undefined && text.includes(thread.id));
    return (mentioned ?? named[0])?.[0];
  }

  return {
    onResult(result, _call, tracked) {
      if (!tracked) return;
      const details = fieldsOf(result.details);
      const folder = stringOf(details.asyncDir);
      const id = stringOf(details.asyncId) ?? (folder && stringOf(details.runId));
      if (id) {
        log.started(tracked, id);
        running.set(tracked, noticeNameOf(tracked.thread, details.mode));
        if (folder)
          Object.assign(tracked.thread, { outputPath: `${folder}/output-0.log`, extraPath: `${folder}/status.json` });
        return;
      }
      const runs = objectsIn(details.results);
      if (result.isError && runs.length === 0) return log.end(tracked, refusal(result));
      const failed = result.isError || runs.some(({ exitCode }) => typeof exitCode === "number" && exitCode !== 0);
      if (failed) log.end(tracked, { state: "failed", evidence: result.text, error: result.text });
      else log.end(tracked, { state: "finished", evidence: "completed", result: result.text });
      log.deliver(tracked);
    },

    onEntry(entry) {
      if (entry.kind === "note" && entry.type === RUN_NOTICE) onNotice(entry.details, entry.text, true);
      if (entry.kind !== "record" || entry.type !== `${RUN_NOTICE}-pending`) return;
      const { details, content } = fieldsOf(fieldsOf(entry.data).message);
      onNotice(details, stringOf(content) ?? "", false);
    },
  };
}

function noticeNameOf({ kind, options }: Thread, mode: unknown): string {
  if (mode === WORKFLOW || mode === "parallel" || mode === "chain") return mode;
  return kind === "workflow" ? WORKFLOW : (stringOf(options.agent) ?? "");
}
