import type { HostProfile } from "../../ports/host-profile.ts";
import type { Entry, EntryOf, Image, Usage } from "../../ports/transcript.ts";
import { isUsersWords } from "../session/authorship.ts";
import { succeeded } from "../session/context.ts";
import { ANSWER_TOOL, CONTINUING_NOTES, isOwnTool, NUDGE, RECOVERY_MARK } from "../session/own-names.ts";
import { newGateHistory } from "../work/gate-history.ts";
import { joinedAnswer, joinedAtOverlap, LONGEST_REMARK, withEarlierAnswer } from "./answer.ts";
import { addCall, callsInScript, newCallHistory, newCallStreak } from "./calls.ts";
import { mostTokensIn } from "./counts.ts";
import { foldCourse } from "./course.ts";
import { foldPassedRequest } from "./fold-failures.ts";
import { count, foldRecord, remember, spend } from "./fold-records.ts";
import { type Journal, newStep, newStreaks } from "./journal.ts";
import { newTrouble } from "./trouble.ts";
import { resumedIn } from "./records.ts";
import { newTally, usageBeyond } from "./tally.ts";

/** Takes the next entry of a branch into the journal. `parent` is the entry before it. */
export function fold(journal: Journal, entry: Entry, parent: Entry | undefined, profile: HostProfile): void {
  if (entry.kind !== "reply") journal.counts.added += mostTokensIn(entry);
  foldByKind(journal, entry, parent, profile);
  // Last, as the rest looks at the ending that stood before this entry.
  foldCourse(journal, entry, parent, profile);
}

function foldByKind(journal: Journal, entry: Entry, parent: Entry | undefined, profile: HostProfile): void {
  switch (entry.kind) {
    case "user":
      return foldMessage(journal, entry, isUsersWords(entry, parent));
    case "reply":
      return foldReply(journal, entry);
    case "result":
      return foldResult(journal, entry, profile);
    case "note":
      return foldNote(journal, entry);
    case "summary":
      return foldSummary(journal, entry);
    case "edit":
      if (entry.targetId === journal.step.reply?.id) journal.step.isHidden = entry.text === null;
      return;
    case "expense":
      return spend(journal, entry.usage);
    case "record":
      foldResumption(journal, entry);
      return foldRecord(journal, entry);
    default:
      return;
  }
}

function foldMessage(journal: Journal, message: EntryOf<"user">, isUsers: boolean): void {
  const isRecovery = !isUsers && message.text.startsWith(RECOVERY_MARK);
  const { tallies, ending } = journal;
  if (journal.launch) journal.launch.hasBegun = true;
  if (tallies.task.startedAt === 0 || (isUsers && ending?.outcome === "finished")) {
    tallies.task = newTally(message.at);
    journal.check = undefined;
    journal.assumed = [];
    journal.work = newGateHistory();
  }
  if (isUsers || isRecovery || tallies.request.startedAt === 0) startRequest(journal, message.at);
  if (isUsers) {
    journal.request = message;
    journal.requests++;
    journal.blocks.clear();
    const delivered = journal.queued.findIndex((text) => message.text.includes(text) || text.startsWith("/"));
    // A message of another kind after the run has ended shows that the user has moved on.
    if (delivered >= 0 || ending) journal.queued = delivered >= 0 ? journal.queued.toSpliced(delivered, 1) : [];
  }
  if (isRecovery && journal.refusal) journal.refusal = "recovering";
  // An extension that prompts again after each answer may ask for the same work each time, and has a cap of its own.
  journal.calls.streak = newCallStreak();
  journal.step.followedBy = isUsers ? "user" : "software";
  journal.sinceWork = { selfChecks: 0 };
  journal.idleCompaction = undefined;
  addImages(journal, message.images);
}

function foldResumption(journal: Journal, record: EntryOf<"record">): void {
  const resumed = resumedIn(record);
  if (!resumed) return;
  if (resumed.afterCrash) count(journal, "restarts");
  else if (!resumed.isWake) startRequest(journal, record.at);
}

/** The user has asked for something, so every cap and the budget start afresh. */
function startRequest(journal: Journal, at: number): void {
  journal.calls = newCallHistory();
  journal.sinceProgress = newStreaks();
  journal.step.repeats.clear();
  journal.rulesSinceRequest = [];
  journal.work.sentBack = [];
  journal.trouble = { ...newTrouble(), trial: journal.trouble.trial };
  journal.tallies.request = newTally(at);
}

function foldReply(journal: Journal, reply: EntryOf<"reply">): void {
  if (reply.usage) spend(journal, reply.usage);
  if (journal.launch) journal.launch.hasBegun = true;
  const { sinceWork } = journal;
  foldWords(journal, reply);
  journal.step = newStep(reply);
  if (reply.stop === "aborted") return;

  if (journal.idleCompaction) journal.idleCompaction.isAfterReply = false;
  if (!succeeded(reply)) return void journal.trouble.failures++;

  foldPassedRequest(journal, reply);
  count(journal, "turns");
  for (const { id } of reply.calls) journal.step.openCalls.add(id);
  if (reply.ownToolRuns) progressed(journal);
  const selfCheck = reply.calls.findLast(({ tool }) => tool === ANSWER_TOOL);
  if (typeof selfCheck?.args.done === "boolean") sinceWork.saidDone = journal.answerToNudge = selfCheck.args.done;
  if (selfCheck?.args.done === false) sinceWork.earlier = undefined;
  if (selfCheck?.args.done === true) sinceWork.answer ??= sinceWork.earlier;
  sinceWork.selfChecks =
    selfCheck && reply.calls.every(({ tool }) => tool === ANSWER_TOOL) ? sinceWork.selfChecks + 1 : 0;
}

