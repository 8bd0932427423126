import type { ToolResult } from "../../ports/transcript.ts";
import { oneLine } from "../../core/index.ts";
import type {
  CompanionReader,
  CompanionRules,
  Surroundings,
  Thread,
  ThreadEnd,
  ThreadLog,
  Trace,
  Tracked,
} from "../../ports/companion.ts";
import { MAX_LABEL_CHARS } from "../../ports/companion.ts";
import { fieldsOf, labelled, refusal, stringOf } from "./fields.ts";
import { notificationsIn } from "./notifications.ts";

/** The agents of @tintinweb/pi-subagents. They run inside Pi's process, and end with it. */
export const agents: CompanionRules = {
  reader,

  launch({ tool, args: { prompt, description, ...options } }) {
    if (tool !== "Agent") return undefined;
    const label = stringOf(description) ?? stringOf(prompt) ?? "agent";
    return { kind: "agent", label, prompt: stringOf(prompt) ?? "", options, resumes: stringOf(options.resume) };
  },

  advice: () =>
    "See what it got done, then start a new agent for the rest from its saved prompt. Its id does not outlive a restart or reload.",

  madeWorktree: (path) => /\/pi-agent-[^/]+$/.test(path),

  async traces(thread, around) {
    const { outputPath } = thread;
    const output = outputPath && (await around.files.info(outputPath));
    const state = output ? `was last written at ${new Date(output.modifiedAt).toISOString()}` : "is missing";
    return [
      ...(outputPath ? [{ note: `Transcript ${outputPath} ${state}` }] : []),
      ...(await worktree(thread, around)),
    ];
  },
};

function reader(log: ThreadLog): CompanionReader {
  /** Calls that have not returned, by description. Their agents' ids are not known yet. */
  const unnamed = new Map<string, Tracked[]>();
  /** Endings that were recorded before the call returned, by agent id. */
  const early = new Map<string, ThreadEnd>();
  const schedules = new Map<string, { tracked: Tracked; once: boolean }>();

  function onLaunch(tracked: Tracked): void {
    const siblings = unnamed.get(tracked.thread.label);
    if (siblings?.[0]?.index === tracked.index) siblings.push(tracked);
    else unnamed.set(tracked.thread.label, [tracked]);
  }

  /** Settings can change the mode that a call asked for, so only the result tells what happened. */
  function onLaunchResult(tracked: Tracked, result: ToolResult): void {
    const { thread } = tracked;
    const details = fieldsOf(result.details);
    const id = stringOf(details.agentId) ?? /^Agent \w+ in background\.\r?\nAgent ID: (\S+)/m.exec(result.text)?.[1];
    unnamed.delete(thread.label);
    if (!id) return onNoAgent(tracked, result);

    const resumed = log.find(id, (other) => other !== tracked);
    log.started(tracked, id);
    Object.assign(thread, { endedAt: undefined, error: undefined });
    if (resumed) carryOver(resumed, thread);
    const recorded = early.get(id);
    early.delete(id);
    const ending = endingOf(details.status, recorded?.result ?? result.text, details.error);
    if (!ending) thread.outputPath = labelled(result.text, "Output file") ?? thread.outputPath;
    const known = ending ?? recorded;
    if (known) log.end(tracked, known);
    if (ending) log.deliver(tracked);
  }

  function onNoAgent(tracked: Tracked, result: ToolResult): void {
    const schedule = /^Scheduled ".*" \(id: ([^\s,]+), type: (\w+)\)\.(?: Next run: \S+)?/m.exec(result.text);
    if (!schedule) return log.end(tracked, refusal(result));
    Object.assign(tracked.thread, { id: schedule[1], state: "scheduled", evidence: schedule[0] });
    schedules.set(tracked.thread.label, { tracked, once: schedule[2] === "once" });
  }

  function onRecord({ id, description, status, result, error }: Record<string, unknown>): void {
    const ending = endingOf(status, stringOf(result) ?? "", error);
    if (typeof id !== "string" || !ending) return;
    const running = log.find(id);
    if (running?.thread.state === "loose") return log.end(running, ending);
    early.set(id, ending);

    // Pi saves the results of a batch together, so a crash can leave this record as the only sign of an ending.
    const label = labelOf(description);
    const [only, another] = unnamed.get(label) ?? [];
    const tracked = only ? !another && only : firedBy(label, id, ending);
    if (!tracked) return;
    if (only) tracked.thread.id = id;
    log.end(tracked, ending);
  }

  /** A schedule's runs have no call. One that repeats will run again, so a failed run is not loose. */
  function firedBy(label: string, id: string, ending: ThreadEnd): Tracked | undefined {
    const schedule = schedules.get(label);
    if (!schedule) return undefined;
    const { callId, kind, prompt, options } = schedule.tracked.thread;
    if (schedule.once) schedules.delete(label);
    else schedule.tracked.thread.evidence = `repeats; its last run: ${ending.evidence}`;
    if (!schedule.once && ending.state === "failed") return undefined;
    const run = schedule.once ? schedule.tracked : log.open(callId, { kind, label, prompt, options });
    log.started(run, id);
    early.delete(id);
    return run;
  }

  function onDelivery(tracked: Tracked | undefined, ending: ThreadEnd | undefined): void {
    if (!tracked || !ending) return;
    if (tracked.thread.state === "loose") log.end(tracked, ending);
    log.deliver(tracked);
  }

  return {
    onLaunch,

    onResult(result, call, tracked) {
      if (tracked) return onLaunchResult(tracked, result);
      const fetched = /^Agent: (\S+)\r?\nType: .*?\| Status: (\w+)/.exec(result.text);
      if (fetched?.[1])
        onDelivery(log.find(fetched[1]), endingOf(fetched[2], result.text, labelled(result.text, "Error")));
      const steered = /^Steering message (?:sent to|queued for) agent ([^\s.]+)/.exec(result.text)?.[1];
      const thread = steered && log.find(steered)?.thread;
      if (thread) (thread.steering ??= []).push(stringOf(call.args.message) ?? "");
    },

    onEntry(entry) {
      if (entry.kind === "record" && entry.type === "subagents:record") onRecord(fieldsOf(entry.data));
      for (const { id, status, result, error } of notificationsIn(entry)) {
        // A notice waits for the turn to end, by which time the agent may have been resumed.
        const awaitsNotice = log.find(id, ({ thread, delivered }) => thread.state !== "loose" && !delivered);
        onDelivery(awaitsNotice ?? log.find(id), endingOf(status, result, error));
      }
    },
  };
}

