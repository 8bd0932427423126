import type { Entry, EntryOf } from "../../ports/transcript.ts";
import { userWordsIn } from "../session/authorship.ts";
import { type Message, messagesOf } from "../session/context.ts";

const MAX_TURNS = 20;

/** What the host's filters make of the session's messages. A host with no filters gives neither. */
export interface Filters {
  /**
   * The messages as the host would show them in this one request, which may be clipped, filtered or added to. Given the
   * newest part of the context, oldest first.
   */
  view?: (messages: readonly Message[]) => Message[];
  /** A compacted message as it last went out. Null if the filters took it out, and undefined if they never saw it. */
  sentForm?: (message: Message) => Message | null | undefined;
}

/** What an agent has not seen of a branch. */
export interface Missed {
  /** The newest turns before the current one, oldest first. */
  earlier: Message[];
  /** What awaits an answer. Empty when the turn is only to be taken up again. */
  current: Message[];
  /** Another model has begun on `current`, and `earlier` ends with its steps. */
  begun: boolean;
  /** There are missed turns older than `earlier`. */
  hasOlder: boolean;
  /** The compaction that stands for missed messages. `covers` are those of them in `earlier`; there may be others. */
  summary?: { message: Message; covers: ReadonlySet<Message>; coversOthers: boolean };
  isUsers: (entry: Entry) => boolean;
}

/**
 * A new conversation (`seenId` null) has missed the context. An old one has missed what followed `seenId`, even where
 * that has been compacted since: the summary would tell it again what it already knows.
 */
export function missedOf(branch: readonly Entry[], seenId: string | null, agent: string, filters: Filters): Missed {
  const { view, sentForm = (message) => message } = filters;
  const unseenAt = seenId === null ? 0 : branch.findLastIndex((entry) => entry.id === seenId) + 1;
  const compaction = compactionSince(branch, unseenAt);
  const keptAt = compaction?.keptAt ?? 0;
  const from = seenId === null ? keptAt : unseenAt;
  const start = newestTurnsAt(branch, from);
  // One entry more, for the record that tells who sent the first message.
  const isUsers = userWordsIn(branch.slice(Math.max(0, start - 1)));

  const entries = branch.slice(start);
  const ownReply = seenId === null ? undefined : branch.slice(unseenAt).find((entry) => entry.kind === "reply");
  const ownId = ownReply?.model?.provider === agent ? ownReply.id : undefined;
  const compactedIds = new Set(branch.slice(start, Math.max(start, keptAt)).map((entry) => entry.id));
  const unseen = messagesOf(entries).filter((message) => message.id !== ownId);
  const stored = unseen.filter((message) => compactedIds.has(message.id));
  const kept = [...(compaction ? [compaction.entry] : []), ...unseen.slice(stored.length)];
  const shown = view?.(kept) ?? kept;
  const message = shown.find(({ kind }) => kind === "summary");

  // A filter that changes the summary may be newer than what is known of the messages behind it.
  const isSummaryIntact = compaction && message?.text.includes(compaction.entry.text);
  const sentForms = stored.map((one) => (isSummaryIntact ? sentForm(one) : undefined));
  // A reply that cannot be quoted keeps its place, or the request that it answered would look unanswered.
  const compacted = stored.flatMap((one, at) => sentForms[at] ?? (one.kind === "reply" ? { ...one, text: "" } : []));

  const messages = [...compacted, ...shown.filter((one) => one !== message)];
  const { earlier, current, begun } = split(messages, entries, isUsers);
  const windowAt = nthLastIndex(earlier, MAX_TURNS, isUsers);
  const coversOlder = seenId === null || (keptAt > from && start > from) || (compacted.length > 0 && windowAt > 0);
  return {
    earlier: earlier.slice(windowAt),
    current,
    begun,
    hasOlder: start > from || windowAt > 0,
    summary: message && {
      message,
      covers: new Set(compacted),
      coversOthers: coversOlder || sentForms.includes(undefined),
    },
    isUsers,
  };
}

function compactionSince(
  branch: readonly Entry[],
  from: number,
): { entry: EntryOf<"summary">; keptAt: number } | undefined {
  for (let at = branch.length - 1; at >= from; at--) {
    const entry = branch[at];
    if (entry?.kind !== "summary") continue;
    const keptAt = entry.firstKeptId === null ? -1 : branch.findLastIndex(({ id }) => id === entry.firstKeptId);
    return { entry, keptAt: keptAt < 0 ? at : Math.min(keptAt, at) };
  }
  return undefined;
}

/** Far enough back to hold the newest turns and the current one, so that the rest of a long branch is never read. */
function newestTurnsAt(branch: readonly Entry[], from: number): number {
  const hidden = new Set<string>();
  let answered = false;
  let turns = 0;
  for (let at = branch.length - 1; at > from; at--) {
    const entry = branch[at]!;
    if (entry.kind === "edit" && entry.text === null) hidden.add(entry.targetId);
    answered ||= entry.kind === "reply" && entry.stop !== "error";
    if (!answered || entry.kind !== "user" || hidden.has(entry.id)) continue;
    if (userWordsIn(branch.slice(at - 1, at))(entry) && ++turns > MAX_TURNS) return at;
  }
  return from;
}

function split(
  messages: Message[],
  entries: readonly Entry[],
  isUsers: Missed["isUsers"],
): Pick<Missed, "earlier" | "current" | "begun"> {
  const answeredAt = messages.findLastIndex(({ kind }) => kind === "reply" || kind === "result");
  // A request that the user stopped, and followed with another, must not be carried out now.
  const abortedAt = entries.findLastIndex((entry) => entry.kind === "reply" && entry.stop === "aborted");
  const replaced = entries.slice(abortedAt + 1).some(isUsers);
  const stopped = new Set(entries.slice(0, replaced ? abortedAt + 1 : 0).map(({ id }) => id));
  const currentAt = Math.max(
    answeredAt,
    messages.findLastIndex(({ id }) => stopped.has(id)),
  );
  const earlier = messages.slice(0, currentAt + 1);
  const current = messages.slice(currentAt + 1);

  // A switch in the middle of a tool loop: the request still stands, and must arrive whole.
  const midLoop = earlier.at(-1)?.kind === "result" && !current.some(({ kind }) => kind === "user");
  const request = midLoop ? earlier.findLast(({ kind }) => kind === "user") : undefined;
  if (!request) return { earlier, current, begun: false };
  return { earlier: earlier.filter((message) => message !== request), current: [request, ...current], begun: true };
}

/** Zero when there are no more than `nth` of them. */
function nthLastIndex(messages: readonly Message[], nth: number, matches: (message: Message) => boolean): number {
  const places = messages.flatMap((message, at) => (matches(message) ? at : []));
  return places.length > nth ? places.at(-nth)! : 0;
}
