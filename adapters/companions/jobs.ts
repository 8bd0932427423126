import type { CompanionReader, CompanionRules, Thread, ThreadLog } from "../../ports/companion.ts";
import { fieldsOf, labelled, objectsIn, refusal, stringOf } from "./fields.ts";
import { JOB_NOTICE } from "./names.ts";
import { logTail } from "./traces.ts";

type Snapshot = Record<string, unknown>;

const JOB_OWNERS = Symbol.for("pi-jobs.sessionOwners.v2");
const FINAL = /^(?:succeeded|failed|timed[ _-]out|killed|matched)$/;
const ENDING_LINE = /^(?:\[\d+\/\d+\] )?(?:Job|Watch) (\S+) (succeeded|failed|timed[ _-]out|killed|matched)\b/gm;

/** The jobs and watches of @woksin/pi-jobs. */
export const jobs: CompanionRules = {
  reader,

  launch({ tool, args: { command, check, label, ...options } }) {
    if (tool !== "job_start" && tool !== "job_watch") return undefined;
    const prompt = stringOf(command) ?? stringOf(check) ?? "";
    const kind = tool === "job_start" ? "job" : "watch";
    return { kind, label: stringOf(label) ?? prompt, prompt, options, cwd: stringOf(options.cwd) };
  },

  advice: ({ kind }) =>
    kind === "watch"
      ? "Run its check once, and watch again only if it is still needed."
      : "Read its log and make sure that the command is not still running, then start it again if it is still needed.",

  async stillRunning(thread, _around, sessionId) {
    const isSame = (job: Snapshot): boolean =>
      job.id === thread.id &&
      !conflicts(job, thread) &&
      (job.startedAt === thread.startedAt || (job.logPath !== undefined && job.logPath === thread.outputPath));
    return jobsHeldFor(sessionId).some(isSame) ? "pi-jobs still holds it" : undefined;
  },

  traces: ({ outputPath }, { files }) => logTail(files, "Log", outputPath),
};

function reader(log: ThreadLog): CompanionReader {
  /** Threads whose start time is the job's own, and so can tell two jobs with one id apart. */
  const timed = new WeakSet<Thread>();

  /** `isNews` is false for an ending that the model caused. */
  function onSnapshot(job: Snapshot, isNews: boolean): void {
    const status = stringOf(job.status) ?? "";
    if (!FINAL.test(status)) return;
    const tracked = log.find(stringOf(job.id) ?? "", ({ thread }) => !conflicts(job, thread, timed.has(thread)));
    if (tracked?.thread.state !== "loose") return;
    const evidence = typeof job.exitCode === "number" ? `${status}, exit code ${job.exitCode}` : status;
    log.end(tracked, { state: "finished", evidence, result: isNews ? evidence : undefined });
    log.deliver(tracked);
  }

  return {
    onResult(result, call, tracked) {
      const job = fieldsOf(result.details);
      if (!tracked) {
        const [, id] = /^(?:Stopped|Already finished): (\S+)/.exec(result.text) ?? [];
        for (const seen of [job, ...objectsIn(job.jobs)]) onSnapshot(seen, call.tool !== "job_kill");
        if (id && !job.id) onSnapshot({ id, status: "killed" }, false);
        return;
      }
      const id = stringOf(job.id) ?? /^Started (?:job|watch) (\S+)/.exec(result.text)?.[1];
      if (result.isError || !id) return log.end(tracked, refusal(result));
      const { thread } = tracked;
      log.started(tracked, id);
      thread.outputPath = stringOf(job.logPath) ?? labelled(result.text, "log");
      thread.cwd = stringOf(job.cwd) ?? thread.cwd;
      if (typeof job.startedAt === "number") timed.add(Object.assign(thread, { startedAt: job.startedAt }));
      onSnapshot(job, true);
    },

    onEntry(entry) {
      if (entry.kind !== "note") return;
      const details = fieldsOf(entry.details);
      if (entry.type === "pi-jobs-reload") {
        const lost = log.find(stringOf(fieldsOf(details.unadopted).id) ?? "")?.thread;
        if (lost?.state === "loose") lost.evidence = "lost in a reload";
      }
      if (entry.type !== JOB_NOTICE) return;
      const completions = objectsIn(details.completions);
      for (const { job } of completions) onSnapshot(fieldsOf(job), true);
      if (completions.length > 0) return;
      for (const [, id, status] of entry.text.matchAll(ENDING_LINE)) onSnapshot({ id, status }, true);
    },
  };
}

/** Early versions count from `j1` in every process, so an id alone does not name a job. */
function conflicts({ logPath, startedAt }: Snapshot, thread: Thread, isTimed = true): boolean {
  const otherLog = typeof logPath === "string" && thread.outputPath !== undefined && logPath !== thread.outputPath;
  return otherLog || (isTimed && typeof startedAt === "number" && startedAt !== thread.startedAt);
}

/** pi-jobs keeps its jobs in a registry of this process, which outlasts `/reload`. */
function jobsHeldFor(sessionId: string): Snapshot[] {
  const owners: unknown = Reflect.get(globalThis, JOB_OWNERS);
  const manager = fieldsOf(fieldsOf(owners instanceof Map ? owners.get(sessionId) : undefined).manager);
  return typeof manager.list === "function" ? objectsIn((manager as { list(): unknown }).list()) : [];
}
