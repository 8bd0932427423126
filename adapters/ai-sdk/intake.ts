import type { ModelMessage } from "ai";
import {
  appendGiven,
  noteInterruptedCalls,
  noteResumption,
  recordResumption,
  type SessionView,
} from "../../core/loop.ts";
import type { WritableSession } from "../../ports/session-store.ts";
import { isOnlyAnswers, refuseUnapproved, takeAnswers } from "./approvals.ts";
import type { SdkConversation } from "./conversation.ts";
import { draftsOf } from "./drafts.ts";
import { alignWithHistory } from "./history.ts";

/** What a call of the agent brings: one more message, a whole history, or nothing but the wish to go on. */
export type Input = string | readonly ModelMessage[] | undefined;

/** Appends what is new in the input. The session may be on another branch afterwards. */
export function takeIn(input: Input, ports: SessionView, conversation: SdkConversation): void {
  const { session } = ports;
  const { answers, rest } = newIn(input, session, conversation);
  const leaf = session.branch().at(-1);
  for (const message of [...answers, ...rest]) {
    if (message.role === "tool") takeAnswers(message, ports);
    else takeMessage(message, ports);
  }
  if (rest.at(-1)?.role === "user") return;

  const isPickedUp = session.branch().at(-1) === leaf;
  // On record before an approved tool runs, so that a kill meanwhile does not leave the run looking as if it still asked.
  recordResumption(ports, isPickedUp);
  if (!isPickedUp) return;
  refuseUnapproved(ports);
  noteResumption(ports);
}

function newIn(
  input: Input,
  session: WritableSession,
  conversation: SdkConversation,
): ReturnType<typeof alignWithHistory> {
  if (typeof input === "string") return { answers: [], rest: [{ role: "user", content: input }] };
  if (!input || isOnlyAnswers(input)) return { answers: [...(input ?? [])], rest: [] };
  return alignWithHistory(
    session,
    input.filter(({ role }) => role !== "system"),
    conversation,
  );
}

export function takeMessage(message: ModelMessage, ports: SessionView): void {
  refuseUnapproved(ports);
  noteInterruptedCalls(ports);
  appendGiven(draftsOf(message), ports);
}
