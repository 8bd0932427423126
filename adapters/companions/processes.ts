import type { CompanionReader, CompanionRules, ThreadLog } from "../../ports/companion.ts";
import { fieldsOf, objectsIn, refusal, stringOf } from "./fields.ts";
import { logTail } from "./traces.ts";

const NOTICE = "ad-process:notification";
/** The other kinds of notice report a match in the log. */
const ENDINGS: readonly unknown[] = ["success", "failure", "crash", "killed"];

/** The processes of @aliou/pi-processes. A clean shutdown ends them, and a kill leaves them running. */
export const processes: CompanionRules = {
  reader,

  launch({ args: { action, command, name, ...options } }) {
    if (action !== "start") return undefined;
    const prompt = stringOf(command) ?? "";
    return { kind: "process", label: stringOf(name) ?? prompt, prompt, options, cwd: stringOf(options.cwd) };
  },

  advice: () => "It can outlive Pi. Make sure that it is not running, then start it again if it is still needed.",

  async stillRunning({ pid, startedAt }, world) {
    return pid !== undefined && world.processes.isAlive(pid, startedAt) ? `process ${pid} is running` : undefined;
  },

  async traces({ outputPath, extraPath }, { files }) {
    return [...(await logTail(files, "Stdout", outputPath)), ...(await logTail(files, "Stderr", extraPath))];
  },
};

function reader(log: ThreadLog): CompanionReader {
  function onEnd(id: unknown, evidence: string, result?: string): void {
    const tracked = log.find(stringOf(id) ?? "");
    if (tracked?.thread.state !== "loose") return;
    log.end(tracked, { state: "finished", evidence, result });
    log.deliver(tracked);
  }

  return {
    onResult(result, _call, tracked) {
      const details = fieldsOf(result.details);
      const started = fieldsOf(details.process);
      if (tracked) {
        if (typeof started.id !== "string") return log.end(tracked, refusal(result));
        log.started(tracked, started.id);
        Object.assign(tracked.thread, {
          pid: typeof started.pid === "number" ? started.pid : undefined,
          cwd: stringOf(started.cwd),
          outputPath: stringOf(started.stdoutFile),
          extraPath: stringOf(started.stderrFile),
        });
      }
      // An ending can be silenced, and then shows only when the model stops or lists the process.
      for (const { id, status } of [
        started,
        fieldsOf(fieldsOf(details.result).info),
        ...objectsIn(details.processes),
      ]) {
        if (status === "exited" || status === "killed") onEnd(id, status);
      }
    },

    onEntry(entry) {
      if (entry.kind !== "note" || entry.type !== NOTICE) return;
      const { kind, processId, summary, attention } = fieldsOf(entry.details);
      if (!ENDINGS.includes(kind)) return;
      const evidence = stringOf(summary) ?? String(kind);
      // Some notices are only for the record, and ask for no turn.
      onEnd(processId, evidence, attention === "context" ? undefined : evidence);
    },
  };
}
