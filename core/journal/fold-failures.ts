import type { Draft, EntryOf } from "../../ports/transcript.ts";
import { isBlank } from "../session/context.ts";
import { nameOf } from "../session/model-names.ts";
import { restrictionsSetBy } from "../session/restrictions.ts";
import { draftsOnTrial } from "../session/trial.ts";
import { believedCount } from "./counts.ts";
import { awayIn, FALLBACK, type Lesson, lessonIn } from "./failure-records.ts";
import type { Journal } from "./journal.ts";
import type { RecordedDecision, Timed } from "./records.ts";
import { latestChange, newTrouble, troubleIfReplyFailed } from "./trouble.ts";

/** A request has passed: that ends the trouble, proves what was on trial, and may outdate what was learnt. */
export function foldPassedRequest(journal: Journal, reply: EntryOf<"reply">): void {
  const wasBlank = isBlank(reply);
  journal.blankReplies = wasBlank ? journal.blankReplies + 1 : 0;
  if (!wasBlank) journal.costlessReplies = reply.usage?.cost ? 0 : journal.costlessReplies + 1;
  foldTrialPassed(journal, wasBlank);
  journal.troubleBeforeReply = journal.trouble;
  journal.trouble = newTrouble();
  journal.refusal = undefined;

  const model = reply.model && nameOf(reply.model);
  if (model) journal.answered.add(model);
  const tokens = believedCount(journal, reply, model !== journal.accepted.model);
  if (model !== journal.accepted.model) journal.accepted = { model, tokens: 0 };
  if (!wasBlank) journal.accepted.tokens = Math.max(journal.accepted.tokens, tokens);
  for (const [name, { until }] of journal.blocks) {
    if (name === model || (until ?? Infinity) <= reply.at) journal.blocks.delete(name);
  }
  const learnt = journal.lessons.get(model ?? "");
  if (!wasBlank && learnt?.windowTokens && tokens > learnt.windowTokens * 1.1) learnt.windowTokens = undefined;
}

/**
 * An error may clear by itself just as a changed request goes out. So a change that the error did not name is at first
 * only noted, and the next request goes out whole. It is proven when that one fails, and the same change helps again.
 */
function foldTrialPassed(journal: Journal, wasBlank: boolean): void {
  const { trouble, helpedOnce } = journal;
  const { trial } = trouble;
  const change = latestChange(trouble);
  // A blank reply may be the same rejection again.
  if (wasBlank && (trial.length === 0 || change?.isGuess)) return;
  const isFirstHelp = change?.isGuess === true && helpedOnce?.rule !== change.rule;
  journal.helpedOnce = isFirstHelp ? { rule: change.rule, drafts: trial, lesson: change.lessonIfPassed } : undefined;
  if (trial.length === 0 || isFirstHelp) return;

  // Of two guesses at the window, the first was made from the smaller request.
  let lesson: Lesson | undefined = (change?.isGuess ? helpedOnce?.lesson : undefined) ?? change?.lessonIfPassed;
  const drafts: Draft[] = [];
  for (const draft of trial) {
    const learnt = lessonIn({ ...draft, id: "", parentId: null, at: 0 });
    if (learnt) lesson = { ...lesson, ...learnt };
    else if (!restrictionsSetBy(draft)) drafts.push(draft);
  }
  journal.proven = { drafts, lesson };
}

/** Takes in a lesson, a trial or a switch to a fallback model. Any other record is passed over. */
export function foldFailureRecord(journal: Journal, record: EntryOf<"record">): void {
  const lesson = lessonIn(record);
  if (lesson) journal.lessons.set(lesson.model, { ...lesson, at: record.at });
  const trial = draftsOnTrial(record);
  if (trial) journal.trouble.trial = trial;
  if (trial?.length === 0) journal.proven = undefined;
  if (record.type === FALLBACK) journal.away = awayIn(record);
}

/** Takes in what a decision says about failed requests. */
export function foldFailureDecision(journal: Journal, decision: Timed<RecordedDecision>): void {
  const { error, block, rule, outcome, restrictions } = decision;
  if (restrictions) journal.restrictions = restrictions;
  if (error !== undefined) foldFailure(journal, decision);
  if (block) journal.blocks.set(block.model, block);
  if (rule === "model-chosen") journal.blocks.clear();
  if (rule === "model-chosen" || outcome) journal.trouble = newTrouble();
  if (rule === "content" && outcome) journal.refusal = "stands";
}

function foldFailure(journal: Journal, decision: Timed<RecordedDecision>): void {
  const { reply } = journal.step;
  // An error that came as a reply is no answer for a later, empty reply to stand on.
  if (!journal.step.followedBy && journal.sinceWork.answer === reply?.text) journal.sinceWork.answer = undefined;
  // The reply that seemed to end the trouble was one more error.
  if (
    reply?.stop === "stop" &&
    reply.calls.length === 0 &&
    !journal.step.followedBy &&
    journal.trouble.decisions.length === 0
  ) {
    journal.trouble = troubleIfReplyFailed(journal);
    journal.proven = undefined;
  }
  journal.trouble.since ??= decision.at;
  journal.trouble.decisions.push(decision);
}
