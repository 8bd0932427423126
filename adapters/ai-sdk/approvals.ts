import type { ModelMessage, ToolApprovalResponse, ToolModelMessage } from "ai";
import type { SessionView } from "../../core/loop.ts";
import type { Draft } from "../../ports/transcript.ts";
import { followConversation, settledApprovals } from "./conversation.ts";
import { partsOf, resultDrafts } from "./drafts.ts";

const NOT_APPROVED = "The call was not approved, so it did not run.";

/** Takes the approvals and the results that belong to the latest reply, and that the session does not have yet. */
export function takeAnswers(
  message: ToolModelMessage,
  { session, journal }: SessionView,
  conversation = followConversation(session),
): void {
  const { reply, openCalls } = journal().step;
  if (!reply) return;
  const responses = message.content.filter((part) => part.type === "tool-approval-response");
  if (responses.length > 0) {
    const messages = conversation.ofReply(reply);
    const awaited = awaitedApprovals(messages);
    const content: ToolApprovalResponse[] = responses.filter(({ approvalId }) => awaited.has(approvalId));
    if (content.length > 0) conversation.amend(reply, [...messages, { role: "tool", content }]);
  }
  if (openCalls.size > 0) session.append(...resultDrafts(message).filter(({ callId }) => openCalls.has(callId)));
}

/** A call that still awaits approval when the conversation moves on has certainly not run, and the model is told so. */
export function refuseUnapproved({ session, journal }: SessionView): void {
  const { reply, openCalls, followedBy } = journal().step;
  if (!reply || openCalls.size === 0 || followedBy) return;
  const waiting = new Set(awaitedApprovals(followConversation(session).ofReply(reply)).values());
  const refused = reply.calls.filter(({ id }) => openCalls.has(id) && waiting.has(id));
  session.append(
    ...refused.map(({ id, tool }): Draft => ({ kind: "result", callId: id, tool, text: NOT_APPROVED, isError: true })),
  );
}

/** The ids of the approvals that have no answer, each with the id of its call. */
export function awaitedApprovals(messages: readonly ModelMessage[]): Map<string, string> {
  const awaited = new Map<string, string>();
  for (const part of messages.flatMap(partsOf)) {
    if (part.type === "tool-approval-request") awaited.set(part.approvalId, part.toolCallId);
    if (part.type === "tool-approval-response") awaited.delete(part.approvalId);
  }
  return awaited;
}

/**
 * The messages that the SDK is to start from, which are the ones whose approved calls it runs. Answers that come
 * without their history get the session's. An approval that is sent a second time is left out, so no call runs twice.
 */
export function openingMessages(input: readonly ModelMessage[], { session, journal }: SessionView): ModelMessage[] {
  const last = input.at(-1);
  if (last?.role !== "tool") return [...input];
  const conversation = followConversation(session);
  const { reply, openCalls } = journal().step;

  if (isOnlyAnswers(input)) {
    const awaited = awaitedApprovals(reply ? conversation.ofReply(reply) : []);
    const isAwaited = (part: ToolModelMessage["content"][number]): boolean =>
      part.type === "tool-result" ? openCalls.has(part.toolCallId) : awaited.has(part.approvalId);
    if (!input.every((message) => message.role === "tool" && message.content.every(isAwaited)))
      throw new Error("The messages answer a tool call that is not waiting for an answer in this session.");
    const context = conversation.messages();
    return [...context.slice(0, context.findLastIndex(({ role }) => role === "assistant") + 1), ...input];
  }

  const settled = settledApprovals(session);
  const content = last.content.filter((part) => part.type === "tool-result" || !settled.has(part.approvalId));
  return input.with(-1, { ...last, content });
}

export function isOnlyAnswers(input: readonly ModelMessage[]): boolean {
  return input.length > 0 && input.every(({ role }) => role === "tool");
}
