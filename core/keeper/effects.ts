import type { Draft, SessionRecord } from "../../ports/transcript.ts";
import type { Decision } from "../policies/decision.ts";
import { lessonRecord } from "../journal/lessons.ts";
import { recordOf } from "../journal/records.ts";
import type { Lesson } from "../journal/failure-records.ts";
import { draftsOnTrial, trialRecord } from "../session/trial.ts";
import { audienceOf } from "../settings/limits.ts";
import type { NamedRuling } from "./decide.ts";
import type { KeeperPorts } from "./parts.ts";

/** Records a ruling, carries out its effects and tells the user. Returns what is left for the host to do. */
export async function carryOut(ruling: NamedRuling, ports: KeeperPorts): Promise<Decision> {
  const { trial, lesson, checkpoint, candidate, switchTo: _done, ...decision } = ruling;
  const { action, reason, outcome } = decision;
  const { host, journal, recovery, watchdog, report } = ports;
  const saveReport = (cause: "limit" | "gave-up"): Promise<string | undefined> =>
    recovery.checkpoint(cause).catch((error: unknown) => void report("save a recovery checkpoint", error));

  if (lesson) learn(lesson, ports);
  if (trial) save(trialRecord(trial), ports);
  if (outcome && journal().trouble.trial.length > 0) save(trialRecord([]), ports);
  if (decision.continue || outcome) save(recordOf(decision), ports);
  if (candidate) await watchdog.track(candidate);

  if (decision.continue)
    host.notify({ level: "info", text: `${reason.charAt(0).toUpperCase()}${reason.slice(1)}.`, repeats: "decision" });
  if (checkpoint) void saveReport("limit");
  if (action === "give-up") {
    const path = await saveReport("gave-up");
    const verb = outcome === "over-budget" ? "Stopped" : "Gave up";
    // A supervisor says how the run ended in its own closing lines.
    const isSaidLater = host.audience?.() === "supervised" && journal().launch !== undefined;
    const text = [!isSaidLater && `${verb}: ${reason}.`, path && `Checkpoint: ${path}`].filter(Boolean).join(" ");
    if (text) host.notify({ level: isSaidLater ? "info" : "error", text });
  }
  return decision;
}

/** Every cap is counted from our records, so a decision that cannot be recorded must not be acted on: this throws. */
export function save({ type, data }: SessionRecord, { session }: Pick<KeeperPorts, "session">): void {
  session.record(type, data);
}

export function learn(lesson: Lesson, ports: KeeperPorts): void {
  const record = lessonRecord(ports.journal(), lesson, ports.clock.now());
  if (record) save(record, ports);
}

/** The entries that save what was on trial, once a request with it has passed. None if `pending` holds them already. */
export function provenEntries(pending: readonly Draft[], { journal, clock }: KeeperPorts): Draft[] {
  const { proven } = journal();
  if (!proven || pending.some((draft) => draftsOnTrial(draft))) return [];
  const lesson = proven.lesson && lessonRecord(journal(), proven.lesson, clock.now());
  return [...proven.drafts, ...(lesson ? [lesson] : []), trialRecord([])];
}

/** A host with nobody at hand prints only the last reply, so an answer that came in parts, or before a nudge, goes there. */
export function wholeAnswerEntries({ journal, host }: KeeperPorts): Draft[] {
  const { step, sinceWork } = journal();
  const { reply } = step;
  const text = sinceWork.cutOff ?? sinceWork.answer;
  if (!reply || (reply.stop !== "stop" && reply.stop !== "length") || reply.calls.length > 0 || step.followedBy)
    return [];
  if (!text || text === reply.text || audienceOf(host) === "interactive") return [];
  return [{ kind: "edit", targetId: reply.id, text, keepsThinking: true }];
}
