import { isObject } from "../../core/unknown.ts";
import type { Draft, Entry, Image, Reply, ToolCall } from "../../ports/transcript.ts";

type Stored = Record<string, unknown>;

/** The type of the note that stands for a branch which the user left with `/tree`. */
const BRANCH_SUMMARY = "branch-summary";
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
      return { kind: "summary", text: string(entry.summary), firstKeptId, byExtension, details: entry.details };
    }
    case "context_edit": {
      const replacement = isObject(entry.replacement) ? contentOf(entry.replacement.content) : { text: null };
      return { kind: "edit", targetId: string(entry.targetId), ...replacement };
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

function toReply(message: Stored): Reply {
  const calls: ToolCall[] = [];
  let thinking = "";
  for (const part of partsOf(message.content)) {
    if (part.type === "thinking") thinking += string(part.thinking);
    if (part.type !== "toolCall") continue;
    calls.push({ id: string(part.id), tool: string(part.name), args: isObject(part.arguments) ? part.arguments : {} });
  }
  const usage = isObject(message.usage) ? message.usage : {};
  return {
    kind: "reply",
    text: contentOf(message.content).text,
    thinking,
    calls,
    stop: STOPS.includes(message.stopReason) ? (message.stopReason as Reply["stop"]) : "stop",
    error: string(message.errorMessage) || undefined,
    model: { provider: string(message.provider), id: string(message.model) },
    inputTokens: number(usage.input) + number(usage.cacheRead) + number(usage.cacheWrite) || undefined,
    ownToolRuns: number(message.ownToolRuns) || undefined,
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
  return typeof value === "number" ? value : 0;
}