function labelOf(description: unknown): string {
  return oneLine(stringOf(description) ?? "", MAX_LABEL_CHARS);
}

function carryOver({ thread: earlier }: Tracked, thread: Thread): void {
  thread.spawnPrompt = earlier.resumes ? earlier.spawnPrompt : earlier.prompt;
  thread.outputPath = earlier.outputPath;
  if (earlier.state === "loose" || earlier.state === "failed") earlier.state = "superseded";
}

function endingOf(status: unknown, result: string, cause: unknown): ThreadEnd | undefined {
  if (status === "completed") return { state: "finished", evidence: "completed", result };
  if (status === "steered")
    return { state: "finished", evidence: "wrapped up at its turn limit, perhaps partly done", result };
  if (status !== "error" && status !== "stopped" && status !== "aborted") return undefined;
  const error = stringOf(cause);
  return { state: "failed", evidence: error ? `${status}: ${error}` : status, error };
}

/** The session does not name the worktree. It lies in the temporary folder of that run, as the transcript does. */
async function worktree({ id, options, outputPath }: Thread, { files, places }: Surroundings): Promise<Trace[]> {
  if (options.isolation !== "worktree" || !id) return [];
  const tmpDir = /^(.*)[/\\]pi-subagents-[^/\\]+[/\\]/.exec(outputPath ?? "")?.[1] ?? places.tmpDir;
  for (const parent of new Set([tmpDir, places.tmpDir])) {
    const found = (await files.list(parent)).find(({ name }) => name.startsWith(`pi-agent-${id}-`));
    const folder = found && `${parent}/${found.name}`;
    if (folder) return [{ note: `Worktree ${folder} may hold work that was never committed`, folder }];
  }
  return [{ note: `No worktree is left at ${tmpDir}/pi-agent-${id}-<suffix>. Look for the branch pi-agent-${id}` }];
}
