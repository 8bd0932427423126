import { isDeepStrictEqual } from "node:util";
import type { ModelMessage, UserModelMessage } from "ai";
import { decisionIn, isOwnTool, resumedIn, succeeded } from "../../core/index.ts";
import type { Entry, EntryOf, ToolResult } from "../../ports/transcript.ts";
import type { WritableSession } from "../../ports/session-store.ts";
import { followConversation } from "./conversation.ts";
import { partsOf, resultDrafts, storable, textOf } from "./drafts.ts";

/** A message of the user's, and all that follows it until the next. The first exchange may have no such message. */
interface Exchange<User, Item> {
  user?: User;
  rest: Item[];
}

/**
 * Brings the session in line with a whole history, as a chat server passes it. What the session knows already stays as
 * it is, with its summaries and signatures. From the first exchange that differs, the history starts a new branch.
 * Returns what is left to append: `rest`, and before it any `answers` to the calls of the last known exchange.
 */
export function alignWithHistory(
  session: WritableSession,
  history: readonly ModelMessage[],
): { answers: ModelMessage[]; rest: ModelMessage[] } {
  const given = exchangesOf(history, (message): message is UserModelMessage => message.role === "user");
  const known = exchangesOf(session.branch(), (entry): entry is EntryOf<"user"> => entry.kind === "user");
  const conversation = followConversation(session);
  const wordsOf = (reply: EntryOf<"reply">): string =>
    conversation
      .ofReply(reply)
      .filter(({ role }) => role === "assistant")
      .map(textOf)
      .join("");

  const differs = known.findIndex((ours, index) => {
    const theirs = given[index];
    return !theirs || !isSameUser(ours.user, theirs.user) || !isSameWork(ours.rest, theirs.rest, wordsOf);
  });
  if (differs >= 0) session.moveTo(known[differs]?.user?.parentId ?? null);
  const shared = differs >= 0 ? differs : known.length;
  return {
    answers: given[shared - 1]?.rest.filter(({ role }) => role === "tool") ?? [],
    rest: given.slice(shared).flatMap(({ user, rest }) => (user ? [user, ...rest] : rest)),
  };
}

function exchangesOf<Item, User extends Item>(
  items: readonly Item[],
  isUser: (item: Item) => item is User,
): Exchange<User, Item>[] {
  const exchanges: Exchange<User, Item>[] = [{ rest: [] }];
  for (const item of items) {
    if (isUser(item)) exchanges.push({ user: item, rest: [] });
    else exchanges.at(-1)?.rest.push(item);
  }
  return exchanges;
}

/** Provider options are no difference: a server may move a cache marker on with every request. */
function isSameUser(ours: EntryOf<"user"> | undefined, theirs: UserModelMessage | undefined): boolean {
  if (!ours || !theirs) return !ours && !theirs;
  const filesOf = (message: unknown): string => {
    const parts = message ? partsOf(message as ModelMessage).filter(({ type }) => type !== "text") : [];
    return JSON.stringify(storable(parts.map((part) => ({ ...part, providerOptions: undefined }))));
  };
  return ours.text === textOf(theirs) && filesOf(ours.native) === filesOf(theirs);
}

/**
 * A server may have kept less than the session holds, such as only the final text, or have joined several replies in
 * one message. The history has been edited if it holds something else, or has dropped the answer altogether. But an
 * exchange that was cut off has no answer to drop: to start it again would run its calls a second time.
 */
function isSameWork(ours: Entry[], theirs: ModelMessage[], wordsOf: (reply: EntryOf<"reply">) => string): boolean {
  const replies = ours.filter((entry) => entry.kind === "reply");
  const said = theirs.filter(({ role }) => role === "assistant");
  const isCutOff = !hasAnswer(ours);
  if (said.length === 0) return isCutOff || !replies.some(succeeded);

  const calls = new Set(replies.flatMap((reply) => reply.calls.map(({ id }) => id)));
  const results = Map.groupBy(
    ours.filter((entry) => entry.kind === "result"),
    ({ callId }) => callId,
  );
  const hasOtherCall = said
    .flatMap(partsOf)
    .some((part) => part.type === "tool-call" && !part.providerExecuted && !calls.has(part.toolCallId));
  const hasOtherResult = theirs
    .flatMap((message) => (message.role === "tool" ? resultDrafts(message) : []))
    .some((given) => results.get(given.callId)?.every((saved) => !isSameResult(saved, given)));
  if (hasOtherResult) return false;
  // A client may have been streamed the start of a reply, its calls included, that a kill kept out of the session.
  if (isCutOff && calls.size > 0) return true;
  const text = squeezed(said.map(textOf).join(""));
  const pieces = replies.map((reply) => squeezed(wordsOf(reply))).filter(Boolean);
  const wentOnAfterCut = ours.some(resumedIn) && pieces.length > 0 && text.endsWith(pieces.at(-1) ?? "");
  return wentOnAfterCut || (!hasOtherCall && isMadeOf(text, pieces));
}

function isSameResult(saved: ToolResult, given: ToolResult): boolean {
  // A chat's UI has neither an error's own words, nor what our tool gave the model.
  if (given.isError || isOwnTool(saved.tool) || saved.text === given.text) return true;
  try {
    // A database may put an object's keys in another order, as Postgres does.
    return isDeepStrictEqual(JSON.parse(saved.text), JSON.parse(given.text));
  } catch {
    return false;
  }
}

/** Whether an exchange came to a final answer or a question. One that came in with a history has no outcome, and counts. */
function hasAnswer(exchange: Entry[]): boolean {
  const last = exchange.findLast((entry) => entry.kind === "reply" || decisionIn(entry)?.outcome || resumedIn(entry));
  if (last?.kind === "reply") return last.model === undefined;
  const outcome = last && decisionIn(last)?.outcome;
  return outcome === "finished" || outcome === "asking";
}

/** Spacing is no difference. */
const squeezed = (words: string): string => words.replace(/\s+/g, "");

/** Whether `text` is some of the `pieces`, whole and in their order. */
function isMadeOf(text: string, pieces: string[]): boolean {
  const reached = new Set([0]);
  for (const piece of pieces)
    for (const offset of Array.from(reached)) if (text.startsWith(piece, offset)) reached.add(offset + piece.length);
  return reached.has(text.length);
}
