import type { ModelChoice } from "../../ports/llm-host.ts";
import type { ModelRef } from "../../ports/transcript.ts";
import { deadlineOf, spendingOf } from "../journal/budget.ts";
import type { Block } from "../journal/failure-records.ts";
import { answeringModel } from "../journal/lessons.ts";
import type { Trouble } from "../journal/trouble.ts";
import type { ProviderFault } from "../reading/errors/index.ts";
import { nameOf } from "../session/model-names.ts";
import { longestWait } from "../settings/limits.ts";
import type { Settings } from "../settings/schema.ts";
import { duration, localTime } from "../text/wording.ts";
import { backoffMs } from "./backoff.ts";
import { asGiven } from "./budget.ts";
import { end, goOn, type Ruling } from "./decision.ts";
import type { Inquiry, Policy, Situation, StopEvent } from "./policy.ts";

/** A rejection with no reason may also be there to stay, so it is waited out for no longer than this. */
const LONGEST_INCIDENT_MS = 15 * 60_000;
const LONGEST_OUTAGE_BACKOFF_MS = 5 * 60_000;
const LONGEST_LIMIT_BACKOFF_MS = 15 * 60_000;
/** A fallback must hold the context with this much of its window to spare, or it would start by compacting it. */
const SPARE_SHARE = 0.15;

const FAULTS: Record<ProviderFault["kind"], { label: string; cure: string }> = {
  "usage-limit": { label: "usage limit", cure: "Continue later" },
  "rate-limit": { label: "rate limit", cure: "Continue later" },
  overloaded: { label: "provider outage", cure: "Continue later" },
  overflow: { label: "context overflow", cure: "Switch to a larger model" },
  billing: { label: "billing problem", cure: "Add credit or switch model, then continue" },
  auth: { label: "credentials refused", cure: "Log in again, then continue" },
  other: { label: "provider error", cure: "Waiting will not cure it: fix the cause, then continue" },
};

/** Carries a run across a limit or an outage, on a fallback model or by waiting. Gives up on any other failure. */
export const limitPolicy: Policy = {
  name: "limit",
  actsOnStep: false,
  decide(situation) {
    const { event } = situation;
    if (event.type !== "stop" || !event.failure) return undefined;
    const { fault, trouble } = event.failure;
    const { probe } = situation.evidence;
    const stop = { ...situation, event };
    const incidentEnd = incidentEndsAt(stop, fault, trouble);
    const hasWaited = trouble.decisions.some(({ action }) => action === "wait");
    if (incidentEnd > 0 && (probe ? probe === "failed" : hasWaited))
      return afterFault(stop, { ...fault, kind: "other", curable: true }, trouble, incidentEnd);
    // A probe that passes shows that there is no outage to wait out.
    return afterFault(stop, probe === "passed" ? { ...fault, curable: false } : fault, trouble);
  },
};

/**
 * During an incident, some gateways answer every request with a 400, 403 or 404 that gives no reason. That is suspected
 * only of a model that has answered in this run. Returns the time until which to wait for it, or 0 for any other fault.
 */
export function incidentEndsAt(situation: Situation, fault: ProviderFault, trouble: Trouble): number {
  const { journal, model, settings, audience, now } = situation;
  const { kind, cause, curable, isOnlyForbidden, status = 0 } = fault;
  const isBare = isOnlyForbidden || (kind === "other" && !cause && !curable && status >= 400 && status < 500);
  const hasAnswered = journal.answered.has(answeringModel(journal, model)) && spendingOf(journal, audience).turns > 0;
  if (!isBare || !hasAnswered || model.isAgent || !settings.waits.enabled) return 0;
  return (trouble.since ?? now) + Math.min(LONGEST_INCIDENT_MS, longestWait(settings.waits, audience).ms);
}

