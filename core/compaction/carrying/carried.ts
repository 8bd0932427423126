import type { Note } from "../../../ports/transcript.ts";
import { automaticNote } from "../../session/authorship.ts";
import { CARRIED_NOTE, RECALL_TOOL } from "../../session/own-names.ts";
import { count } from "../../text/wording.ts";
import { fullText, senderOf } from "../recall/history.ts";
import { carryLists } from "./lists.ts";
import { type SummaryPart, writeParts } from "./parts.ts";
import { ANSWER, carryRequests, QUESTION, usersWords } from "./requests.ts";
import type { Sent } from "../../side-requests/sent.ts";
import type { CompactorPorts, Occupancy } from "../measuring/occupancy.ts";
import { carrySkills } from "./skills.ts";
import { type SummarySource, sourceBesideHost, sourceOf } from "./source.ts";
import { evenCap, shrink, weighText } from "../measuring/weight.ts";

const MOST_OPENING_MESSAGES = 12;

/** The parts of a summary that code writes. */
export interface Carried {
  source: SummarySource;
  firstKeptId: string | null;
  /** How the model is to read the parts. */
  guide: string;
  /** What goes before the account of the work, and what goes after it. */
  before: SummaryPart[];
  after: SummaryPart[];
  /** None of the user's words were clipped or dropped. */
  isWhole: boolean;
}

export function carry(
  scope: Occupancy & { cut: number; openWork: readonly string[] },
  ports: CompactorPorts,
  sent: Sent,
  source: SummarySource = sourceOf(scope, scope.cut, sent),
): Carried {
  const { branch, context, budget, cut, openWork } = scope;
  const { host, profile } = ports;
  const canRecall = host.hasTool?.(RECALL_TOOL) ?? false;
  // An early summary has the whole window to spare, so it needs no margin.
  const weight = (tokens: number): number => tokens / (budget.isEarly ? context.density : context.worstDensity);

  const said = usersWords(source, branch, profile);
  const { parts, dropped, isWhole } = carryRequests(said, weight(budget.requests), canRecall);
  const guide = [
    "Only the user-request parts are the user's words, in order; their rules still hold, and later ones win.",
    parts.some(({ isAnswered }) => isAnswered) && "A request with a status is finished: do not do it again.",
    parts.some(({ name }) => name === ANSWER) && `The ${ANSWER} parts hold what came back when you asked.`,
    parts.some(({ name }) => name === QUESTION) &&
      `A ${QUESTION} part is not the user's: it is the end of your reply, which the next request answers.`,
    "Do not redo what is done, and take no old consent for a new one.",
    dropped > 0 && `There was no room for ${count(dropped, "more request")}.`,
    canRecall && `${RECALL_TOOL} finds anything that is left out.`,
  ];
  return {
    source,
    firstKeptId: context.messages[cut]?.id ?? null,
    guide: guide.filter(Boolean).join(" "),
    before: parts.toSpliced(parts[0]?.name === QUESTION ? 2 : 1, 0, ...openingExchange(source, weight(budget.opening))),
    after: [
      ...carrySkills(source, profile, weight(budget.skills)),
      ...carryLists(source, openWork, profile, weight(budget.lists)),
    ],
    isWhole,
  };
}

/** What code carries, as a message to follow the summary that the host has just written. */
export function carriedNote(occupancy: Occupancy, ports: CompactorPorts, sent: Sent): Note | undefined {
  const source = sourceBesideHost(occupancy, sent);
  sent.save(source.stored);
  const { guide, before, after } = carry({ ...occupancy, cut: 1, openWork: [] }, ports, sent, source);
  if (before.length === 0) return undefined;
  const preface = `This belongs to the summary above, and is older than every message after that. It asks for nothing new. ${guide}`;
  return automaticNote(CARRIED_NOTE, writeParts(preface, [...before, ...after]));
}

/** The first reply with the results of its calls. The request that it answers is carried with the others. */
function openingExchange({ history, inherited, isUsers }: SummarySource, budget: number): SummaryPart[] {
  if (budget <= 0) return [];
  const replyAt = history.findIndex(({ kind }) => kind === "reply");
  const following = replyAt < 0 ? [] : history.slice(replyAt, replyAt + MOST_OPENING_MESSAGES);
  const end = following.findIndex(({ kind }, index) => index > 0 && kind !== "result");
  const exchange =
    inherited?.filter(({ name }) => name.startsWith("opening-")) ??
    following
      .slice(0, end < 0 ? undefined : end)
      .map((message) => ({ name: `opening-${senderOf(message, isUsers)}`, text: fullText(message) }));
  const cap = evenCap(
    exchange.map(({ text }) => weighText(text)),
    budget - exchange.length * 12,
  );
  return cap < 20 ? [] : exchange.map(({ name, text }) => ({ name, text: shrink(text, cap) }));
}
