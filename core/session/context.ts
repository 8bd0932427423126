import type { Draft, Edit, Entry, EntryOf, ToolCall } from "../../ports/transcript.ts";
import { restrict } from "./restrict.ts";
import { type Restrictions, restrictionsSetBy, withRestrictionsOf } from "./restrictions.ts";
import { draftsOnTrial } from "./trial.ts";

/** An entry that the model is shown. */
export type Message = EntryOf<"user" | "reply" | "result" | "note" | "shell" | "summary">;

/**
 * What the model is shown of a branch: the latest summary, then the messages that it kept and those that came after,
 * with their edits applied. Failed and aborted replies are left out. Changes that are on trial are applied
 * too, what the current model cannot take is left out, and a call that never got its result is given one that says so.
 */
export function contextOf(branch: readonly Entry[]): Message[] {
  return restrict(withEveryResult(shownOf(withPending(branch, trialIn(branch)))), restrictionsIn(branch));
}

/** What the next request must keep to. The keeper brings this up to date in `beforeRequest`. */
export function restrictionsIn(branch: readonly Entry[]): Restrictions {
  const latest = branch.findLast((entry) => restrictionsSetBy(entry));
  return withRestrictionsOf(trialIn(branch), (latest && restrictionsSetBy(latest)) ?? {});
}

/** The context as the entries alone leave it: with no trial applied, and no result made up. */
export function shownOf(branch: readonly Entry[]): Message[] {
  const summaryAt = branch.findLastIndex((entry) => entry.kind === "summary");
  const summary = branch[summaryAt];
  if (summary?.kind !== "summary") return messagesOf(branch);
  const { firstKeptId } = summary;
  const keptAt = firstKeptId === null ? -1 : branch.findLastIndex((entry) => entry.id === firstKeptId);
  return [summary, ...messagesOf(branch.slice(keptAt < 0 ? summaryAt : Math.min(keptAt, summaryAt)))];
}

/** The messages among `entries`, without summaries, as the edits that `applies` accepts leave them. */
export function messagesOf(entries: readonly Entry[], applies: (edit: Entry) => boolean = () => true): Message[] {
  const edits = new Map<string, Edit>();
  for (const entry of entries) if (entry.kind === "edit" && applies(entry)) edits.set(entry.targetId, entry);

  const messages: Message[] = [];
  for (const entry of entries) {
    if (!isShown(entry)) continue;
    const edit = edits.get(entry.id);
    if (!edit) messages.push(entry);
    else if (edit.text !== null) messages.push(edited(entry, edit.text, edit));
  }
  return messages;
}

export function edited(message: Message, text: string, { images, callIds, keepsThinking }: Partial<Edit>): Message {
  if (message.kind === "shell" || message.kind === "summary") return { ...message, text };
  if (message.kind === "note") return { ...message, text, images };
  if (message.kind !== "reply") return { ...message, text, images, native: undefined };
  const calls = callIds ? message.calls.filter(({ id }) => callIds.includes(id)) : message.calls;
  return { ...message, text, calls, thinking: keepsThinking ? message.thinking : undefined, native: undefined };
}

/** Providers reject a call with no result, which is what a kill in the middle of a tool leaves behind. */
function withEveryResult(messages: Message[]): Message[] {
  const paired: Message[] = [];
  let open: EntryOf<"result">[] = [];
  for (const message of messages) {
    if (message.kind === "result") open = open.filter(({ callId }) => callId !== message.callId);
    else paired.push(...open.splice(0));
    paired.push(message);
    if (message.kind === "reply") open = message.calls.map((call) => missingResult(message, call));
  }
  return [...paired, ...open];
}

function missingResult({ id, at }: Entry, call: ToolCall): EntryOf<"result"> {
  const text =
    "No result was recorded. The call may have done all of its work, some or none: check before repeating it.";
  return {
    kind: "result",
    callId: call.id,
    tool: call.tool,
    text,
    isError: true,
    id: `${id}:${call.id}`,
    parentId: id,
    at,
  };
}

/** The changes to history that the next request tries out. A good reply ends the trial. */
export function trialIn(branch: readonly Entry[]): Draft[] {
  for (let index = branch.length - 1; index >= 0; index--) {
    const entry = branch[index];
    if (!entry || (entry.kind === "reply" && succeeded(entry))) break;
    const drafts = draftsOnTrial(entry);
    if (drafts) return drafts;
  }
  return [];
}

function isShown(entry: Entry): entry is Message {
  if (entry.kind === "reply") return succeeded(entry);
  if (entry.kind === "shell") return !entry.private;
  return entry.kind === "user" || entry.kind === "result" || entry.kind === "note";
}

export function succeeded(reply: EntryOf<"reply">): boolean {
  return reply.stop !== "error" && reply.stop !== "aborted" && reply.stop !== "refusal";
}

/**
 * Whether a reply ended without an error and with nothing at all in it, as some servers answer a request that is too
 * large. They may count the token that ends it.
 */
export function isBlank(reply: EntryOf<"reply">): boolean {
  const { stop, text, thinking, calls, usage } = reply;
  const isEmpty = !text.trim() && !thinking?.trim() && calls.length === 0 && (usage?.output ?? 0) <= 1;
  return isEmpty && (stop === "stop" || stop === "length");
}

/** The branch as it will be once `pending` has been appended. */
export function withPending(branch: readonly Entry[], pending: readonly Draft[]): readonly Entry[] {
  if (pending.length === 0) return branch;
  return [...branch, ...pending.map((draft, index) => ({ ...draft, id: `pending-${index}`, parentId: null, at: 0 }))];
}
