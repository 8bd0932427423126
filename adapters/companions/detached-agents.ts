import type { CompanionReader, CompanionRules, ThreadLog } from "../../ports/companion.ts";
import { fieldsOf, objectsIn, refusal, stringOf } from "./fields.ts";
import { RUN_NOTICE } from "./names.ts";
import { logTail, parseObject, readRecord } from "./traces.ts";

/** The unscoped pi-subagents package. Its background runs are processes of their own, which outlive Pi. */
export const detachedAgents: CompanionRules = {
  reader,

  launch({ args: { task, ...options } }) {
    if (options.action !== undefined) return undefined;
    const prompt = stringOf(task) ?? "";
    const label = [stringOf(options.agent), prompt].filter(Boolean).join(": ") || "subagent";
    return { kind: options.workflow ? "workflow" : "agent", label, prompt, options, cwd: stringOf(options.cwd) };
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
  function onNotice(details: unknown, text: string, isDelivered: boolean): void {
    for (const { runId, status } of objectsIn(fieldsOf(details).runs)) {
      const tracked = log.find(stringOf(runId) ?? "");
      if (!tracked || typeof status !== "string") continue;
      log.end(tracked, { state: status === "completed" ? "finished" : "failed", evidence: status, result: text });
      if (isDelivered) log.deliver(tracked);
    }
  }

  return {
    onResult(result, _call, tracked) {
      if (!tracked) return;
      const details = fieldsOf(result.details);
      const folder = stringOf(details.asyncDir);
      const id = stringOf(details.asyncId) ?? (folder && stringOf(details.runId));
      if (id) {
        log.started(tracked, id);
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
