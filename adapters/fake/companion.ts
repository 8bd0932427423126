import { isObject } from "../../core/index.ts";
import type { Companion, CompanionRules, Thread } from "../../ports/companion.ts";
import type { Draft } from "../../ports/transcript.ts";

export interface FakeCompanion extends Companion {
  /** The entries of a call that starts a thread with this id. */
  start(id: string, prompt: string): Draft[];
  /** The note that tells the model of its end. With an `error`, it has failed. */
  end(id: string, outcome: { result: string } | { error: string }): Draft;
  /** The ids of the threads that run on in another process. */
  readonly running: Set<string>;
}

/** A companion with one tool, `start_<kind>`, and the entries that it would write. */
export function fakeCompanion(kind: Thread["kind"] = "agent"): FakeCompanion {
  const tool = `start_${kind}`;
  const notice = `${kind}-ended`;
  const running = new Set<string>();

  const rules: CompanionRules = {
    launch({ args }) {
      const prompt = typeof args.prompt === "string" ? args.prompt : "";
      return { kind, label: prompt, prompt, options: {} };
    },
    reader: (log) => ({
      onResult({ text, isError }, _call, tracked) {
        if (tracked && isError) log.end(tracked, { state: "not-started", evidence: text });
        else if (tracked) log.started(tracked, text);
      },
      onEntry(entry) {
        if (entry.kind !== "note" || entry.type !== notice || !isObject(entry.details)) return;
        const tracked = log.find(String(entry.details.id));
        if (!tracked) return;
        if (entry.details.failed) log.end(tracked, { state: "failed", evidence: entry.text, error: entry.text });
        else log.end(tracked, { state: "finished", evidence: "completed", result: entry.text });
        log.deliver(tracked);
      },
    }),
    advice: () => "Start it again.",
    stillRunning: async ({ id = "" }) => (running.has(id) ? "it runs on" : undefined),
    traces: async () => [],
  };

  return {
    name: `fake ${kind}s`,
    tools: [tool],
    wakes: [notice],
    load: async () => rules,
    running,
    start: (id, prompt) => [
      { kind: "reply", text: "", calls: [{ id: `call-${id}`, tool, args: { prompt } }], stop: "toolUse" },
      { kind: "result", callId: `call-${id}`, tool, text: id, isError: false },
    ],
    end(id, outcome) {
      const failed = "error" in outcome;
      return { kind: "note", type: notice, text: failed ? outcome.error : outcome.result, details: { id, failed } };
    },
  };
}
