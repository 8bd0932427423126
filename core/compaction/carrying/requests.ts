import type { HostProfile } from "../../../ports/host-profile.ts";
import type { Entry } from "../../../ports/transcript.ts";
import { callsAnsweredByUser, isSubstantive } from "../../session/authorship.ts";
import { decisionIn } from "../../journal/records.ts";
import { keepEnds } from "../../text/quoting.ts";
import { howToGet } from "../cutting/clip.ts";
import { callsByResult } from "../recall/history.ts";
import type { SummaryPart } from "./parts.ts";
import type { SummarySource } from "./source.ts";
import { evenCap, shrink, sum, weighText } from "../measuring/weight.ts";

export const REQUEST = "user-request";
export const QUESTION = "your-own-words";
export const ANSWER = "question-and-answer";
/** The tags around a request. */
const FRAME_WEIGHT = 15;
/** A request up to this size counts as a rule: it is never clipped, and is dropped only when nothing longer is left. */
const RULE_WEIGHT = 120;
const QUESTION_CHARS = 600;
/** A message up to this length may be only an answer, such as "yes" or "no, leave it", which means nothing alone. */
const LONGEST_ANSWER_CHARS = 200;
/** A reply with no question mark may still ask for something, but only a message this short is taken to answer it. */
const LONGEST_BARE_ANSWER_CHARS = 40;
const QUESTION_MARK = /[?？؟]/;

/** Something that the user said, in a message or through a tool that asks. */
export interface Words extends SummaryPart {
  /** The entry that holds them, if it is known. */
  id?: string;
  /** Only a "continue". */
  isProd?: boolean;
  /** The end of the model's reply that they answer. */
  question?: string;
}

export function usersWords(source: SummarySource, branch: readonly Entry[], profile: HostProfile): Words[] {
  const { history, inherited, isUsers } = source;
  const answered = answeredIn(branch, isUsers);
  const calls = callsByResult(history);
  const putToUser = callsAnsweredByUser(branch);
  let lastWords: string | undefined;
  const said = history.flatMap((message): Words[] => {
    const { id, text } = message;
    if (message.kind === "reply") lastWords = message.calls.length === 0 ? text : undefined;
    if (!text.trim()) return [];
    if (isUsers(message)) {
      const isProd = !isSubstantive(message);
      const question = questionBefore(text, isProd, lastWords);
      lastWords = undefined;
      return [{ name: REQUEST, id, text, isAnswered: answered.has(id), isProd: isProd && !question, question }];
    }
    const call = message.kind === "result" && !message.isError ? calls.get(message) : undefined;
    if (!call || (profile.useOf(call).kind !== "question" && !putToUser.has(call.id))) return [];
    const question = keepEnds(JSON.stringify(call.args), QUESTION_CHARS);
    return [{ name: ANSWER, id, text: `You asked with ${call.tool}: ${question}\nIt returned: ${text}` }];
  });
  if (!inherited) return said;

  const ids = new Map(branch.flatMap((entry) => (entry.kind === "user" ? [[entry.text, entry.id] as const] : [])));
  const questionAt = (index: number) => (inherited[index]?.name === QUESTION ? inherited[index].text : undefined);
  const before = inherited
    .map((part, index) => ({ ...part, id: ids.get(part.text), question: questionAt(index - 1) }))
    .filter(({ name }) => name === REQUEST || name === ANSWER)
    .map((words) => ({ ...words, isAnswered: words.isAnswered || answered.has(words.id ?? "") }));
  return [...before, ...said];
}

/** The end of the model's last words, where the user's `text` looks like an answer to them. */
function questionBefore(text: string, isProd: boolean, lastWords = ""): string | undefined {
  const ending = lastWords.trim().slice(-QUESTION_CHARS).toWellFormed();
  const longest = QUESTION_MARK.test(ending) ? LONGEST_ANSWER_CHARS : isProd ? 0 : LONGEST_BARE_ANSWER_CHARS;
  if (!ending || text.length > longest) return undefined;
  // The first word may have been cut in two, and half of a secret would get past a redactor.
  return ending.length < lastWords.trim().length ? `…${ending.replace(/^[!-~]*/, "")}` : ending;
}

/** The ids of the user's messages whose run finished. A run that broke off counts only if a bare "continue" resumed it. */
function answeredIn(branch: readonly Entry[], isUsers: SummarySource["isUsers"]): Set<string> {
  const answered = new Set<string>();
  let open: string[] = [];
  let hasBrokenOff = false;
  for (const entry of branch) {
    const outcome = decisionIn(entry)?.outcome;
    if (outcome === "finished") for (const id of open.splice(0)) answered.add(id);
    if (outcome) hasBrokenOff = outcome !== "asking" && outcome !== "waiting";
    if (entry.kind === "reply") hasBrokenOff = entry.calls.length === 0;
    if (!isUsers(entry)) continue;
    if (hasBrokenOff && isSubstantive(entry)) open = [];
    hasBrokenOff = false;
    open.push(entry.id);
  }
  return answered;
}

/**
 * The user's words, as they are and in order, within `budget`. The first and the newest request come first, with a
 * quarter each at the least, and stay whatever the budget. Long ones are clipped before any is dropped. Then go, oldest
 * first, each bare "continue", the long ones, and last the rules. The model's questions get only what is then left.
 */
export function carryRequests(
  said: readonly Words[],
  budget: number,
  canRecall: boolean,
): { parts: SummaryPart[]; dropped: number; isWhole: boolean } {
  const all = said.map((words) => ({ ...words, weight: weighText(words.text) + FRAME_WEIGHT }));
  type Weighed = (typeof all)[number];
  const requests = all.filter(({ name }) => name === REQUEST);
  const ends = new Set([requests[0], requests.at(-1), requests.findLast(({ isProd }) => !isProd)]);
  const assured = (words: Weighed): number =>
    Math.min(words.weight, Math.max(RULE_WEIGHT, ends.has(words) ? budget / 4 : 0));

  const worth = ({ isProd, weight }: Weighed): number => (isProd ? 0 : weight > RULE_WEIGHT ? 1 : 2);
  const expendable = all.filter((words) => !ends.has(words)).sort((a, b) => worth(a) - worth(b));
  const kept = new Set(all);
  let spare = budget - sum(all, assured);
  for (const words of expendable) {
    if (spare >= 0) break;
    kept.delete(words);
    spare += assured(words);
  }

  const extra = evenCap(
    [...kept].map((words) => words.weight - assured(words)),
    Math.max(0, spare),
  );
  let left = budget - sum([...kept], (words) => Math.min(words.weight, assured(words) + extra));
  const withQuestion = new Set(
    [...kept].reverse().filter(({ question }) => question && (left -= weighText(question) + FRAME_WEIGHT) >= 0),
  );
  const parts = [...kept].flatMap((words): SummaryPart[] => {
    const marker = (): string => (words.id ? `[… ${howToGet(words.id, canRecall)} …]` : "[…]");
    const part = { ...words, text: shrink(words.text, assured(words) + extra - FRAME_WEIGHT, marker) };
    return words.question && withQuestion.has(words) ? [{ name: QUESTION, text: words.question }, part] : [part];
  });
  return { parts, dropped: all.length - kept.size, isWhole: sum(all, ({ weight }) => weight) <= budget };
}
