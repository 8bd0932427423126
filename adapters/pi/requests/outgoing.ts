import type { ContextEvent, ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { type Message, shownOf } from "../../../core/session/context.ts";
import type { Outgoing } from "../../../ports/llm-host.ts";
import type { Draft, Entry } from "../../../ports/transcript.ts";
import { toEntry } from "../session/entries.ts";

export type PiMessage = ContextEvent["messages"][number];

/** A message of the context, with Pi's copy of it after every `context` handler. No copy: a handler took it out. */
export interface Copied extends Outgoing {
  stored: Message;
  copy?: PiMessage;
}

const ROLES: Partial<Record<SessionEntry["type"], string>> = {
  custom_message: "custom",
  compaction: "compactionSummary",
  branch_summary: "branchSummary",
};

/**
 * Pairs the context of `branch` with the messages of a request. Those carry no ids, so they are told by role and time.
 * One that a handler has built anew without its time is told by its call, or else by its text.
 */
export function pairWithCopies(
  branch: readonly Entry[],
  copies: readonly PiMessage[],
  manager: ExtensionContext["sessionManager"],
): Copied[] {
  const pairs = shownOf(branch).map((stored): Copied => ({ stored, sent: null }));
  let free = copies.filter((copy) => copy.role !== "system" && !hasFailed(copy));

  function pairBy(ofStored: (stored: Message) => string, ofCopy: (copy: PiMessage) => string): void {
    const alike = Map.groupBy(free, ofCopy);
    for (const pair of pairs.filter(({ copy }) => !copy)) {
      pair.copy = alike.get(ofStored(pair.stored))?.shift();
      pair.sent = pair.copy ? toDraft(pair.copy) : null;
    }
    free = [...alike.values()].flat();
  }
  pairBy(({ id }) => timeOfEntry(manager.getEntry(id)), timeOf);
  if (free.length > 0) pairBy(substanceOf, (copy) => substanceOf(toDraft(copy)));
  return pairs;
}

/** Pi keeps such a reply in the context, and leaves it out only when it writes the request. */
export function hasFailed(message: PiMessage): boolean {
  return message.role === "assistant" && (message.stopReason === "error" || message.stopReason === "aborted");
}

export function toDraft(message: PiMessage): Draft {
  if (!("summary" in message)) return toEntry({ type: "message", message });
  return toEntry({
    type: message.role === "branchSummary" ? "branch_summary" : "compaction",
    summary: message.summary,
  });
}

/** Tells a message from the others, in whichever request it is. */
export function timeOf(message: PiMessage): string {
  return `${message.role} ${message.timestamp} ${message.role === "toolResult" ? message.toolCallId : ""}`;
}

function timeOfEntry(entry: SessionEntry | undefined): string {
  if (!entry) return "";
  return entry.type === "message" ? timeOf(entry.message) : `${ROLES[entry.type]} ${Date.parse(entry.timestamp)} `;
}

function substanceOf(message: Draft): string {
  const callId = message.kind === "result" ? message.callId : message.kind === "reply" && message.calls[0]?.id;
  return `${message.kind} ${callId || ("text" in message && message.text)}`;
}
