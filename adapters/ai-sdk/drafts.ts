import type { AssistantModelMessage, ModelMessage, ToolModelMessage, ToolResultPart, UserModelMessage } from "ai";
import { isObject } from "../../core/index.ts";
import type { Draft, Image, Reply, ToolResult, UserMessage } from "../../ports/transcript.ts";

/*
 * The SDK's messages as entries. An entry keeps the message in `native` unless its text says it all, so that signatures,
 * files and provider options reach later requests unchanged.
 */

type SdkPart = Exclude<ModelMessage["content"], string>[number];

export function partsOf({ content }: ModelMessage): SdkPart[] {
  return typeof content === "string" ? [{ type: "text", text: content }] : content;
}

export function textOf(message: ModelMessage): string {
  const texts = partsOf(message).flatMap((part) => {
    if (part.type === "text") return [part.text];
    return part.type === "tool-result" && message.role === "tool" ? [outputText(part.output)] : [];
  });
  return texts.join(message.role === "assistant" ? "" : "\n");
}

export function draftsOf(message: ModelMessage): Draft[] {
  if (message.role === "user") return [userDraft(message)];
  if (message.role === "assistant") return [replyDraft(message)];
  return message.role === "tool" ? resultDrafts(message) : [];
}

function userDraft(message: UserModelMessage): UserMessage {
  if (typeof message.content === "string" && !message.providerOptions) return { kind: "user", text: message.content };
  const native = storable(message);
  return { kind: "user", text: textOf(message), images: imagesIn(partsOf(native)), native };
}

/** Calls that the provider runs itself are no business of the keeper's, so they are kept only in `native`. */
export function replyDraft(message: AssistantModelMessage): Reply {
  const native = storable(message);
  const parts = partsOf(native);
  const thoughts = parts.flatMap((part) => (part.type === "reasoning" ? [part.text] : []));
  const calls = parts.flatMap((part) =>
    part.type === "tool-call" && !part.providerExecuted
      ? [{ id: part.toolCallId, tool: part.toolName, args: isObject(part.input) ? part.input : { input: part.input } }]
      : [],
  );
  const thinking = thoughts.length > 0 || parts.some(isSigned) ? thoughts.join("\n") : undefined;
  return { kind: "reply", text: textOf(message), thinking, calls, stop: calls.length > 0 ? "toolUse" : "stop", native };
}

/** Gemini may show its thinking only as a signature on a call or on text. */
export function isSigned(part: SdkPart): boolean {
  const options = "providerOptions" in part && part.providerOptions;
  return options ? Object.values(options).some((own) => "thoughtSignature" in own) : false;
}

export function resultDrafts(message: ToolModelMessage): ToolResult[] {
  const results = message.content.filter((part) => part.type === "tool-result");
  return results.map((part, index) => {
    const { type } = part.output;
    const isError = type === "error-text" || type === "error-json" || type === "execution-denied";
    const draft: ToolResult = {
      kind: "result",
      callId: part.toolCallId,
      tool: part.toolName,
      text: outputText(part.output),
      isError,
    };
    const providerOptions = index === results.length - 1 ? message.providerOptions : undefined;
    const hasOptions = providerOptions ?? part.providerOptions ?? ("providerOptions" in part.output || undefined);
    if ((type === "text" || type === "error-text") && !hasOptions) return draft;
    const kept = storable(part);
    const images = kept.output.type === "content" ? imagesIn(kept.output.value) : undefined;
    return { ...draft, images, native: { role: "tool", content: [kept], providerOptions } };
  });
}

function outputText(output: ToolResultPart["output"]): string {
  if (output.type === "text" || output.type === "error-text") return output.value;
  if (output.type === "execution-denied") return output.reason ?? "The call was denied.";
  if (output.type !== "content") return JSON.stringify(output.value) ?? "";
  return output.value.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}

/** The images whose bytes are in these stored parts. One that is only linked to stays in `native` alone. */
function imagesIn(parts: readonly object[]): Image[] | undefined {
  const images = (parts as Record<string, unknown>[]).flatMap(({ type, image, data = image, mediaType }) => {
    const source = isObject(data) ? (data.data ?? data.url) : data;
    if (typeof source !== "string") return [];
    const [prefix = "", inlineType] = /^data:([^;,]+);base64,/.exec(source) ?? [];
    const mimeType = inlineType ?? (typeof mediaType === "string" ? mediaType : type === "image" ? "image" : "");
    const isLink = !prefix && /^[a-z][\w+.-]{0,20}:/i.test(source);
    return mimeType.startsWith("image") && !isLink ? [{ data: source.slice(prefix.length), mimeType }] : [];
  });
  return images.length > 0 ? images : undefined;
}

/** A copy that survives JSON: bytes become base64 and URLs text. The SDK takes either form. */
export function storable<Value>(value: Value): Value {
  return copy(value) as Value;
}

function copy(value: unknown): unknown {
  if (typeof value === "bigint") return String(value);
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(copy);
  if (value instanceof Uint8Array || value instanceof ArrayBuffer)
    return Buffer.from(value as Uint8Array).toString("base64");
  if ("toJSON" in value && typeof value.toJSON === "function") return (value as { toJSON(): unknown }).toJSON();
  const copied: Record<string, unknown> = { ...value };
  for (const name in copied) copied[name] = copy(copied[name]);
  return copied;
}
