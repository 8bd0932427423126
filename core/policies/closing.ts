import type { Draft } from "../../ports/transcript.ts";
import { automaticNote } from "../session/authorship.ts";
import { ANSWER_TOOL, STANDING_ANSWER, STANDING_ANSWER_NOTE } from "../session/own-names.ts";
import { tagged } from "../text/quoting.ts";
import { passedGates } from "../work/pass-gates.ts";
import { wasToldToWrapUp, wrappedUp } from "./budget.ts";
import { end, goOn, type Ruling } from "./decision.ts";
import { nudgeWithinCap } from "./nudge.ts";
import {
  type Evidence,
  type Inquiry,
  mayAskOpinion,
  type Policy,
  type Situation,
  type StopEvent,
  timesFired,
} from "./policy.ts";

const WORK_LEFT = "work-left";
const MOST_ANSWERS_WITHOUT_PROGRESS = 3;
const MOST_ANSWERS = 10;

/** Asks the model how the request stands. Ends a run that needs the user, and sends back one that has left work undone. */
export const closingPolicy: Policy = {
  name: "closing",
  actsOnStep: false,
  decide(situation) {
    const { event } = situation;
    if (event.type !== "stop" || !endsOnWords(situation)) return undefined;
    const stop = { ...situation, event };
    const answer = closingAnswer(stop);
    if (typeof answer !== "string") return answer;

    if (answer === "done" || answer === "failed") return undefined;
    if (answer === "none") return readsAsQuestion(stop) ? needsUser(stop, "the model is asking the user") : undefined;
    if (answer === "consent") return needsUser(stop, "the model wants your consent");
    if (answer === "asking") return standingAnswer(stop) ?? needsUser(stop, "the model is asking the user");
    return workIsLeft(stop);
  },
};

/** Gives up when the model says that it has failed. It comes after the check, whose failure may yet show it a way. */
export const admissionPolicy: Policy = {
  name: "admission",
  actsOnStep: false,
  decide(situation) {
    if (situation.evidence.closing !== "failed") return undefined;
    const reason = "the model says that it could not do the task";
    if (wasToldToWrapUp(situation)) return wrappedUp("it says that it could not finish", passedGates(situation));
    return end("give-up", `${reason}. Read its answer, and say what to do next`, {
      ...passedGates(situation),
      giveUpCause: "model",
      rule: "admitted",
    });
  },
};

/** The answer to the closing question, or what must be found out to get it. "none" also where it is not to be asked. */
export function closingAnswer(situation: Situation<StopEvent>): Evidence["closing"] | Inquiry {
  const { journal, event, settings, evidence } = situation;
  const { closingQuestion } = settings.watchdog;
  const asksAlways = closingQuestion ?? (event.isUnattended && journal.launch !== undefined);
  // Once a check has failed, the question waits for it to pass. A model that takes all of its work back may pass too.
  const awaitsCheck = journal.work.hasFailedCheck && event.check && evidence.check?.result !== "passed";
  const isDue = readsAsQuestion(situation)
    ? asksAlways || (closingQuestion === null && journal.queued.length > 0)
    : asksAlways && !awaitsCheck;
  if (!isDue || !mayAskOpinion(situation)) return "none";
  // The question says so when no file has changed.
  return evidence.work === undefined ? { ask: "work" } : (evidence.closing ?? { ask: "closing" });
}

export function readsAsQuestion({ event, journal }: Situation<StopEvent>): boolean {
  return event.ending?.kind === "asks-user" && journal.step.reply?.stop !== "length";
}

/** A run that ends on a call of any tool but ours was ended by that tool, on purpose. */
function endsOnWords({ journal }: Situation): boolean {
  return journal.step.reply?.calls.every(({ tool }) => tool === ANSWER_TOOL) ?? false;
}

function workIsLeft(situation: Situation<StopEvent>): Ruling | undefined {
  const { journal, event, evidence } = situation;
  if (wasToldToWrapUp(situation)) return wrappedUp("work is left");
  // A nudge would talk over a question, or over an order to stop here.
  if (readsAsQuestion(situation) || evidence.verdict === "leave")
    return needsUser(situation, "work is left, and the model has stopped for you");

  // The opinion may be wrong. A model that has been asked to look again, and says that it is done, has the last word.
  const insists = event.canAnswer ? journal.answerToNudge : event.ending?.rule === "completion";
  if (insists && journal.rulesSinceRequest.includes(WORK_LEFT)) return undefined;
  const reason = "the model stopped with work left";
  if (event.noNudges)
    return end("give-up", `${reason}, and ${event.noNudges}`, { giveUpCause: "stall", rule: WORK_LEFT });
  return nudgeWithinCap(situation, { recoveryKind: "assistant-stall", reason }, WORK_LEFT);
}

/** Undefined when the user has given none, or it has been given too often. */
function standingAnswer(situation: Situation<StopEvent>): Ruling | undefined {
  const { journal, event } = situation;
  const isWithinCaps =
    timesFired(journal.sinceProgress.rules, STANDING_ANSWER) < MOST_ANSWERS_WITHOUT_PROGRESS &&
    timesFired(journal.rulesSinceRequest, STANDING_ANSWER) < MOST_ANSWERS;
  if (!event.standingAnswer || !isWithinCaps) return undefined;
  const text = [
    "The user is away. They wrote this before your question was known, as their answer to any question:",
    tagged("standing_answer", event.standingAnswer),
    "Go on by it if you can. It is no consent to anything destructive, costly or public: for that, ask and stop.",
  ];
  return goOn("answer", "the model asked a question; gave it your standing answer", {
    rule: STANDING_ANSWER,
    question: event.ending?.question,
    entries: [automaticNote(STANDING_ANSWER_NOTE, text.join("\n"))],
  });
}

function needsUser(situation: Situation<StopEvent>, reason: string): Ruling {
  const { ending } = situation.event;
  const rule = readsAsQuestion(situation) ? ending?.rule : "closing";
  return end("ask", reason, { rule, question: ending?.question, entries: withoutSelfCheck(situation) });
}

/** Words that came beside a self-check are left as the last message, which is what a headless host prints. */
export function withoutSelfCheck(situation: Situation): Draft[] {
  const { reply, resultIds } = situation.journal.step;
  if (!reply?.text.trim() || reply.calls.length === 0 || !endsOnWords(situation)) return [];
  const hidden = resultIds.map((targetId): Draft => ({ kind: "edit", targetId, text: null }));
  return [{ kind: "edit", targetId: reply.id, text: reply.text, callIds: [] }, ...hidden];
}
