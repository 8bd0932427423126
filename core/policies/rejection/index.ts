import type { Draft } from "../../../ports/transcript.ts";
import { type Message, messagesOf, withPending } from "../../session/context.ts";
import { end, goOn, type Ruling } from "../decision.ts";
import { answeringModel, lessonFor } from "../../journal/lessons.ts";
import type { Trouble } from "../../journal/trouble.ts";
import { nameOf } from "../../session/model-names.ts";
import type { ProviderFault } from "../../reading/errors/index.ts";
import { type Inquiry, type Policy, type Situation, type StopEvent, timesFired } from "../policy.ts";
import { hasRepairs, nextExperiment } from "./experiments.ts";
import { imagesOf, withFewerImages, withoutNewestBatch } from "./repairs.ts";
import { makeRoom, maySeemTooLarge, noRoom, SMALLER } from "./size.ts";

const QUICK_TRIES = 3;
const QUICK_TRY_MS = 1000;
const MOST_SMALLER_GUESSES = 2;
/** Server errors in a row before a probe is worth its cost, and probes that may pass before we give up. */
const FAILURES_BEFORE_PROBE = 3;
const MOST_PASSED_PROBES = 3;
/** Images may take this share of the bytes that a model declares for a request. */
const IMAGE_SHARE = 0.8;

type Remedy = Ruling | Inquiry | undefined;

interface Rejection extends Situation<StopEvent> {
  fault: ProviderFault;
  trouble: Trouble;
  /** The rules that have been tried on it. */
  tried: (string | undefined)[];
}

/** Answers a provider that refuses this request for what it holds. What it cannot help falls to the limit policy. */
export const rejectionPolicy: Policy = {
  name: "rejection",
  decide(situation) {
    const { event, journal, evidence } = situation;
    if (event.type === "request") return beforeRequest(situation);
    if (event.type !== "stop") return undefined;
    const stop = { ...situation, event };
    if (event.failure)
      return afterFailure({
        ...stop,
        ...event.failure,
        tried: event.failure.trouble.decisions.map(({ rule }) => rule),
      });

    // Near the end of the window a host lowers the output limit, down to a single token. No nudge helps with that.
    if (journal.step.reply?.stop !== "length") return undefined;
    if (!evidence.room) return { ask: "room" };
    return evidence.room.canFit ? undefined : noRoom(stop, "there is no room for a reply", evidence.room);
  },
};

function afterFailure(failure: Rejection): Remedy {
  const { fault, journal, event, model, evidence, trouble } = failure;
  if (fault.cause === "content") {
    const recover = event.commands.recover
      ? `, or run ${event.commands.recover} to go on without the newest tool batch`
      : "";
    return end("give-up", `${nameOf(model)} refused the content (${fault.gist}). Say what to do next${recover}`, {
      rule: "content",
    });
  }
  const retry = fault.cause === "sample" && quickTry(failure);
  if (retry) return retry;
  // History is not bent to suit a stand-in that has yet to take it.
  if (journal.away && journal.accepted.model !== nameOf(model)) return undefined;

  if (hasRepairs(fault)) {
    const answer = experiment(failure);
    if (answer) return answer;
  }
  if (fault.kind === "overflow") {
    if (!evidence.room) return { ask: "room" };
    const ruling = makeRoom(failure, fault, trouble, evidence.room);
    return ruling.continue || !journal.away ? ruling : undefined;
  }
  if (fault.kind !== "other") return undefined;
  if (fault.curable) return (fault.status ?? 0) >= 500 ? afterServerError(failure) : undefined;
  // A repair with nothing to change shows that the words were misread.
  if (hasRepairs(fault))
    return trouble.decisions.some(({ action }) => action === "repair") ? undefined : quickTry(failure);
  if (fault.cause) return undefined;
  return (
    (journal.smallerHelped ? smaller(failure) : undefined) ??
    quickTry(failure) ??
    experiment(failure) ??
    smaller(failure)
  );
}

/** One sample may go wrong by chance, and the same request then passes. */
function quickTry({ fault, tried, now, settings }: Rejection): Ruling | undefined {
  const tries = timesFired(tried, "quick-try");
  if (tries >= QUICK_TRIES) return undefined;
  const waitUntil = now + Math.min(QUICK_TRY_MS, settings.waits.backoffSeconds * 1000) * 2 ** tries;
  const reason = `the request failed (${fault.gist}); trying again (${tries + 1} of ${QUICK_TRIES})`;
  return goOn("retry", reason, { rule: "quick-try", waitUntil, waitLabel: "failed request" });
}

