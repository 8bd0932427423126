import { isObject, NO_SIGNATURE } from "../../../core/index.ts";
import type { Draft, Entry, Image, NestedCall, Reply, ToolCall, Usage } from "../../../ports/transcript.ts";

type Stored = Record<string, unknown>;

/** The type of the note that stands for a branch which the user left with `/tree`. */
const BRANCH_SUMMARY = "branch-summary";
const REFUSALS: readonly unknown[] = ["refusal", "sensitive", "content_filter"];
const STOPS: readonly unknown[] = ["stop", "length", "toolUse", "error", "aborted"] satisfies Reply["stop"][];

/**
 * Translates one entry of a Pi session, from memory or from a file. Old releases, other extensions and editors have
 * all written to such files, so no field is taken on trust. Never throws.
 */
export function toEntry(stored: object): Entry {
  const entry = stored as Stored;
  // Placed field by field, as this runs for every entry of a session that is opened, and copying doubles its cost.
  const placed = toDraft(entry) as Entry;
  placed.id = string(entry.id);
  placed.parentId = typeof entry.parentId === "string" ? entry.parentId : null;
  placed.at = Date.parse(string(entry.timestamp)) || 0;
  return placed;
}

function toDraft(entry: Stored): Draft {
  switch (entry.type) {
    case "message":
      return isObject(entry.message) ? fromMessage(entry.message) : { kind: "other" };
    case "custom_message":
      return fromMessage({ ...entry, role: "custom" });
    case "custom":
      return { kind: "record", type: string(entry.customType), data: entry.data };
    case "branch_summary":
      return { kind: "note", type: BRANCH_SUMMARY, text: string(entry.summary), fixed: true };
    case "compaction": {
      const firstKeptId = (entry.firstKeptEntryId !== entry.id && string(entry.firstKeptEntryId)) || null;
      const byExtension = entry.fromHook === true;
      return {
        kind: "summary",
        text: string(entry.summary),
        firstKeptId,
        byExtension,
        details: entry.details,
        usage: usageOf(entry.usage),
      };
    }
    case "context_edit": {
      const targetId = string(entry.targetId);
      if (!isObject(entry.replacement)) return { kind: "edit", targetId, text: null };
      const { calls, thinking } = toReply(entry.replacement);
      const kept = { callIds: calls.map(({ id }) => id), keepsThinking: thinking !== undefined };
      return { kind: "edit", targetId, ...contentOf(entry.replacement.content), ...kept };
    }
    case "usage": {
      const usage = usageOf(entry.usage);
      return usage ? { kind: "expense", usage } : { kind: "other" };
    }
    default:
      return { kind: "other" };
  }
}

function fromMessage(message: Stored): Draft {
  switch (message.role) {
    case "user":
      return { kind: "user", ...contentOf(message.content) };
    case "assistant":
      return toReply(message);
    case "toolResult":
      return {
        kind: "result",
        callId: string(message.toolCallId),
        tool: string(message.toolName),
        ...contentOf(message.content),
        isError: message.isError === true,
        details: message.details,
        nested: isObject(message.nestedCalls) ? partsOf(message.nestedCalls.calls).map(toNestedCall) : undefined,
        usage: usageOf(message.usage),
      };
    case "custom":
    case "hookMessage":
      return {
        kind: "note",
        type: string(message.customType),
        ...contentOf(message.content),
        details: message.details,
      };
    case "bashExecution":
      return {
        kind: "shell",
        command: string(message.command),
        text: string(message.output),
        exitCode: typeof message.exitCode === "number" ? message.exitCode : undefined,
        private: message.excludeFromContext === true,
      };
    default:
      return { kind: "other" };
  }
}

export function toReply(stored: object): Reply {
  const message = stored as Stored;
  const calls: ToolCall[] = [];
  let thinking: string | undefined;
  for (const part of partsOf(message.content)) {
    if (part.type === "thinking") thinking = (thinking ?? "") + string(part.thinking);
    // Gemini may show nothing of its thinking but a signature on a call or on the text.
    const signature = part.thoughtSignature ?? (string(message.api).startsWith("google") && part.textSignature);
    if (signature && signature !== NO_SIGNATURE) thinking ??= "";
    if (part.type !== "toolCall") continue;
    calls.push({ id: string(part.id), tool: string(part.name), args: isObject(part.arguments) ? part.arguments : {} });
  }
  const usage = usageOf(message.usage);
  return {
    kind: "reply",
    text: contentOf(message.content).text,
    thinking,
    calls,
    stop: stopOf(message),
    error: string(message.errorMessage) || undefined,
    model: { provider: string(message.provider), id: string(message.model) },
    inputTokens: (usage && usage.input + usage.cacheRead + usage.cacheWrite) || undefined,
    usage,
    ownToolRuns: number(message.ownToolRuns) || undefined,
  };
}

/** Pi has no stop reason for a turn that is not over, nor for a refusal, but it keeps what the provider said. */
function stopOf({ stopReason, rawStopReason, endTurn }: Stored): Reply["stop"] {
  if (stopReason === "stop" && (rawStopReason === "pause_turn" || endTurn === false)) return "paused";
  if (stopReason === "error" && REFUSALS.includes(rawStopReason)) return "refusal";
  return STOPS.includes(stopReason) ? (stopReason as Reply["stop"]) : "stop";
}

function toNestedCall({ id, name, arguments: args, argumentsBytes, status }: Stored): NestedCall {
  // Pi keeps only the size of arguments that are very long.
  return {
    id: string(id),
    tool: string(name),
    args: isObject(args) ? args : { argumentsBytes },
    isError: status !== "ok",
  };
}

export function usageOf(usage: unknown): Usage | undefined {
  if (!isObject(usage)) return undefined;
  const cost = number(isObject(usage.cost) && usage.cost.total);
  const { input, output, cacheRead, cacheWrite } = usage;
  return {
    input: number(input),
    output: number(output),
    cacheRead: number(cacheRead),
    cacheWrite: number(cacheWrite),
    cost,
  };
}

/** The text and images of a message's content, which is a string or a list of parts. */
export function contentOf(content: unknown): { text: string; images?: Image[] } {
  if (typeof content === "string") return { text: content };
  let text: string | undefined;
  let images: Image[] | undefined;
  for (const part of partsOf(content)) {
    if (part.type === "text") text = text === undefined ? string(part.text) : `${text}\n${string(part.text)}`;
    if (part.type === "image") (images ??= []).push({ data: string(part.data), mimeType: string(part.mimeType) });
  }
  return images ? { text: text ?? "", images } : { text: text ?? "" };
}

function partsOf(content: unknown): Stored[] {
  if (!Array.isArray(content)) return [];
  return content.every(isObject) ? content : content.filter(isObject);
}

function string(value: unknown): string {
  return typeof value === "string" ? value : "";
}

function number(value: unknown): number {
  return typeof value === "number" && value > 0 ? value : 0;
}
