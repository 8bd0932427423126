import type { ToolExecutionEndEvent, ToolModelMessage, ToolResultPart, ToolSet } from "ai";
import type { Message } from "../../core/index.ts";

export type CallEnd = ToolExecutionEndEvent["toolOutput"];

/** A call's result as the SDK will send it. The SDK itself makes that message only once the step's last call has ended. */
export async function earlyResult(end: CallEnd, tools: ToolSet | undefined): Promise<ToolModelMessage> {
  const { toolCallId, toolName, providerMetadata: providerOptions } = end;
  const output = await outputOf(end, tools);
  return { role: "tool", content: [{ type: "tool-result", toolCallId, toolName, output, providerOptions }] };
}

async function outputOf(end: CallEnd, tools: ToolSet | undefined): Promise<ToolResultPart["output"]> {
  if (end.type === "tool-error") {
    const error = end.error ?? "unknown error";
    const value = typeof error === "string" || error instanceof Error ? error.toString() : JSON.stringify(error);
    return { type: "error-text", value };
  }
  const { toolCallId, input, output } = end as { toolCallId: string; input: unknown; output: unknown };
  const tool = tools?.[end.toolName];
  if (tool?.toModelOutput) return tool.toModelOutput({ toolCallId, input, output });
  if (typeof output === "string") return { type: "text", value: output };
  return { type: "json", value: JSON.parse(JSON.stringify(output) ?? "null") as never };
}

/** Results are saved as their calls end. Some providers pair them with the calls by position, so they go back in order. */
export function inOrderOfCalls(context: readonly Message[]): Message[] {
  const ordered = [...context];
  for (const [index, reply] of context.entries()) {
    if (reply.kind !== "reply" || reply.calls.length < 2) continue;
    const places = new Map(reply.calls.map(({ id }, place) => [id, place]));
    const following = context.slice(index + 1, index + 1 + reply.calls.length);
    if (!following.every((message) => message.kind === "result")) continue;
    following.sort((one, other) => (places.get(one.callId) ?? 0) - (places.get(other.callId) ?? 0));
    ordered.splice(index + 1, following.length, ...following);
  }
  return ordered;
}
