import type { WritableSession } from "../../../ports/session-store.ts";
import type { Draft, ToolCall } from "../../../ports/transcript.ts";
import type { Journal } from "../../journal/journal.ts";
import type { ReadJournal } from "../../journal/reader.ts";
import { RESUMED } from "../../journal/records.ts";
import { automaticNote, looksAutomatic, USER_INPUT } from "../../session/authorship.ts";
import { succeeded } from "../../session/context.ts";
import { RETRY_NOTE } from "../../session/own-names.ts";
import { oneLine, tagged } from "../../text/quoting.ts";

/* How a run begins: with a message of the user's, or where an earlier run left off. */

export interface SessionView {
  session: WritableSession;
  journal: ReadJournal;
}

const INTERRUPTED = "The run was interrupted.";

/** Appends what the caller has brought. A message of the user's that opens as ours do is marked as the user's. */
export function appendGiven(drafts: readonly Draft[], { session }: SessionView): void {
  const [first] = drafts;
  const mayMislead = first?.kind === "user" && looksAutomatic(first.text);
  const source: Draft[] = mayMislead ? [{ kind: "record", type: USER_INPUT, data: { version: 1 } }] : [];
  session.append(...source, ...drafts);
}

/** Call before a new message of the user's. If the last run was cut off inside calls, the model is told which. */
export function noteInterruptedCalls({ session, journal }: SessionView): void {
  // The calls of a run that asked have not begun: they await an approval, or a result from the caller.
  const calls = journal().ending?.outcome === "asking" ? undefined : interruptedCalls(journal());
  if (calls) session.append(automaticNote(RETRY_NOTE, `${INTERRUPTED} ${calls}`));
}

/** Tells the model of the calls that the provider ran itself in a reply which was then lost. */
export function noteLostCalls(calls: readonly Pick<ToolCall, "tool" | "args">[], session: WritableSession): void {
  if (calls.length > 0)
    session.append(automaticNote(RETRY_NOTE, `Your last reply was lost, with its results. ${underWay(calls)}`));
}

/** Whether there is nothing to resume, as the model must not be made to go past its answer or its question. */
export function hasAnswered({ ending }: Journal): boolean {
  return ending?.outcome === "finished" || ending?.outcome === "asking";
}

/** Records that the run goes on with no new message. After a crash it keeps what it has spent, and else starts afresh. */
export function recordResumption({ session, journal }: SessionView, mayFollowCrash = true): void {
  session.record(RESUMED, { version: 1, afterCrash: mayFollowCrash && !journal().ending });
}

/** Tells the model where it left off. Nothing needs saying when the request that was lost can simply be made again. */
export function noteResumption({ session, journal }: SessionView): void {
  const { reply, followedBy, isHidden } = journal().step;
  const calls = interruptedCalls(journal());
  const endsInReply = reply?.calls.length === 0 && succeeded(reply) && !followedBy && !isHidden;
  if (!calls && !endsInReply) return;
  const advice = "Carry on with the user's task. If it is finished, give your final answer.";
  session.append(automaticNote(RETRY_NOTE, `${INTERRUPTED} ${calls ? `${calls}\n` : ""}${advice}`));
}

function interruptedCalls({ step: { reply, openCalls, followedBy } }: Journal): string | undefined {
  const open = followedBy ? [] : (reply?.calls.filter(({ id }) => openCalls.has(id)) ?? []);
  return open.length > 0 ? underWay(open) : undefined;
}

function underWay(calls: readonly Pick<ToolCall, "tool" | "args">[]): string {
  const lines = calls.map(({ tool, args }) => oneLine(`${tool} ${JSON.stringify(args)}`, 1000));
  return `These calls were under way, and may have done all of their work, some or none. Check before you repeat one.\n${tagged("interrupted_calls", lines.join("\n"))}`;
}
