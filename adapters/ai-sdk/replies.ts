import type { AssistantModelMessage, ContentPart, ModelMessage, OutputInterface, StepResult, ToolSet } from "ai";
import { messageOf, oneLine } from "../../core/index.ts";
import type { EntryOf, Reply } from "../../ports/transcript.ts";
import { replyDraft } from "./drafts.ts";
import { routeOf } from "./host.ts";
import { type Finish, type ModelRequest, type ModelResult, refOf, stopOf, usageOf } from "./models.ts";
import type { AgentRun } from "./run.ts";

export function saveReply(
  message: AssistantModelMessage,
  { finishReason, usage }: Finish,
  run: AgentRun,
): EntryOf<"reply"> {
  const { model, price } = routeOf(run.host);
  const draft = replyDraft(message);
  const { unified, raw } = finishReason;
  const stop = draft.calls.length > 0 ? "toolUse" : stopOf({ finishReason, usage });
  const [entry] = run.session.append({
    ...draft,
    stop,
    error: stop === "refusal" ? `the reply was stopped by a content filter (${raw ?? unified})` : undefined,
    model: refOf(model),
    inputTokens: usage.inputTokens.total,
    usage: usageOf(usage, price),
  });
  return entry as EntryOf<"reply">;
}

/** A reply as it is known before its calls run. The SDK makes its own message of it only once they have ended. */
export function earlyMessage(content: readonly ContentPart<ToolSet>[]): AssistantModelMessage {
  const parts = content.flatMap((part): Exclude<AssistantModelMessage["content"], string> => {
    if (part.type === "reasoning" || (part.type === "text" && (part.text || part.providerMetadata)))
      return [{ type: part.type, text: part.text, providerOptions: part.providerMetadata }];
    if (part.type !== "tool-call" || part.providerExecuted) return [];
    const { type, toolCallId, toolName, providerExecuted, providerMetadata: providerOptions } = part;
    const input: unknown = part.invalid && typeof part.input !== "object" ? {} : part.input;
    return [{ type, toolCallId, toolName, input, providerExecuted, providerOptions }];
  });
  return { role: "assistant", content: parts };
}

/** Whether the provider has begun a call of its own, and wants another request in which to end it. */
export function awaitsProvider(message: ModelMessage): boolean {
  if (typeof message.content === "string") return false;
  const open = new Set<string>();
  for (const part of message.content) {
    if (part.type === "tool-call" && part.providerExecuted) open.add(part.toolCallId);
    if (part.type === "tool-result") open.delete(part.toolCallId);
  }
  // A call that came with a final answer only reports what the provider did.
  return open.size > 0 && message.content.at(-1)?.type === "tool-call";
}

/** Why a final reply cannot be read as the caller's `output`. The SDK finds that out only after the run has ended. */
export async function whyNoOutput(
  output: OutputInterface,
  { text, response, usage, finishReason }: StepResult<ToolSet>,
  { structuredOutputText }: Finish & Partial<ModelResult>,
): Promise<string | undefined> {
  try {
    await output.parseCompleteOutput({ text: structuredOutputText ?? text }, { response, usage, finishReason });
    return undefined;
  } catch (error) {
    return `the final reply is not the output that was asked for (${oneLine(messageOf(error))})`;
  }
}

export function isStructuredAnswer({ responseFormat }: ModelRequest, { stop, text }: Reply): boolean {
  if (responseFormat?.type !== "json" || stop !== "stop") return false;
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