function afterFault(
  situation: Situation<StopEvent>,
  fault: ProviderFault,
  trouble: Trouble,
  incidentEnd = Infinity,
): Ruling | Inquiry {
  const { journal, event, settings, now, model, audience, evidence } = situation;
  const label = fault.kind === "other" && fault.curable ? "provider outage" : FAULTS[fault.kind].label;
  const failed = nameOf(model);
  const what = `${label} on ${failed} (${fault.gist})`;
  const giveUpCause = isLimit(fault) || fault.kind === "billing" ? "limit" : "provider";
  const giveUp = (why: string): Ruling => end("give-up", `${what}. ${why}`, { giveUpCause });
  const isOwnFault = evidence.probe === "passed";
  const cure = isOwnFault
    ? "It answers a small request, but not ours: fix the cause or switch model, then continue"
    : FAULTS[fault.kind].cure;
  // What a filter has refused is still in the context, and is not for another provider to see.
  const fallbacks = journal.refusal ? [] : event.fallbacks;
  // When a fallback model fails for good, the run goes on: the user's own model will be back.
  const mayFallBack = isOwnFault && (fault.status ?? 0) >= 500 && fallbacks.length > 0;
  if (!fault.curable && !journal.away && !mayFallBack) return giveUp(cure);
  if (!settings.waits.enabled) return giveUp("Waiting is switched off (waits.enabled): continue later");
  if (fallbacks.length > 0 && !evidence.room) return { ask: "room" };

  const earlier =
    journal.blocks.get(failed) ?? trouble.decisions.findLast(({ block }) => block?.model === failed)?.block;
  const block = blockAfter(fault, failed, earlier, now, settings.waits);
  const { next, until, resetAt, failures, returnAt } = soonestModel(situation, fallbacks, block);
  const longest = longestWait(settings.waits, audience);
  const since = trouble.since ?? now;
  const lastTryAt = Math.min(since + longest.ms, incidentEnd);
  const isSwitch = nameOf(next) !== failed;
  const withWhom = isSwitch ? ` with ${nameOf(next)}` : "";
  const effects = {
    block,
    checkpoint: fault.kind !== "other",
    switchTo: isSwitch ? { model: next, returnAt } : undefined,
    // Another model's answer would prove nothing about a change that was made for this one.
    trial: isSwitch && trouble.trial.length > 0 ? [] : undefined,
  };

  if (until <= now && isSwitch && (failures === 0 || now < lastTryAt))
    return goOn("fall-back", `${label} on ${failed}; carrying on${withWhom}`, effects);
  if (until === Infinity) return giveUp(cure);
  if (resetAt !== undefined && until >= deadlineOf(spendingOf(journal, audience), settings.budget)) {
    const tooLate = `too late for the time budget (${asGiven("budget.maxHours", situation)})`;
    const reason = `${what}. It resets at ${localTime(resetAt, now)}, ${tooLate}: resume then`;
    return end("give-up", reason, { outcome: "over-budget", rule: "reset-past-deadline" });
  }
  const tooLong = `the longest wait (${duration(longest.ms)}, ${asGiven(longest.setting, situation)})`;
  if (resetAt !== undefined && resetAt > now + longest.ms)
    return giveUp(`It resets at ${localTime(resetAt, now)}, past ${tooLong}: continue then`);
  if (now >= lastTryAt) {
    const limit = lastTryAt < since + longest.ms ? "the longest wait for an error with no reason" : tooLong;
    return giveUp(`No good reply for ${duration(now - since)}, which is ${limit}: continue later`);
  }

  const waitUntil = resetAt === undefined ? Math.min(until, lastTryAt) : until;
  const when = `${localTime(waitUntil, now)}, in ${duration(waitUntil - now)}`;
  const { interrupt } = event.commands;
  const howToEnd = audience === "interactive" && interrupt ? ` (${interrupt} ends the wait)` : "";
  const reason = `${label} on ${failed}; resuming${withWhom} at ${when}${howToEnd}`;
  return goOn("wait", reason, { ...effects, waitUntil, waitLabel: label });
}

/** The model that can be asked first, now that `block` holds too. `returnAt` is when the user's own is expected back. */
function soonestModel({ journal, model, now, evidence }: Situation, fallbacks: StopEvent["fallbacks"], block: Block) {
  const blockOf = (other: ModelRef): Block | undefined =>
    nameOf(other) === block.model ? block : journal.blocks.get(nameOf(other));
  const home = journal.away?.home ?? model;
  const readyAt = (other: ModelRef): number => {
    const known = blockOf(other);
    if (known) return Math.max(now, known.until ?? Infinity);
    return other === journal.away?.home ? Math.max(now, journal.away.returnAt) : now;
  };
  const largeEnough = fallbacks.filter(
    ({ window }) => !window || (evidence.room?.tokens ?? 0) <= window * (1 - SPARE_SHARE),
  );
  const [next = model]: ModelChoice[] = [home, ...largeEnough]
    .filter((other) => !evidence.unavailable?.includes(nameOf(other)))
    .sort((a, b) => readyAt(a) - readyAt(b) || 0);
  const { resetAt, failures = 0 } = blockOf(next) ?? {};
  const returnAt = readyAt(home) === Infinity ? now + LONGEST_LIMIT_BACKOFF_MS : readyAt(home);
  return { next, until: readyAt(next), resetAt, failures, returnAt };
}

export function isLimit({ kind }: ProviderFault): boolean {
  return kind === "usage-limit" || kind === "rate-limit";
}

/** When to ask a model again. A stated reset is believed once; if it proves wrong, backoff sets a floor. */
function blockAfter(
  fault: ProviderFault,
  model: string,
  earlier: Block | undefined,
  now: number,
  waits: Settings["waits"],
): Block {
  const failures = (earlier?.failures ?? 0) + 1;
  if (!fault.curable) return { model, until: null, failures };

  const longestBackoff = isLimit(fault) ? LONGEST_LIMIT_BACKOFF_MS : LONGEST_OUTAGE_BACKOFF_MS;
  const backedOff = now + backoffMs(waits.backoffSeconds * 1000, failures - 1, longestBackoff);
  if (fault.resetAt === undefined) return { model, until: backedOff, failures };
  const resetAt = Math.max(0, fault.resetAt);
  const stated = resetAt + waits.resetMarginSeconds * 1000;
  return { model, until: failures === 1 && stated > now ? stated : Math.max(stated, backedOff), resetAt, failures };
}
