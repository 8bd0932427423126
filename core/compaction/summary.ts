import type { Completion } from "../../ports/llm-host.ts";
import type { Entry, Summary } from "../../ports/transcript.ts";
import { userWordsIn } from "../authorship.ts";
import type { Message } from "../context.ts";
import { tagged } from "../text/quoting.ts";
import { count } from "../text/wording.ts";
import { isObject } from "../unknown.ts";
import type { Budget } from "./budget.ts";
import { RECALL_TOOL } from "../own-names.ts";
import { digest } from "./digest.ts";
import type { Reading } from "./gauge.ts";
import { fullText, historyOf, senderOf } from "./history.ts";
import { carryLists } from "./lists.ts";
import { carryRequests } from "./requests.ts";
import { evenCap, shrink, weighText } from "./weight.ts";

const AUTHOR = "pi-stamina";
const MOST_OPENING_MESSAGES = 12;

export interface SummaryInput {
  branch: readonly Entry[];
  reading: Reading;
  budget: Budget;
  cut: number;
  /** The model's account of what lies before the cut. When it failed, a digest stands in. */
  narrative: Completion;
  /** The last account that a model wrote, for the digest to build on. */
  earlier: string | undefined;
  openWork: readonly string[];
  canRecall: boolean;
}

/**
 * Puts a summary together. All but the narrative is written by code from the whole branch, so it does not wear away
 * from one compaction to the next. Every part has the same tag, which no text inside can open or close.
 */
export function composeSummary(input: SummaryInput): Summary {
  const { branch, reading, budget, narrative, earlier, canRecall } = input;
  const firstKeptId = reading.messages[input.cut]?.id ?? null;
  const whole = historyOf(branch);
  const keptAt = whole.findLastIndex(({ id }) => id === firstKeptId);
  const history = keptAt < 0 ? whole : whole.slice(0, keptAt);
  const isUsers = userWordsIn(branch);
  const weight = (tokens: number): number => tokens / reading.worstDensity;

  const requests = carryRequests(history.filter(isUsers), weight(budget.requests), canRecall);
  const carried = requests.texts.map((text): [string, string] => ["user-request", text]);
  const parts: [string, string][] = [
    ...carried.slice(0, 1),
    ...openingExchange(history, isUsers, weight(budget.opening)),
    ...carried.slice(1),
    ["progress", narrative.ok ? narrative.text : digest({ history, earlier, isUsers }, weight(budget.narrative))],
    ...carryLists(history, input.openWork, weight(budget.lists)),
  ];
  const preface = [
    "pi-stamina wrote this in place of the earlier conversation. Only the user-request parts are the user's words, in order; their rules still hold, and later ones win. Do not redo what is done, and take no old consent for a new one.",
    requests.dropped > 0 && `There was no room for ${count(requests.dropped, "more request")}.`,
    canRecall && `${RECALL_TOOL} finds anything that is left out.`,
  ];
  return {
    kind: "summary",
    text: [
      preface.filter(Boolean).join(" "),
      ...parts.map(([part, text]) => tagged("carried", text, `part="${part}"`)),
    ].join("\n"),
    firstKeptId,
    byExtension: true,
    details: {
      version: 1,
      by: AUTHOR,
      madeWith: narrative.ok ? "model" : "digest",
      narrative: narrative.ok ? narrative.text : earlier,
    },
  };
}

export function isOurs(summary: Summary): boolean {
  return isObject(summary.details) && summary.details.by === AUTHOR;
}

/** The part of a summary that a model wrote. */
export function narrativeOf(summary: Summary): string | undefined {
  if (!isOurs(summary) || !isObject(summary.details)) return summary.text;
  return typeof summary.details.narrative === "string" ? summary.details.narrative : undefined;
}

/** The first reply with the results of its calls. The request that it answers is carried with the others. */
function openingExchange(
  history: readonly Message[],
  isUsers: (entry: Entry) => boolean,
  budget: number,
): [string, string][] {
  const replyAt = history.findIndex(({ kind }) => kind === "reply");
  if (budget <= 0 || replyAt < 0) return [];
  const following = history.slice(replyAt, replyAt + MOST_OPENING_MESSAGES);
  const end = following.findIndex(({ kind }, index) => index > 0 && kind !== "result");
  const exchange = end < 0 ? following : following.slice(0, end);
  const cap = evenCap(
    exchange.map((message) => weighText(fullText(message))),
    budget - exchange.length * 12,
  );
  if (cap < 20) return [];
  return exchange.map((message) => [`opening-${senderOf(message, isUsers)}`, shrink(fullText(message), cap)]);
}
