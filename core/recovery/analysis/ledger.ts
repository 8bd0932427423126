import type {
  Companion,
  CompanionReader,
  CompanionRules,
  Thread,
  ThreadLog,
  Tracked,
} from "../../../ports/companion.ts";
import { MAX_LABEL_CHARS } from "../../../ports/companion.ts";
import type { Entry, EntryOf, ToolCall } from "../../../ports/transcript.ts";
import { succeeded } from "../../session/context.ts";
import { oneLine } from "../../text/quoting.ts";

/** An id is used again by a resume, or by a companion that counts from 1 in each process. An ending belongs to one of its last few uses. */
const USES_SEARCHED = 100;

/** Every thread of a session, on every branch, as the companions' records tell it. */
export interface ThreadLedger {
  /** Must come before the first entry that names one of the companion's tools. */
  follow: (companion: Companion, rules: CompanionRules) => void;
  add(entry: Entry, index: number): void;
  rulesOf: (thread: Thread) => CompanionRules;
  startsThread: (call: ToolCall) => boolean;
  readonly threads: readonly Tracked[];
  /** Threads whose result has been put before the model, with no good reply since. */
  readonly unanswered: ReadonlySet<Tracked>;
}

interface Followed {
  rules: CompanionRules;
  log: ThreadLog;
  reader: CompanionReader;
}

export function createLedger(): ThreadLedger {
  const threads: Tracked[] = [];
  const unanswered = new Set<Tracked>();
  const awaited = new Map<string, { call: ToolCall; reader: CompanionReader; tracked?: Tracked }>();
  const now = { index: 0, at: 0, id: null as string | null };
  /** Since the last good reply, an entry has not followed its parent. */
  let followsGap = false;
  const followed = new Map<string, Followed>();
  const byTool = new Map<string, Followed>();

  function follow(companion: Companion, rules: CompanionRules): void {
    const log = logOf(companion);
    const part = { rules, log, reader: rules.reader(log) };
    followed.set(companion.name, part);
    for (const tool of companion.tools) byTool.set(tool, part);
  }

  function rulesOf({ companion }: Thread): CompanionRules {
    const part = followed.get(companion);
    if (!part) throw new Error(`No companion is named ${companion}`);
    return part.rules;
  }

  function logOf(companion: Companion): ThreadLog {
    const byId = new Map<string, Tracked[]>();
    return {
      open(callId, launch) {
        const thread = {
          companion: companion.name,
          callId,
          state: "loose" as const,
          evidence: "the call never returned",
          abandoned: false,
          startedAt: now.at,
          ...launch,
          label: oneLine(launch.label, MAX_LABEL_CHARS),
        };
        const tracked = { thread, index: now.index, changedAt: now.index, delivered: false };
        threads.push(tracked);
        return tracked;
      },
      started(tracked, id) {
        Object.assign(tracked.thread, { id, state: "loose", evidence: "started, and no end is recorded" });
        const uses = byId.get(id);
        if (uses) uses.push(tracked);
        else byId.set(id, [tracked]);
      },
      find: (id, accepts = () => true) => byId.get(id)?.slice(-USES_SEARCHED).findLast(accepts),
      end(tracked, { result, ...ending }) {
        Object.assign(tracked.thread, ending, { evidence: oneLine(ending.evidence, 300), endedAt: now.at });
        tracked.result = result;
        tracked.changedAt = now.index;
      },
      deliver(tracked) {
        if (!tracked.delivered) unanswered.add(tracked);
        tracked.delivered = true;
      },
    };
  }

  function onReply(reply: EntryOf<"reply">): void {
    if (unanswered.size > 0) {
      for (const tracked of unanswered) tracked.result = undefined;
      unanswered.clear();
    }
    followsGap = false;
    for (const call of reply.calls) onCall(call);
  }

  function onCall(call: ToolCall): void {
    const part = byTool.get(call.tool);
    if (!part) return;
    const launch = part.rules.launch(call);
    const tracked = launch && part.log.open(call.id, launch);
    if (tracked) part.reader.onLaunch?.(tracked);
    awaited.set(call.id, { call, reader: part.reader, tracked });
  }

  function onResult(result: EntryOf<"result">): void {
    const { callId: id, tool } = result;
    // A bad line may have taken the call. Its result still shows that the work was started.
    if (followsGap && !result.isError && !awaited.has(id)) onCall({ id, tool, args: {} });
    const waiting = awaited.size > 0 ? awaited.get(id) : undefined;
    if (waiting?.call.tool !== tool) return;
    awaited.delete(id);
    waiting.reader.onResult(result, waiting.call, waiting.tracked);
  }

  function add(entry: Entry, index: number): void {
    followsGap ||= entry.parentId !== now.id;
    now.index = index;
    now.id = entry.id;
    now.at = entry.at;
    // The calls of a failed or aborted reply never ran.
    if (entry.kind === "reply" && succeeded(entry)) onReply(entry);
    if (entry.kind === "result") onResult(entry);
    if (entry.kind === "note" || entry.kind === "record")
      for (const { reader } of followed.values()) reader.onEntry(entry);
  }

  const startsThread = (call: ToolCall): boolean => byTool.get(call.tool)?.rules.launch(call) !== undefined;
  return { follow, add, rulesOf, startsThread, threads, unanswered };
}
