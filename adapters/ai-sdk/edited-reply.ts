import type { AssistantModelMessage, ModelMessage, ToolCallPart } from "ai";
import type { Reply } from "../../ports/transcript.ts";
import { isSigned, partsOf } from "./drafts.ts";
import { NO_SIGNATURE } from "../../core/index.ts";

/** A reply after a repair. The thinking and the calls that stay go on as they were, for some providers sign them. */
export function editedReply({ text, calls, thinking }: Reply, original: ModelMessage[]): AssistantModelMessage {
  const parts = original.flatMap(partsOf);
  const thoughts = parts.filter((part) => part.type === "reasoning");
  const hadThinking = thoughts.length > 0 || parts.some(isSigned);
  const said = { type: "text", text } as const;
  const kept = parts
    .filter((part) => part.type === "tool-call")
    .filter((part) => calls.some(({ id }) => id === part.toolCallId));

  if (thinking === undefined) return { role: "assistant", content: [said, ...(hadThinking ? kept.map(untied) : kept)] };
  if (hadThinking) return { role: "assistant", content: [...thoughts, said, ...kept] };
  // The model wants thinking beside every call. DeepSeek takes a blank one, which must not be empty to be sent at all.
  const google = { thoughtSignature: NO_SIGNATURE };
  const signed = kept.map((call) => ({ ...call, providerOptions: { ...call.providerOptions, google } }));
  return { role: "assistant", content: [{ type: "reasoning", text: " " }, said, ...signed] };
}

/** A call whose thinking has gone. Gemini's signature stands for that thinking, and OpenAI ties the call's item id to it. */
function untied(call: ToolCallPart): ToolCallPart {
  const byProvider = Object.entries(call.providerOptions ?? {}).map(([provider, { itemId: _tied, ...options }]) => [
    provider,
    "thoughtSignature" in options ? { ...options, thoughtSignature: NO_SIGNATURE } : options,
  ]);
  return { ...call, providerOptions: Object.fromEntries(byProvider) as ToolCallPart["providerOptions"] };
}
