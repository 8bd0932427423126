import { isDeepStrictEqual } from "node:util";
import type { ModelMessage, UserModelMessage } from "ai";
import { decisionIn, isOwnTool, resumedIn, succeeded } from "../../core/index.ts";
import type { Entry, EntryOf, ToolResult } from "../../ports/transcript.ts";
import type { WritableSession } from "../../ports/session-store.ts";
import { followConversation, type SdkConversation } from "./conversation.ts";
import { partsOf, resultDrafts, storable, textOf } from "./drafts.ts";

/** The record that follows a message which came through the SDK's steering. */
export const STEERED = "stamina:ai-sdk-steered";

/** A message of the user's, and all that follows it until the next. The first exchange may have no such message. */
interface Exchange<User, Item> {
  user?: User;
  rest: Item[];
}

/**
 * Brings the session in line with a whole history, as a chat server passes it. What the session knows already stays as
 * it is, with its summaries and signatures. From the first exchange that differs, the history starts a new branch.
 * Returns what is left to append: `rest`, and before it any `answers` to the calls of the last known reply.
 * `shown` gets the user's known messages as they are now, since a server may move a cache marker on with every request.
 */
export function alignWithHistory(
  session: WritableSession,
  history: readonly ModelMessage[],
  shown: Pick<SdkConversation, "showAs">,
): { answers: ModelMessage[]; rest: ModelMessage[] } {
  const given = exchangesOf(history, (message): message is UserModelMessage => message.role === "user");
  const known = knownExchanges(session.branch(), given);
  const conversation = followConversation(session);
  const saidIn = (exchange: Entry[]): ModelMessage[] =>
    exchange.flatMap((entry) => (entry.kind === "reply" ? conversation.ofReply(entry).filter(isReply) : []));

  const differs = known.findIndex((ours, index) => {
    const theirs = given[index];
    return !theirs || !isSameUser(ours.user, theirs.user) || !isSameWork(ours.rest, theirs.rest, saidIn(ours.rest));
  });
  if (differs >= 0) session.moveTo(known[differs]?.user?.parentId ?? null);
  const shared = differs >= 0 ? differs : known.length;
  for (const [index, { user }] of known.slice(0, shared).entries()) {
    const theirs = given[index]?.user;
    if (user && theirs) shown.showAs(user, theirs);
  }

  const [ours, theirs] = [known[shared - 1]?.rest ?? [], given[shared - 1]?.rest ?? []];
  const knownTo = hasAnswer(ours) ? theirs.length : endOfKnown(theirs, saidIn(ours));
  const added = given.slice(shared).flatMap(({ user, rest }) => (user ? [user, ...rest] : rest));
  return {
    // Some providers give every reply's first call the same id, so an earlier result must not pass for the answer.
    answers: theirs.slice(theirs.slice(0, knownTo).findLastIndex(isReply) + 1, knownTo),
    // A new message may be about what the user saw of an unfinished exchange. A retry needs only new results.
    rest: added.length > 0 || theirs.at(-1)?.role === "tool" ? [...theirs.slice(knownTo), ...added] : [],
  };
}

const isReply = ({ role }: ModelMessage): boolean => role === "assistant";
const callsIn = (messages: ModelMessage[]) => messages.flatMap(partsOf).filter((part) => part.type === "tool-call");
const piecesOf = (replies: ModelMessage[]): string[] => replies.map((reply) => squeezed(textOf(reply))).filter(Boolean);

/** Where an exchange goes on past the replies that are `saved`, as with an answer that the user stopped halfway. */
function endOfKnown(exchange: ModelMessage[], saved: ModelMessage[]): number {
  const ids = new Set(callsIn(saved).map(({ toolCallId }) => toolCallId));
  const pieces = piecesOf(saved);
  const lastKnown = exchange.findLastIndex((message) => {
    if (!isReply(message)) return false;
    const [calls, text] = [callsIn([message]), squeezed(textOf(message))];
    if (calls.length > 0) return calls.some(({ toolCallId }) => ids.has(toolCallId));
    return text !== "" && (isMadeOf(text, pieces) || pieces.some((piece) => piece.startsWith(text)));
  });
  const firstNew = exchange.findIndex((message, index) => index > lastKnown && isReply(message));
  return firstNew < 0 ? exchange.length : firstNew;
}

/** A history may lack a message that steered a run: a retry does. That message then belongs to the exchange before it. */
function knownExchanges(branch: readonly Entry[], given: Exchange<UserModelMessage, ModelMessage>[]) {
  const known: Exchange<EntryOf<"user">, Entry>[] = [];
  for (const { user, rest } of exchangesOf(branch, (entry): entry is EntryOf<"user"> => entry.kind === "user")) {
    const isSteered = rest[0]?.kind === "record" && rest[0].type === STEERED;
    const before = isSteered && !isSameUser(user, given[known.length]?.user) && known.at(-1);
    if (before) before.rest = before.rest.concat(rest);
    else known.push({ user, rest });
  }
  return known;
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

/** Provider options are no difference. */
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
function isSameWork(ours: Entry[], theirs: ModelMessage[], savedReplies: ModelMessage[]): boolean {
  const replies = ours.filter((entry) => entry.kind === "reply");
  const said = theirs.filter(isReply);
  const isCutOff = !hasAnswer(ours);
  if (said.length === 0) return isCutOff || !replies.some(succeeded);

  const calls = Map.groupBy(
    callsIn(savedReplies).filter((call) => !call.providerExecuted),
    ({ toolCallId }) => toolCallId,
  );
  const results = Map.groupBy(
    ours.filter((entry) => entry.kind === "result"),
    ({ callId }) => callId,
  );
  const hasOtherCall = callsIn(said).some((call) => !call.providerExecuted && !calls.has(call.toolCallId));
  // A UI has the input of a call that could not be parsed in another form.
  const hasOtherInput = callsIn(said)
    .filter(({ toolCallId }) => !results.get(toolCallId)?.some(({ isError }) => isError))
    .some(({ toolCallId, input }) =>
      calls.get(toolCallId)?.every((saved) => !isSameJson(JSON.stringify(saved.input), JSON.stringify(input))),
    );
  const hasOtherResult = theirs
    .flatMap((message) => (message.role === "tool" ? resultDrafts(message) : []))
    .some((given) => results.get(given.callId)?.every((saved) => !isSameResult(saved, given)));
  const pieces = piecesOf(savedReplies);
  const hasOtherWords = said
    .filter((reply) => callsIn([reply]).some(({ toolCallId }) => calls.has(toolCallId)))
    .some((reply) => !isMadeOf(squeezed(textOf(reply)), pieces));
  if (hasOtherInput || hasOtherResult || hasOtherWords) return false;
  // A client may have been streamed the start of a reply, its calls included, that a kill kept out of the session.
  if (isCutOff && calls.size > 0) return true;
  const text = squeezed(said.map(textOf).join(""));
  const wentOnAfterCut = ours.some(resumedIn) && pieces.length > 0 && text.endsWith(pieces.at(-1) ?? "");
  return wentOnAfterCut || (!hasOtherCall && isMadeOf(text, pieces));
}

function isSameResult(saved: ToolResult, given: ToolResult): boolean {
  // A chat's UI has neither an error's own words, nor what our tool gave the model.
  return given.isError || isOwnTool(saved.tool) || isSameJson(saved.text, given.text);
}

function isSameJson(saved: string, given: string): boolean {
  if (saved === given) return true;
  try {
    // A database may put an object's keys in another order, as Postgres does.
    return isDeepStrictEqual(JSON.parse(saved), JSON.parse(given));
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
