import type { Entry } from "../../../ports/transcript.ts";
import { userWordsIn } from "../../session/authorship.ts";
import { type Message, messagesOf } from "../../session/context.ts";
import { CARRIED_NOTE } from "../../session/own-names.ts";
import { isObject } from "../../support/unknown.ts";
import { historyOf, isOurs } from "../recall/history.ts";
import { type SummaryPart, readParts } from "./parts.ts";
import type { Sent } from "../../side-requests/sent.ts";
import type { Occupancy } from "../measuring/occupancy.ts";

/** All that a summary may quote from: nothing in it is more than the provider has been sent. */
export interface SummarySource {
  history: Message[];
  /** The same stretch of the session as it is stored, and those of its messages that a filter changed. Never quoted. */
  stored: Message[];
  unfiltered: Message[];
  /** Where `history` cannot go back to the start: the parts that were carried for what came before it. */
  inherited: SummaryPart[] | undefined;
  /** The last account that a model wrote. */
  earlier: string | undefined;
  isUsers: (entry: Entry) => boolean;
  /** The text of a message, to take an excerpt from. Empty where a filter must see it whole. */
  excerptable: (message: Message) => string;
}

/**
 * Code carries from the whole branch, so that nothing wears away from one compaction to the next. That takes knowing
 * how the older messages went out. Where we do not, it carries on from the summary that stands for them.
 */
export function sourceOf({ branch, context }: Occupancy, cut: number, sent: Sent): SummarySource {
  const { messages } = context;
  const isUsers = userWordsIn(branch);
  const whole = historyOf(branch);
  const summary = messages[0]?.kind === "summary" ? messages[0] : undefined;
  const start = positionOf(messages[summary ? 1 : 0], whole);
  const end = positionOf(messages[cut], whole);
  const details = summary && isOurs(summary) && isObject(summary.details) ? summary.details : undefined;

  // A message that we have clipped or repaired may have gone out only in that form.
  let edited: Map<string, Message> | undefined;
  function outgoing(message: Message): Message | null | undefined {
    const original = sent.of(message);
    if (original !== undefined) return original;
    const shown = (edited ??= new Map(messagesOf(branch).map((each) => [each.id, each]))).get(message.id);
    return shown ? sent.of(shown) : null;
  }

  // A filter that changes our own summary is newer than what we know of the messages behind it.
  const isIntact = !summary || sent.of(summary) === summary;
  const isKnown =
    isIntact &&
    !details?.inherits &&
    whole.slice(0, start).every((each) => !isUsers(each) || outgoing(each) !== undefined);
  const stored = whole.slice(isKnown ? 0 : start, end);

  const summaryText = (summary && sent.of(summary)?.text) ?? "";
  const note = messages.findLast((message) => message.kind === "note" && message.type === CARRIED_NOTE);
  const parts = readParts(details ? summaryText : ((note && sent.of(note)?.text) ?? ""));
  const written = isKnown && typeof details?.narrative === "string" ? details.narrative : undefined;
  const progress = isKnown ? undefined : parts.find(({ name }) => name === "progress")?.text;
  return {
    history: stored.flatMap((message) => outgoing(message) ?? []),
    stored,
    unfiltered: stored.filter((message) => sent.of(message) !== message),
    inherited: isKnown ? undefined : parts,
    earlier: details ? (written ?? progress) : summaryText,
    isUsers,
    excerptable: excerptableFor(sent),
  };
}

/**
 * The source for a summary that the host wrote on the user's command. The host read the unfiltered messages, and may
 * have done so before any request. What we add to it is a message of its own, which the filters then see.
 */
export function sourceBesideHost({ branch, context }: Occupancy, sent: Sent): SummarySource {
  const whole = historyOf(branch);
  const stored = whole.slice(0, positionOf(context.messages[1], whole));
  const history = stored.flatMap((message) => {
    const outgoing = sent.of(message);
    return outgoing === undefined ? message : (outgoing ?? []);
  });
  const unfiltered = stored.filter((message) => (sent.of(message) ?? message) !== message);
  return {
    history,
    stored,
    unfiltered,
    inherited: undefined,
    earlier: undefined,
    isUsers: userWordsIn(branch),
    excerptable: excerptableFor(sent),
  };
}

function excerptableFor(sent: Sent): SummarySource["excerptable"] {
  let isWholeOnly: ReturnType<Sent["wholeOnly"]> | undefined;
  return (message) => ((isWholeOnly ??= sent.wholeOnly())(message) ? "" : message.text);
}

function positionOf(message: Message | undefined, history: readonly Message[]): number {
  const position = history.findLastIndex(({ id }) => id === message?.id);
  return position < 0 ? history.length : position;
}
