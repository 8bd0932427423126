import type { EntryOf } from "../../ports/transcript.ts";
import { nameOf } from "../session/model-names.ts";
import { draftsOnTrial } from "../session/trial.ts";
import { believedCount } from "./counts.ts";
import { awayIn, FALLBACK, lessonIn } from "./failure-records.ts";
import type { Journal } from "./journal.ts";
import type { RecordedDecision, Timed } from "./records.ts";
import { latestChange, newTrouble, troubleIfReplyFailed } from "./trouble.ts";

/** A request has passed: that ends the trouble, proves what was on trial, and may outdate what was learnt. */
export function foldPassedRequest(journal: Journal, reply: EntryOf<"reply">): void {
  const { trouble } = journal;
  const change = latestChange(trouble);
  // An error may clear by itself just as a smaller request goes out. So history is given up only when that helps twice.
  journal.smallerHelped = change?.isGuess === true && !journal.smallerHelped;
  if (trouble.trial.length > 0 && !journal.smallerHelped)
    journal.proven = { drafts: trouble.trial, lesson: change?.lessonIfPassed };
  journal.troubleBeforeReply = trouble;
  journal.trouble = newTrouble();
  journal.refusal = undefined;

  const model = reply.model && nameOf(reply.model);
  const tokens = believedCount(journal, reply, model !== journal.accepted.model);
  if (model !== journal.accepted.model || tokens > journal.accepted.tokens) journal.accepted = { model, tokens };
  for (const [name, { until }] of journal.blocks) {
    if (name === model || (until ?? Infinity) <= reply.at) journal.blocks.delete(name);
  }
  const learnt = journal.lessons.get(model ?? "");
  if (learnt?.windowTokens && tokens > learnt.windowTokens * 1.1) learnt.windowTokens = undefined;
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
  const { error, block, rule, outcome } = decision;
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