/** A probe tells an outage, which is waited out, from a fault in our own request, which waiting never cures. */
function afterServerError(failure: Rejection): Remedy {
  const { fault, trouble, model, evidence, now, settings, journal } = failure;
  if (trouble.failures < FAILURES_BEFORE_PROBE || model.isAgent) return undefined;
  if (!evidence.probe) return { ask: "probe" };
  if (evidence.probe === "failed") return undefined;

  const passed = trouble.decisions.length - 1 - trouble.decisions.findLastIndex(({ wasProbed }) => !wasProbed);
  if (passed >= MOST_PASSED_PROBES) return undefined;
  // The first probe may have passed because an outage has just ended, so the request is first sent as it is.
  const changed = passed > 0 || journal.smallerHelped ? (smaller(failure) ?? experiment(failure)) : undefined;
  if (changed) return "ask" in changed ? changed : { ...changed, wasProbed: true };
  const waitUntil = now + Math.min(settings.waits.backoffSeconds, 30) * 1000 * 2 ** passed;
  const reason = `${nameOf(model)} answers a small request, but keeps failing on ours (${fault.gist}); trying again`;
  return goOn("retry", reason, { rule: "own-fault", wasProbed: true, waitUntil, waitLabel: "server error" });
}

function smaller(failure: Rejection): Remedy {
  const { fault, trouble, tried, evidence } = failure;
  const guesses = timesFired(tried, SMALLER);
  if (guesses >= MOST_SMALLER_GUESSES || fault.cause) return undefined;
  if (!evidence.room) return { ask: "room" };
  if (!maySeemTooLarge(failure, evidence.room)) return undefined;
  // Repairs that did not help are not carried along.
  return { ...makeRoom(failure, fault, trouble, evidence.room), trial: guesses === 0 ? [] : undefined };
}

function experiment({ fault, trouble, tried, evidence, journal, model }: Rejection): Remedy {
  if (!evidence.context) return { ask: "context" };
  // What is on trial stays there if it has changed the error, as it then cured one fault of two.
  const lastRepair = trouble.decisions.findLast(({ action }) => action === "repair");
  const hasHelped = fault.cause !== undefined && lastRepair?.cause !== fault.cause;
  const kept = hasHelped ? trouble.trial : trouble.trial.slice(0, lastRepair?.draftsKept ?? 0);
  const next = nextExperiment(withEdits(evidence.context, kept), fault, tried);
  if (!next) return undefined;
  return goOn("repair", `the provider rejected the request (${fault.gist}); trying ${next.what}`, {
    rule: next.rule,
    cause: fault.cause,
    draftsKept: kept.length,
    trial: [...kept, ...next.drafts],
    lessonIfPassed: next.lesson && { model: answeringModel(journal, model), ...next.lesson },
  });
}

/** Keeps a request within limits that are known, and does what the user asked for after a refusal. */
function beforeRequest({ journal, model, now, evidence }: Situation): Remedy {
  const { trial } = journal.trouble;
  if (journal.refusal === "recovering" && trial.length === 0) {
    if (!evidence.context) return { ask: "context" };
    const repair = withoutNewestBatch(evidence.context);
    if (repair) return goOn("repair", `going on ${repair.what}`, { rule: "newest-batch", trial: repair.drafts });
  }

  if (journal.images.count === 0) return undefined;
  const lesson = lessonFor(journal, model, now);
  const count = Math.min(model.maxImages ?? Infinity, lesson?.maxImages ?? Infinity);
  const bytes = Math.min((model.maxRequestBytes ?? Infinity) * IMAGE_SHARE, lesson?.maxImageBytes ?? Infinity);
  if (journal.images.count <= count && journal.images.bytes <= bytes) return undefined;
  if (!evidence.context) return { ask: "context" };
  const context = withEdits(evidence.context, trial);
  const images = context.flatMap(imagesOf);
  if (images.length <= count && images.reduce((total, { data }) => total + data.length, 0) <= bytes) return undefined;
  const repair = withFewerImages(context, { count, bytes });
  const reason = `the request holds more images than ${nameOf(model)} takes; going on ${repair?.what}`;
  return repair && goOn("repair", reason, { rule: "image-limit", trial: [...trial, ...repair.drafts] });
}

function withEdits(context: readonly Message[], drafts: readonly Draft[]): readonly Message[] {
  if (drafts.length === 0) return context;
  const summary = context.filter(({ kind }) => kind === "summary");
  return [...summary, ...messagesOf(withPending(context, drafts))];
}
