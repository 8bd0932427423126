import { knownRestrictions } from "../../journal/lessons.ts";
import { nameOf } from "../../session/model-names.ts";
import { end, goOn, type Ruling } from "../decision.ts";
import { incidentEndsAt } from "../limit.ts";
import type { Policy, Situation } from "../policy.ts";
import { experiment, losslessExperiments, namedExperiments, type Rejection, type Remedy } from "./experiments.ts";
import { describeRestrictions } from "./leave-out.ts";
import { withoutNewestBatch } from "./repairs.ts";
import { makeRoom, noRoom } from "./size.ts";
import {
  afterBareRejection,
  afterBlankReply,
  afterBlindAnswer,
  afterEmptyStream,
  afterServerError,
  quickTry,
} from "./unexplained.ts";

/** Answers a provider that refuses this request for what it holds. What it cannot help falls to the limit policy. */
export const rejectionPolicy: Policy = {
  name: "rejection",
  actsOnStep: false,
  decide(situation) {
    const { event, journal, evidence } = situation;
    if (event.type === "request") return recoverFromRefusal(situation) ?? updateRestrictions(situation);
    if (event.type !== "stop") return undefined;
    const stop = { ...situation, event };
    if (event.failure) {
      const tried = event.failure.trouble.decisions.map(({ rule }) => rule);
      return afterFailure({ ...stop, ...event.failure, tried });
    }
    if (journal.step.reply?.stop !== "length") return afterBlankReply(stop) ?? afterBlindAnswer(stop);

    // Near the end of the window a host lowers the output limit, down to a single token. No nudge helps with that.
    if (!evidence.room) return { ask: "room" };
    return evidence.room.canFit ? afterBlankReply(stop) : noRoom(stop, "there is no room for a reply", evidence.room);
  },
};

function afterFailure(rejection: Rejection): Remedy {
  const { fault, journal, model, evidence, trouble } = rejection;
  const isRejected = fault.kind === "other" && !fault.curable && fault.cause !== "sample";
  // Without our own message, the request is the one that the host alone would have sent.
  const retry = fault.cause === "sample" ? quickTry(rejection) : isRejected && experiment(rejection, ["own-notes"]);
  if (retry) return retry;
  if (fault.cause === "content") return refused(rejection);

  // A fallback model that has yet to answer is skipped, unless it can be suited without any loss.
  if (journal.away && journal.accepted.model !== nameOf(model))
    return experiment(rejection, losslessExperiments(fault));
  const named = namedExperiments(fault);
  const repair = experiment(rejection, named);
  if (repair) return repair;

  if (fault.kind === "overflow") {
    if (!evidence.room) return { ask: "room" };
    const ruling = makeRoom(rejection, fault, trouble, evidence.room);
    return ruling.continue || !journal.away ? ruling : undefined;
  }
  if (fault.isOnlyForbidden && incidentEndsAt(rejection, fault, trouble) > 0) return afterBareRejection(rejection);
  if (fault.kind !== "other") return undefined;
  if (fault.curable && (fault.status ?? 0) >= 500) return afterServerError(rejection);
  if (fault.curable) return fault.sentNothing && !journal.step.reply?.text ? afterEmptyStream(rejection) : undefined;
  if (!fault.cause) return afterBareRejection(rejection);
  // The error names something that the request does not hold, so we may have misread it.
  const wasMisread = fault.cause !== "request" && !named.some((name) => rejection.tried.includes(name));
  return wasMisread ? quickTry(rejection) : undefined;
}

function refused({ fault, event, model }: Rejection): Ruling {
  const { recover } = event.commands;
  const orRecover = recover ? `, or run ${recover} to go on without the newest tool batch` : "";
  const reason = `${nameOf(model)} refused the content (${fault.gist}). Say what to do next${orRecover}`;
  return end("give-up", reason, { rule: "content", giveUpCause: "provider" });
}

/** Does what the user has asked for after a filter ended the run. */
function recoverFromRefusal({ journal, evidence }: Situation): Remedy {
  if (journal.refusal !== "recovering" || journal.trouble.trial.length > 0) return undefined;
  if (!evidence.context) return { ask: "context" };
  const repair = withoutNewestBatch(evidence.context);
  return repair && goOn("repair", `going on ${repair.what}`, { rule: "newest-batch", trial: repair.drafts });
}

/** Puts the model's restrictions on record when they change: with a lesson, its lapse, or a switch of model. */
function updateRestrictions({ journal, model, now }: Situation): Ruling | undefined {
  const restrictions = knownRestrictions(journal, model, now);
  if (JSON.stringify(restrictions) === JSON.stringify(journal.restrictions)) return undefined;
  const how = describeRestrictions(restrictions).join(", and ") || "with nothing left out";
  return goOn("repair", `requests to ${nameOf(model)} now go ${how}`, { rule: "restrictions", restrictions });
}
