import type { ModelChoice } from "../../ports/llm-host.ts";
import type { ModelRef } from "../../ports/transcript.ts";
import { end, goOn, type Ruling } from "./decision.ts";
import type { Trouble } from "../journal/trouble.ts";
import type { Block } from "../journal/failure-records.ts";
import { nameOf } from "../session/model-names.ts";
import type { ProviderFault } from "../reading/errors/index.ts";
import { longestWait } from "../settings/limits.ts";
import type { Settings } from "../settings/schema.ts";
import { duration, localTime } from "../text/wording.ts";
import type { Inquiry, Policy, Situation, StopEvent } from "./policy.ts";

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
  decide(situation) {
    const { event } = situation;
    if (event.type !== "stop" || !event.failure) return undefined;
    const { fault, trouble } = event.failure;
    // A probe has shown that there is no outage to wait out.
    return afterFault(
      { ...situation, event },
      situation.evidence.probe === "passed" ? { ...fault, curable: false } : fault,
      trouble,
    );
  },
};

function afterFault(situation: Situation<StopEvent>, fault: ProviderFault, trouble: Trouble): Ruling | Inquiry {
  const { journal, event, settings, now, model, audience, evidence } = situation;
  const label = fault.kind === "other" && fault.curable ? "provider outage" : FAULTS[fault.kind].label;
  const failed = nameOf(model);
  const giveUp = (why: string): Ruling => end("give-up", `${label} on ${failed} (${fault.gist}). ${why}`);
  const isOwnFault = evidence.probe === "passed";
  const cure = isOwnFault
    ? "It answers a small request, but not ours: fix the cause or switch model, then continue"
    : FAULTS[fault.kind].cure;
  // What a filter has refused is still in the context, and is not for another provider to see.
  const fallbacks = journal.refusal ? [] : event.fallbacks;
  // A fallback that will not serve is one choice fewer, not the end: the user's own model will be back.
  if (!fault.curable && !journal.away && !(isOwnFault && fallbacks.length > 0)) return giveUp(cure);
  if (!settings.waits.enabled) return giveUp("Waiting is switched off (waits.enabled): continue later");
  if (fallbacks.length > 0 && !evidence.room) return { ask: "room" };

  const earlier =
    journal.blocks.get(failed) ?? trouble.decisions.findLast(({ block }) => block?.model === failed)?.block;
  const block = blockAfter(fault, failed, earlier, now, settings.waits);
  const blockOf = (other: ModelRef): Block | undefined =>
    nameOf(other) === failed ? block : journal.blocks.get(nameOf(other));
  const home = journal.away?.home ?? model;
  const readyAt = (other: ModelRef): number => {
    const known = blockOf(other);
    if (known) return Math.max(now, known.until ?? Number.MAX_VALUE);
    return other === journal.away?.home ? Math.max(now, journal.away.returnAt) : now;
  };
  const usable = fallbacks.filter(
    ({ window }) => !window || (evidence.room?.tokens ?? 0) <= window * (1 - SPARE_SHARE),
  );
  const [next = model]: ModelChoice[] = [home, ...usable]
    .filter((other) => !evidence.unavailable?.includes(nameOf(other)))
    .sort((a, b) => readyAt(a) - readyAt(b));

  const until = readyAt(next);
  const { resetAt, failures = 0 } = blockOf(next) ?? {};
  const longest = longestWait(settings.waits, audience);
  const since = trouble.since ?? now;
  const deadline = since + longest.ms;
  const isSwitch = nameOf(next) !== failed;
  const withWhom = isSwitch ? ` with ${nameOf(next)}` : "";
  const returnAt = readyAt(home) === Number.MAX_VALUE ? now + LONGEST_LIMIT_BACKOFF_MS : readyAt(home);
  const effects = {
    block,
    checkpoint: fault.kind !== "other",
    switchTo: isSwitch ? { model: next, returnAt } : undefined,
    // Another model's answer would prove nothing about a change that was made for this one.
    trial: isSwitch && trouble.trial.length > 0 ? [] : undefined,
  };

  if (until <= now && isSwitch && (failures === 0 || now < deadline))
    return goOn("fall-back", `${label} on ${failed}; carrying on${withWhom}`, effects);
  if (until === Number.MAX_VALUE) return giveUp(cure);
  const tooLong = `the longest wait (${duration(longest.ms)}, ${longest.setting})`;
  if (resetAt !== undefined && resetAt > now + longest.ms)
    return giveUp(`It resets at ${localTime(resetAt, now)}, past ${tooLong}: continue then`);
  if (now >= deadline) return giveUp(`No good reply for ${duration(now - since)}, which is ${tooLong}: continue later`);

  const waitUntil = resetAt === undefined ? Math.min(until, deadline) : until;
  const when = `${localTime(waitUntil, now)}, in ${duration(waitUntil - now)}`;
  const howToEnd = audience === "interactive" ? " (Esc ends the wait)" : "";
  return goOn("wait", `${label} on ${failed}; resuming${withWhom} at ${when}${howToEnd}`, {
    ...effects,
    waitUntil,
    waitLabel: label,
  });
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

  const isLimit = fault.kind === "usage-limit" || fault.kind === "rate-limit";
  const longestBackoff = isLimit ? LONGEST_LIMIT_BACKOFF_MS : LONGEST_OUTAGE_BACKOFF_MS;
  const backedOff = now + Math.min(waits.backoffSeconds * 1000 * 2 ** (failures - 1), longestBackoff);
  if (fault.resetAt === undefined) return { model, until: backedOff, failures };
  const resetAt = Math.max(0, fault.resetAt);
  const stated = resetAt + waits.resetMarginSeconds * 1000;
  return { model, until: failures === 1 && stated > now ? stated : Math.max(stated, backedOff), resetAt, failures };
}
