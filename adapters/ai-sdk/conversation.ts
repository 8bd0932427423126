import type { AssistantModelMessage, FilePart, ModelMessage, ToolModelMessage, UserModelMessage } from "ai";
import {
  contextOf,
  isObject,
  type Message,
  type Restrictions,
  restrictionsIn,
  restrictsAnything,
  trialIn,
} from "../../core/index.ts";
import type { WritableSession } from "../../ports/session-store.ts";
import type { Entry, EntryOf, Image } from "../../ports/transcript.ts";
import { partsOf, storable } from "./drafts.ts";
import { editedReply } from "./edited-reply.ts";
import { inOrderOfCalls } from "./results.ts";

/**
 * A reply is saved before its calls run. What the SDK adds to it afterwards, such as a request for approval and the
 * answer to that, is saved in this record as the messages that stand for the reply from then on.
 */
const AMENDED = "stamina:ai-sdk-reply";

/** A session's entries as the SDK's messages. */
export interface SdkConversation {
  /** What the next request holds. A message that has not changed is the same object on every call. */
  messages(): readonly ModelMessage[];
  /** What the model cannot take, as it stood at the latest call of `messages`. */
  restrictions(): Restrictions;
  /** The messages that stand for a reply, before any edit. */
  ofReply(reply: EntryOf<"reply">): ModelMessage[];
  amend(reply: EntryOf<"reply">, messages: ModelMessage[]): void;
  /** Sends `message` for this entry, for as long as no edit changes it. Nothing is saved. */
  showAs(entry: EntryOf<"user">, message: UserModelMessage): void;
}

/** The ids of the approvals that have been answered, on any branch. */
export function settledApprovals(session: WritableSession): Set<string> {
  const parts = session.entries().flatMap((entry) => amendmentIn(entry)?.messages.flatMap(partsOf) ?? []);
  return new Set(parts.flatMap((part) => (part.type === "tool-approval-response" ? [part.approvalId] : [])));
}

function amendmentIn(entry: Entry): { replyId: string; messages: ModelMessage[] } | undefined {
  if (entry.kind !== "record" || entry.type !== AMENDED || !isObject(entry.data)) return undefined;
  const { replyId, messages } = entry.data;
  return Array.isArray(messages) ? { replyId: String(replyId), messages: messages as ModelMessage[] } : undefined;
}

