import { answeringModel } from "../../journal/lessons.ts";
import { troubleIfReplyFailed } from "../../journal/trouble.ts";
import type { ProviderFault } from "../../reading/errors/index.ts";
import { isBlank } from "../../session/context.ts";
import { nameOf } from "../../session/model-names.ts";
import { backoffMs } from "../backoff.ts";
import { readsAsQuestion } from "../closing.ts";
import { goOn, type Ruling } from "../decision.ts";
import { incidentEndsAt } from "../limit.ts";
import { type Situation, type StopEvent, timesFired } from "../policy.ts";
import { experiment, guess, helpfulPart, type Rejection, type Remedy } from "./experiments.ts";
import { makeRoom, maySeemTooLarge, SMALLER } from "./size.ts";

/* Failures that do not say what is wrong. Experiments and probes find that out. */

const QUICK_TRY = "quick-try";
const WHOLE_AGAIN = "whole-again";
const QUICK_TRIES = 3;
const QUICK_TRY_MS = 1000;
const MOST_SMALLER_GUESSES = 2;
/** Server errors in a row before a probe is worth its cost, and probes that may pass before we give up. */
const FAILURES_BEFORE_PROBE = 3;
const MOST_PASSED_PROBES = 3;
const LONGEST_FIRST_WAIT_MS = 30_000;

const BLANK_REPLY: ProviderFault = { kind: "other", curable: false, gist: "its reply is empty" };

/** For a rejection with no reason, which may be chance, an incident at the provider, or something in our request. */
export function afterBareRejection(rejection: Rejection): Remedy {
  const { trouble, evidence, now, tried } = rejection;
  const retry = helpAgain(rejection) ?? quickTry(rejection);
  if (retry) return retry;

  if (now < incidentEndsAt(rejection, rejection.fault, trouble)) {
    if (!evidence.probe) return { ask: "probe" };
    // The limit policy waits this out.
    if (evidence.probe === "failed") return undefined;
    if (trouble.decisions.at(-1)?.action === "wait" && !tried.includes("incident-over"))
      return goOn("retry", "the provider answers again; trying again", { rule: "incident-over" });
  }
  return guess(rejection) ?? smaller(rejection);
}

/** One sample may go wrong by chance, and the same request then passes. */
export function quickTry({ fault, trouble, tried, now, settings }: Rejection): Ruling | undefined {
  const tries = timesFired(tried, QUICK_TRY);
  if (tries >= QUICK_TRIES) return undefined;
  const waitUntil = now + backoffMs(Math.min(QUICK_TRY_MS, settings.waits.backoffSeconds * 1000), tries);
  const reason = `the request failed (${fault.gist}); trying again (${tries + 1} of ${QUICK_TRIES})`;
  const trial = tried.at(-1) === "own-notes" ? helpfulPart(trouble, fault) : undefined;
  return goOn("retry", reason, { rule: QUICK_TRY, waitUntil, waitLabel: "failed request", trial });
}

/** A probe tells an outage, which is waited out, from a fault in our own request, which waiting never cures. */
export function afterServerError(rejection: Rejection): Remedy {
  const { fault, trouble, model, evidence, now, settings, journal } = rejection;
  if (trouble.failures < FAILURES_BEFORE_PROBE || model.isAgent) return undefined;
  if (!evidence.probe) return { ask: "probe" };
  if (evidence.probe === "failed") return undefined;

  const passed = trouble.decisions.length - 1 - trouble.decisions.findLastIndex(({ wasProbed }) => !wasProbed);
  // The first probe may have passed because an outage has just ended, so the request is then sent as it is.
  const mayChange = passed < MOST_PASSED_PROBES && (passed > 0 || journal.helpedOnce);
  const changed =
    experiment(rejection, ["own-notes"]) ??
    (mayChange ? (helpAgain(rejection) ?? smaller(rejection) ?? guess(rejection)) : undefined);
  if (changed) return "ask" in changed ? changed : { ...changed, wasProbed: true };
  if (passed >= MOST_PASSED_PROBES) return undefined;
  const waitUntil = now + backoffMs(Math.min(settings.waits.backoffSeconds * 1000, LONGEST_FIRST_WAIT_MS), passed);
  const reason = `${nameOf(model)} answers a small request, but keeps failing on ours (${fault.gist}); trying again`;
  return goOn("retry", reason, { rule: "own-fault", wasProbed: true, waitUntil, waitLabel: "server error" });
}

