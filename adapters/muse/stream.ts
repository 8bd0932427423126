import { duration, oneLine } from "../../core/index.ts";
import type { AgentEvent } from "../../ports/agent-cli.ts";
import { isSandboxFault, SANDBOX_UNAVAILABLE } from "./errors.ts";
import { amount, type RecordFields, fields, listOf, parseFields, text, toUsage } from "./record.ts";
import type { RunState } from "./run-state.ts";
import { replyText } from "./reply-text.ts";

const TASK_ENDS = /^task\.lifecycle\.(?:completed|failed|cancelled|rejected|timed_out)$/;
/** Records that Muse writes only once it holds the prompt. */
const AFTER_ACCEPTANCE = /^(?:turn\.input\.user|run\.lifecycle\.started|run\.output\.delta|run\.terminal\.completed)$/;
const LATEST_DATE = 8.64e15;

export interface StreamReader {
  readonly state: Readonly<RunState>;
  /** Takes one line of stdout. Lines and records that it does not know are passed over. Never throws. */
  read(line: string): void;
  /** Whether silence is to be expected now, because a tool is running or a retry is not yet due. */
  isWaiting(): boolean;
}

/** Turns the output of `muse exec --json` into events. */
export function streamReader(emit: (event: AgentEvent) => void, now: () => number): StreamReader {
  const state: RunState = { began: false, accepted: false, toolRuns: 0 };
  const reply = replyText();
  const openTools = new Set<string>();
  let session: string | undefined;
  let retryAt = 0;
  let warned = false;

  const say = (delta: string): void => (delta ? emit({ kind: "text", text: delta }) : undefined);
  const progress = (line: string): void => emit({ kind: "progress", text: oneLine(line) });

  function onTask(payload: RecordFields): void {
    const kind = text(fields(payload.event).task_kind);
    if (kind.startsWith("model.")) reply.nextReply();
    if (!kind.startsWith("tool.")) return;
    openTools.add(text(payload.task_id));
    progress(`Running ${kind.slice("tool.".length)}`);
  }

  function onStatus(details: RecordFields): void {
    if (details.phase !== "retry_scheduled") return;
    const retry = listOf(details.facets)[0] ?? {};
    const delay = amount(retry.retry_delay_ms);
    const cause = amount(retry.http_status) ? `HTTP ${amount(retry.http_status)}` : text(retry.error_kind);
    const attempt = `attempt ${amount(retry.next_attempt)} of ${amount(retry.max_attempts)}`;
    retryAt = now() + delay;
    reply.retried();
    progress(`Retrying in ${duration(delay)}, ${attempt}${cause && ` (${cause})`}`);
  }

  function onToolResult(payload: RecordFields): void {
    const facts = fields(payload.correlation_facts);
    const shell = parseFields(text(payload.text));
    const failed = facts.outcome === "failure" || amount(shell.exit_code) > 0;
    const neverRan = failed && isSandboxFault(text(shell.output) || text(payload.text));
    if (!neverRan) state.toolRuns++;
    else if (!warned) emit({ kind: "warning", text: SANDBOX_UNAVAILABLE });
    warned ||= neverRan;
    const subject = text(shell.command) || text(fields(payload.edit_facts).path);
    progress(`${text(facts.tool_name) || "Tool"} ${failed ? "failed" : "done"}${subject && `: ${subject}`}`);
  }

  function onUsage(payload: RecordFields): void {
    state.usage = listOf(payload.models).map((counts) => toUsage(counts, text(counts.model)));
    const windows = listOf(Object.values(fields(payload.allowance)));
    const resets = windows.filter((one) => amount(one.used_percent) >= 100).map((one) => amount(one.resets_at_ms));
    state.resetAt = resets.reduce((latest, at) => (at < LATEST_DATE ? Math.max(latest, at) : latest), 0) || undefined;
  }

  function onTerminal(kind: string, payload: RecordFields): void {
    if (kind !== "completed") {
      state.terminal = { kind: kind === "cancelled" ? kind : "failed", reason: text(payload.reason) };
      return;
    }
    const { whole, rest } = reply.finish(text(payload.text));
    say(rest);
    state.terminal = { kind, text: whole };
  }

  function onRecord(type: string, payload: RecordFields): void {
    if (!state.accepted && AFTER_ACCEPTANCE.test(type)) {
      state.accepted = true;
      emit({ kind: "accepted" });
    }
    if (type === "run.output.delta") say(reply.add(text(payload.text)));
    else if (type === "task.lifecycle.proposed") onTask(payload);
    else if (type === "task.lifecycle.status") onStatus(fields(fields(payload.event).details));
    else if (TASK_ENDS.test(type)) openTools.delete(text(payload.task_id));
    else if (type === "tool.result") onToolResult(payload);
    else if (type.startsWith("run.terminal.")) onTerminal(type.slice("run.terminal.".length), payload);
  }

  return {
    state,
    isWaiting: () => !state.terminal && (openTools.size > 0 || now() < retryAt),
    read(line) {
      const record = parseFields(line);
      const type = text(record.payload_type);
      if (!type) return;
      state.began = true;
      const stream = fields(record.stream);
      // The records of a subagent's session are signs of life, but neither the reply nor its end.
      const isOwn = stream.kind !== "session" || text(stream.id) === (session ??= text(stream.id));
      if (type === "run.usage") onUsage(fields(record.payload));
      else if (isOwn && !state.terminal) onRecord(type, fields(record.payload));
      emit({ kind: "alive" });
    },
  };
}