/** Keeps the model's latest answer. One that the output limit cut is joined with the reply that goes on with it. */
function foldWords({ sinceWork, step }: Journal, { text, stop, calls }: EntryOf<"reply">): void {
  // A part that was hidden, as it only repeated itself, is no start of an answer.
  if (step.isHidden && step.reply?.stop === "length") sinceWork.cutOff = undefined;
  const { cutOff, cutBeforeWork, earlier } = sinceWork;
  const isSelfCheck = calls.length > 0 && calls.every(({ tool }) => tool === ANSWER_TOOL);
  const saysDone = isSelfCheck && calls.every(({ args }) => args.done === true);
  const isCut = calls.length === 0 ? stop === "length" : isSelfCheck && !saysDone && cutOff !== undefined;
  if (!text.trim() || (stop !== "stop" && !isCut && !saysDone)) return;
  // A few words beside a self-check are about that, unless they show that they go on with the text.
  if (cutOff && isSelfCheck && text.length <= LONGEST_REMARK && !joinedAtOverlap(cutOff, text)) return;
  const whole = cutOff ? joinedAnswer(cutOff, text) : (joinedAtOverlap(cutBeforeWork ?? "", text) ?? text);
  sinceWork.cutBeforeWork = undefined;
  // Going on with the text is the work that was left.
  if (cutOff !== undefined && sinceWork.saidDone === false) sinceWork.saidDone = undefined;
  sinceWork.cutOff = isCut ? whole : undefined;
  if (!isCut) sinceWork.answer = withEarlierAnswer(earlier, whole, saysDone || sinceWork.saidDone === true);
  if (saysDone) sinceWork.earlier = sinceWork.answer;
}

function foldResult(journal: Journal, result: EntryOf<"result">, profile: HostProfile): void {
  const { step } = journal;
  const { isError, tool, callId: id } = result;
  if (result.usage) spendOnce(journal, result.usage, result, profile);
  addImages(journal, result.images);
  step.openCalls.delete(id);
  step.resultIds.push(result.id);
  const { cutOff, cutBeforeWork } = journal.sinceWork;
  if (!isOwnTool(tool)) journal.sinceWork = { selfChecks: 0, cutBeforeWork: cutOff ?? cutBeforeWork };

  const call = step.reply?.calls.find((made) => made.id === id) ?? { id, tool, args: {} };
  const wasCutOff = step.reply?.stop === "length";
  const tookMs = result.at - (step.reply?.at ?? result.at);
  const finished = { call, isError, result, at: result.at, wasCutOff, tookMs };

  for (const each of result.nested?.length ? callsInScript(finished, result.nested, step.nestedResults) : [finished]) {
    const { isProgress, repeat } = addCall(journal.calls, each, profile);
    step.callsEnded++;
    if (isProgress) progressed(journal);
    if (repeat) step.repeats.add(repeat);
  }
}

/** An agent's tool may state again, in any later result, what the subagents have booked already. */
function spendOnce(journal: Journal, usage: Usage, result: EntryOf<"result">, profile: HostProfile): void {
  const tools = [result.tool, ...(result.nested ?? []).map(({ tool }) => tool)];
  if (!tools.some((tool) => ["agent", "poll"].includes(profile.useOf({ tool, args: {} }).kind)))
    return spend(journal, usage);
  spend(journal, usageBeyond(usage, journal.booked));
  journal.booked = usageBeyond(journal.booked, usage);
}

function progressed(journal: Journal): void {
  journal.sinceProgress = newStreaks();
}

function foldNote(journal: Journal, note: EntryOf<"note">): void {
  addImages(journal, note.images);
  if (CONTINUING_NOTES.includes(note.type)) journal.step.followedBy = "software";
  if (note.type !== NUDGE) return;
  journal.sinceProgress.nudges++;
  journal.answerToNudge = undefined;
  journal.sinceWork.selfChecks = 0;
  // A reply that was marked as not the last may have been the answer all the same.
  const { stop, calls, text } = journal.step.reply ?? {};
  const wasLeftOpen = (stop === "paused" || stop === "toolUse") && calls?.length === 0;
  journal.sinceWork.earlier = journal.sinceWork.answer ?? (wasLeftOpen ? text?.trim() : undefined);
  journal.idleCompaction = undefined;
  count(journal, "nudges");
}

function foldSummary(journal: Journal, summary: EntryOf<"summary">): void {
  if (summary.usage) spend(journal, summary.usage);
  journal.sinceProgress.compactions++;
  journal.idleCompaction = { id: summary.id, isAfterReply: true };
  count(journal, "compactions");
  remember(journal, { action: "compact", reason: "the earlier conversation was summarised", at: summary.at });
}

function addImages({ images }: Journal, added: readonly Image[] = []): void {
  images.count += added.length;
  for (const { data } of added) images.bytes += data.length;
}