/** Some local servers close the stream at once when a request is too large. Any other such failure is an outage. */
export function afterEmptyStream(rejection: Rejection): Remedy {
  const { trouble, model, evidence } = rejection;
  if (trouble.failures < FAILURES_BEFORE_PROBE || model.isAgent) return undefined;
  const answer = smaller(rejection);
  if (!answer || "ask" in answer) return answer;
  if (!evidence.probe) return { ask: "probe" };
  return evidence.probe === "passed" ? answer : undefined;
}

/**
 * Others answer such a request with a reply that has nothing in it. One blank reply may be the model's own choice, and
 * is the stall policy's to judge. When a nudge gets another, a smaller request is tried.
 */
export function afterBlankReply(situation: Situation<StopEvent>): Remedy {
  const { journal, event, model } = situation;
  const { reply } = journal.step;
  if (!reply || !isBlank(reply) || event.aborted || model.isAgent) return undefined;
  const wasNudged = journal.blankReplies > 1 && journal.sinceProgress.nudges > 0;
  if (!wasNudged && journal.helpedOnce?.rule !== SMALLER) return undefined;

  const trouble = troubleIfReplyFailed(journal);
  const tried = trouble.decisions.map(({ rule }) => rule);
  // A nudge ends the run of failures, so the guesses are counted since the last progress too.
  if (timesFired(journal.sinceProgress.rules, SMALLER) >= MOST_SMALLER_GUESSES) return undefined;
  const answer = smaller({ ...situation, fault: BLANK_REPLY, trouble, tried });
  if (!answer || "ask" in answer) return answer;
  return { ...answer, error: BLANK_REPLY.gist, entries: [{ kind: "edit", targetId: reply.id, text: null }] };
}

/**
 * The error may have cleared by itself just as a guess left the user's images out. In mid-task the next request shows
 * that, as it goes out whole. A final answer has no next request, so that one is asked for again, once.
 * A question stands: asked again, the model might go ahead without the consent that it wanted.
 */
export function afterBlindAnswer(situation: Situation<StopEvent>): Ruling | undefined {
  const { journal } = situation;
  const { reply } = journal.step;
  const lackedImages = journal.helpedOnce?.rule?.endsWith("images");
  if (!lackedImages || reply?.stop !== "stop" || journal.sinceProgress.rules.includes(WHOLE_AGAIN)) return undefined;
  if (readsAsQuestion(situation)) return undefined;
  return goOn("retry", "the answer was written without some images; trying once more with them", {
    rule: WHOLE_AGAIN,
    entries: [{ kind: "edit", targetId: reply.id, text: null }],
  });
}

/** The guess that got the last request through is tried before any other. */
function helpAgain(rejection: Rejection): Remedy {
  const { journal, model, fault, tried, trouble } = rejection;
  const { rule, drafts } = journal.helpedOnce ?? {};
  if (!rule || tried.includes(rule) || journal.accepted.model !== answeringModel(journal, model)) return undefined;
  if (rule === SMALLER) return smaller(rejection);
  // With an error that comes and goes, the first retry passes whatever it holds. So that one goes out unchanged.
  if (trouble.failures < 2) return undefined;
  const reason = `the provider rejected the request again (${fault.gist}); trying the change that helped before`;
  return goOn("repair", reason, { rule, isGuess: true, draftsKept: 0, trial: drafts });
}

function smaller(rejection: Rejection): Remedy {
  const { fault, trouble, tried, evidence } = rejection;
  const guesses = timesFired(tried, SMALLER);
  if (guesses >= MOST_SMALLER_GUESSES || fault.cause) return undefined;
  if (!evidence.room) return { ask: "room" };
  if (!maySeemTooLarge(rejection, evidence.room)) return undefined;
  // Repairs that did not help are not carried along.
  return { ...makeRoom(rejection, fault, trouble, evidence.room), trial: guesses === 0 ? [] : undefined };
}