/** Good for as long as the session stays on its branch. */
export function followConversation(session: WritableSession): SdkConversation {
  const replies = new Map<string, { entry: EntryOf<"reply">; amended?: ModelMessage[] }>();
  const usersOwn = new Map<string, EntryOf<"user">>();
  const converted = new WeakMap<Message, ModelMessage[]>();
  let shown = { messages: [] as ModelMessage[], entries: 0, isOnTrial: false, restrictions: {} };
  let read = 0;

  function catchUp(): void {
    const branch = session.branch();
    for (let entry = branch[read]; entry; entry = branch[++read]) {
      if (entry.kind === "reply") replies.set(entry.id, { entry });
      if (entry.kind === "user" && entry.native) usersOwn.set(entry.id, entry);
      const amendment = amendmentIn(entry);
      const known = amendment && replies.get(amendment.replyId);
      if (!known) continue;
      known.amended = amendment.messages;
      converted.delete(known.entry);
    }
  }

  function ofReply(reply: EntryOf<"reply">): ModelMessage[] {
    const { entry = reply, amended } = replies.get(reply.id) ?? {};
    return amended ?? [(entry.native as AssistantModelMessage | undefined) ?? plainReply(entry)];
  }

  function convert(message: Message): ModelMessage[] {
    const original = usersOwn.get(message.id);
    if (original && message.kind === "user" && !message.native) return [editedUser(message, original)];
    if (message.kind !== "reply") return [nativeOf(message) ?? plainMessage(message)];
    const whole = ofReply(message);
    const kept = replies.get(message.id)?.entry === message ? whole : [editedReply(message, whole)];
    // Providers reject a message with nothing in it.
    return kept.filter((one) => partsOf(one).some((part) => part.type !== "text" || part.text.trim() !== ""));
  }

  function convertOnce(message: Message): ModelMessage[] {
    let own = converted.get(message);
    if (!own) converted.set(message, (own = convert(message)));
    return own;
  }

  return {
    ofReply: (reply) => (catchUp(), ofReply(reply)),
    showAs: (entry, message) => void converted.set(entry, [message]),
    restrictions: () => shown.restrictions,
    amend: (reply, messages) =>
      session.record(AMENDED, { version: 1, replyId: reply.id, messages: storable(messages) }),

    messages() {
      catchUp();
      const branch = session.branch();
      const added = branch.slice(shown.entries);
      // Most steps only add a reply and its results, and then what was shown before stands.
      const onlyAdds =
        !shown.isOnTrial &&
        !restrictsAnything(shown.restrictions) &&
        shown.entries > 0 &&
        added[0]?.kind === "reply" &&
        added.every(({ kind }) => kind === "reply" || kind === "result");
      const fresh = inOrderOfCalls(contextOf(onlyAdds ? added : branch)).flatMap(convertOnce);
      const messages = onlyAdds ? shown.messages.concat(fresh) : fresh;
      const restrictions = onlyAdds ? shown.restrictions : restrictionsIn(branch);
      shown = { messages, entries: branch.length, isOnTrial: trialIn(branch).length > 0, restrictions };
      return messages;
    },
  };
}

function nativeOf(message: Message): ModelMessage | undefined {
  return "native" in message && message.native ? (withUrls(message.native) as ModelMessage) : undefined;
}

/** A linked file is the one thing that the SDK does not take as text. What a tool returned as JSON is left alone. */
function withUrls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withUrls);
  if (!isObject(value) || value.type === "json" || value.type === "error-json") return value;
  if (value.type === "url" && typeof value.url === "string") return { ...value, url: new URL(value.url) };
  const fields = Object.entries(value);
  return Object.fromEntries(
    fields.map(([name, field]) => [name, name === "providerOptions" ? field : withUrls(field)]),
  );
}

function plainMessage(message: Exclude<Message, { kind: "reply" }>): ModelMessage {
  const { text } = message;
  const images = ("images" in message && message.images) || [];
  const files = images.map(fileOf);
  const content = [{ type: "text", text } as const, ...files];
  if (message.kind !== "result") return { role: "user", content: files.length > 0 ? content : text };

  const output =
    files.length > 0
      ? ({ type: "content", value: content } as const)
      : ({ type: message.isError ? "error-text" : "text", value: text } as const);
  return {
    role: "tool",
    content: [{ type: "tool-result", toolCallId: message.callId, toolName: message.tool, output }],
  } satisfies ToolModelMessage;
}

export function fileOf({ data, mimeType }: Image) {
  return { type: "file", data: { type: "data", data }, mediaType: mimeType } as const satisfies FilePart;
}

function plainReply({ text, calls }: EntryOf<"reply">): AssistantModelMessage {
  const made = calls.map(
    ({ id, tool, args }) => ({ type: "tool-call", toolCallId: id, toolName: tool, input: args }) as const,
  );
  return { role: "assistant", content: [{ type: "text", text }, ...made] };
}

/** An edit is about text and images. The user's other files, such as a PDF, and the provider options go on as they were. */
function editedUser({ text, images = [] }: EntryOf<"user">, original: EntryOf<"user">): UserModelMessage {
  const whole = nativeOf(original) as UserModelMessage;
  const documents = partsOf(whole)
    .filter((part) => part.type === "file")
    .filter(({ mediaType }) => !mediaType.startsWith("image"));
  return { ...whole, content: [{ type: "text", text }, ...images.map(fileOf), ...documents] };
}
