import { getCurrentSystemMessage, type Message as LlmMessage } from "@earendil-works/pi-ai";
import type { ContextEvent, ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { type Message, shownOf, textOf } from "../../../core/index.ts";
import type { Outgoing } from "../../../ports/llm-host.ts";
import type { Draft, Entry } from "../../../ports/transcript.ts";
import { contentOf, toEntry } from "../session/entries.ts";

export type PiMessage = ContextEvent["messages"][number];

/** A message of the context, with Pi's copy of it after every `context` handler. No copy: a handler took it out. */
export interface Copied extends Outgoing {
  stored: Message;
  copy?: PiMessage;
}

/** The messages of one request, beside those of the session. */
export interface Pairing {
  pairs: Copied[];
  /** What handlers put after the last reply, and is in no entry. */
  added: PiMessage[];
}

/**
 * Pairs the context of `branch` with the messages of a request, before or after Pi converts those for the provider.
 * They carry no ids, so they are told by role and time. One that a handler has built anew without its time is told by
 * its call, or else by its text, to which the handler may have added.
 */
export function pairWithCopies(
  branch: readonly Entry[],
  copies: readonly PiMessage[],
  manager: Pick<ExtensionContext["sessionManager"], "getEntry">,
): Pairing {
  const pairs = shownOf(branch).map((stored): Copied => ({ stored, sent: null }));
  let free = copies.filter((copy) => copy.role !== "system" && !hasFailed(copy));

  function pairBy(ofStored: (stored: Message) => string, ofCopy: (copy: PiMessage) => string): void {
    const groups = Map.groupBy(free, ofCopy);
    const waiting = Map.groupBy(
      pairs.filter(({ copy }) => !copy),
      ({ stored }) => ofStored(stored),
    );
    for (const [key, rivals] of waiting) {
      const alike = groups.get(key) ?? [];
      // Messages of one millisecond share a key. Those that are unchanged pair up first, in case another was taken out.
      if (rivals.length > 1 || alike.length > 1)
        for (const pair of rivals)
          take(
            pair,
            alike,
            alike.findIndex((copy) => textOf(toDraft(copy)) === pair.stored.text),
          );
      for (const pair of rivals) if (!pair.copy) take(pair, alike, 0);
    }
    free = [...groups.values()].flat();
  }
  pairBy(({ id }) => timeOfEntry(manager.getEntry(id)), timeOf);
  if (free.length > 0) pairBy(substanceOf, (copy) => substanceOf(toDraft(copy)));
  // To take a message of the user's for removed would leave it out of every summary.
  for (const pair of pairs.filter(({ copy, stored }) => !copy && stored.kind === "user" && stored.text))
    take(
      pair,
      free,
      free.findIndex((copy) => copy.role === "user" && textOf(toDraft(copy)).includes(pair.stored.text)),
    );

  const sinceReply = copies.slice(copies.findLastIndex(({ role }) => role === "assistant") + 1);
  return { pairs, added: sinceReply.filter((copy) => copy.role !== "toolResult" && free.includes(copy)) };
}

function take(pair: Copied, copies: PiMessage[], index: number): void {
  [pair.copy] = index < 0 ? [] : copies.splice(index, 1);
  pair.sent = pair.copy ? toDraft(pair.copy) : null;
}

/** What the user and the project have put in the system prompt, without Pi's own account of itself and its tools. */
export function instructionsIn(request: readonly PiMessage[]): string {
  const system = getCurrentSystemMessage(request as LlmMessage[]);
  const { preamble, tools, addendum, project_context } = system?.sections ?? {};
  // Pi lists its tools only under its own preamble. Any other is the user's, or a subagent's.
  return [contentOf(system?.content).text, tools ? "" : preamble, addendum, project_context]
    .filter(Boolean)
    .join("\n\n");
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

/** Tells a message from the others, in whichever request it is. For a provider, Pi gives most roles the user's. */
export function timeOf(message: PiMessage): string {
  if (message.role === "toolResult") return `result ${message.timestamp} ${message.toolCallId}`;
  return `${message.role === "assistant" || message.role === "system" ? message.role : "user"} ${message.timestamp}`;
}

function timeOfEntry(entry: SessionEntry | undefined): string {
  if (!entry) return "";
  return entry.type === "message" ? timeOf(entry.message) : `user ${Date.parse(entry.timestamp)}`;
}

function substanceOf(message: Draft): string {
  const callId = message.kind === "result" ? message.callId : message.kind === "reply" && message.calls[0]?.id;
  return `${message.kind} ${callId || ("text" in message && message.text)}`;
}
