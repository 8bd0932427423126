import type { ModelMessage } from "ai";
import { automaticNote, looksAutomatic, USER_INPUT } from "../../core/session/authorship.ts";
import type { Journal } from "../../core/journal/journal.ts";
import { RESUMED } from "../../core/journal/records.ts";
import { RETRY_NOTE } from "../../core/session/own-names.ts";
import { oneLine, tagged } from "../../core/text/quoting.ts";
import type { Draft, ToolCall } from "../../ports/transcript.ts";
import { isOnlyAnswers, refuseUnapproved, type SessionView, takeAnswers } from "./approvals.ts";
import type { WritableSession } from "./conversation.ts";
import { draftsOf } from "./drafts.ts";
import { alignWithHistory } from "./history.ts";

/** What a call of the agent brings: one more message, a whole history, or nothing but the wish to go on. */
export type Input = string | readonly ModelMessage[] | undefined;

/** Appends what is new in the input. The session may be on another branch afterwards. */
export function takeIn(input: Input, ports: SessionView): void {
  const { session, journal } = ports;
  const { answers, rest } = newIn(input, session);
  const leaf = session.branch().at(-1);
  for (const message of [...answers, ...rest]) {
    if (message.role === "tool") takeAnswers(message, ports);
    else takeMessage(message, ports);
  }
  if (rest.at(-1)?.role === "user") return;

  const isPickedUp = session.branch().at(-1) === leaf;
  // On record before an approved tool runs, so that a kill meanwhile does not leave the run looking as if it still asked.
  session.record(RESUMED, { version: 1, afterCrash: isPickedUp && !journal().ending });
  if (!isPickedUp) return;
  refuseUnapproved(ports);
  session.append(...resumptionNote(journal()));
}

function newIn(input: Input, session: WritableSession): ReturnType<typeof alignWithHistory> {
  if (typeof input === "string") return { answers: [], rest: [{ role: "user", content: input }] };
  if (!input || isOnlyAnswers(input)) return { answers: [...(input ?? [])], rest: [] };
  return alignWithHistory(
    session,
    input.filter(({ role }) => role !== "system"),
  );
}

export function takeMessage(message: ModelMessage, ports: SessionView): void {
  refuseUnapproved(ports);
  const drafts = draftsOf(message);
  const [first] = drafts;
  const mayMislead = first?.kind === "user" && looksAutomatic(first.text);
  const source: Draft[] = mayMislead ? [{ kind: "record", type: USER_INPUT, data: { version: 1 } }] : [];
  ports.session.append(...source, ...drafts);
}

/** Nothing needs saying when the request that was lost can simply be made again. */
function resumptionNote({ step }: Journal): Draft[] {
  const { reply, openCalls, followedBy, isHidden } = step;
  const open = followedBy ? [] : (reply?.calls.filter(({ id }) => openCalls.has(id)) ?? []);
  const endsInReply =
    reply?.calls.length === 0 && !["error", "aborted"].includes(reply.stop) && !followedBy && !isHidden;
  if (open.length === 0 && !endsInReply) return [];
  const describe = ({ tool, args }: ToolCall): string => oneLine(`${tool} ${JSON.stringify(args)}`, 1000);
  const calls = `These calls were under way, and may have done all of their work, some or none. Check before you repeat one.\n${tagged("interrupted_calls", open.map(describe).join("\n"))}\n`;
  const advice = "Carry on with the user's task. If it is finished, give your final answer.";
  return [automaticNote(RETRY_NOTE, `The run was interrupted. ${open.length > 0 ? calls : ""}${advice}`)];
}
