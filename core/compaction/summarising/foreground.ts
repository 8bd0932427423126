import * as v from "valibot";
import { readerOf } from "../../journal/record-reader.ts";
import { followBranch } from "../../session/follow.ts";
import { nameOf } from "../../session/model-names.ts";
import type { CompactorPorts } from "../measuring/occupancy.ts";

const FOREGROUND = "stamina:foreground";
const foregroundIn = readerOf(FOREGROUND, v.object({ model: v.string() }));
/** How HTTP clients and gateways say that they gave up waiting. "terminated" is Node's word for a body that never came. */
const TIMED_OUT = /timed?[ -]?out|terminated|\b(?:408|504|524)\b/i;

/**
 * A local server may take one request at a time, so that the agent's queues behind a background summary and times out.
 * Once that has happened on a model, its summaries are written in the foreground for the rest of the session.
 */
export interface Foreground {
  isOn(): boolean;
  /** For a time when a background summary is being written: whether the agent must wait for it. Learns from a timeout. */
  isNeeded(): boolean;
}

export function followForeground({ session, host, journal }: CompactorPorts): Foreground {
  const models = followBranch(
    session,
    () => new Set<string | undefined>(),
    (found, entry) => void found.add(foregroundIn(entry)?.model),
  );
  const isOn = (): boolean => models().has(nameOf(host.model()));

  function hasTimedOut(): boolean {
    const { step, trouble } = journal();
    if (!step.reply || step.reply.text || step.reply.thinking) return false;
    if (step.reply.stop === "aborted") return trouble.decisions.at(-1)?.rule === "silent-stream";
    return step.reply.stop === "error" && TIMED_OUT.test(step.reply.error ?? "");
  }

  return {
    isOn,
    isNeeded() {
      if (isOn()) return true;
      if (!hasTimedOut()) return false;
      const model = nameOf(host.model());
      session.record(FOREGROUND, { version: 1, model });
      const text = `A request to ${model} timed out while a summary was being written. On that model, the run now waits for each summary.`;
      host.notify({ level: "info", text });
      return true;
    },
  };
}
