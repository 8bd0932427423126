import type { Draft, Entry } from "../../ports/transcript.ts";
import { succeeded } from "../session/context.ts";
import { end } from "../policies/decision.ts";
import { nameOf, parseModelName } from "../session/model-names.ts";
import { ANSWER_TOOL } from "../session/own-names.ts";
import type { CompactionCause, Cut, Evidence, RunEvent, StopEvent } from "../policies/policy.ts";
import type { Stop } from "./contract.ts";
import { decide, type Inquire, type NamedRuling } from "./decide.ts";
import type { HttpResponse } from "./happenings.ts";
import { FINDERS } from "./inquiries.ts";
import type { KeeperPorts } from "./parts.ts";
import { LOST_REQUEST, readStop } from "./reading.ts";
import { audienceOf } from "../settings/limits.ts";

/** All that the keeper holds outside the session. None of it may, or needs to, outlast the process. */
export interface Live {
  isEnabled: boolean;
  closed: AbortSignal;
  /** A command is never taken from a session, which may have come with a repository. */
  check?: StopEvent["check"];
  /** A request has been begun, after this reply. */
  turn?: { after: Entry | undefined };
  standingAnswer?: string;
  /** The latest request tries out a change to history, and the keeper has yet to hear how it went. */
  isTrialSent?: boolean;
  /** The user has chosen a model, and that is not yet on record. */
  hasChosenModel?: boolean;
  response?: HttpResponse;
  compactedBy?: CompactionCause;
  /** What `prepareStop` found out about this reply. */
  gathered?: { about: Entry | undefined; evidence: Partial<Evidence> };
}

interface Scope {
  pending?: readonly Draft[];
  signal?: AbortSignal;
  evidence?: Partial<Evidence>;
}

/** Asks the policies about one event, and finds out what they need. Changes nothing in the session. */
export function rule(event: RunEvent, scope: Scope, live: Live, ports: KeeperPorts): Promise<NamedRuling | undefined> {
  const { host, clock, settings, journal } = ports;
  const { pending = [], evidence = {} } = scope;
  const situation = {
    journal: journal(),
    event,
    evidence,
    settings: settings(),
    now: clock.now(),
    model: host.model(),
    audience: audienceOf(host),
  };
  const inquire: Inquire = async (topic) => {
    const signal = scope.signal ? AbortSignal.any([scope.signal, live.closed]) : live.closed;
    const found = await FINDERS[topic](ports, situation, { pending, signal });
    situation.now = clock.now();
    return found;
  };
  return decide(
    live.isEnabled ? ports.policies : ports.policies.filter(({ isAlwaysOn }) => isAlwaysOn),
    situation,
    inquire,
  );
}

/** The ruling on a stop. Unless it is a rehearsal, the model that the ruling names has been selected. */
export async function ruleOnStop(
  stop: Stop,
  { cut, isRehearsal }: { cut: () => Cut | undefined; isRehearsal?: boolean },
  live: Live,
  ports: KeeperPorts,
): Promise<NamedRuling> {
  const { reply, isHidden } = ports.journal().step;
  const event = await stopEventOf(stop, cut(), live, ports);
  const { verdict, check } = live.gathered?.about === reply ? (live.gathered?.evidence ?? {}) : {};
  const scope = { ...stop, evidence: { verdict, check } as Partial<Evidence> };

  let ruling = await rule(event, scope, live, ports);
  if (live.closed.aborted) return { ...end("leave", "the session has closed"), policy: "user" };
  // What was found out is void if it was cut short.
  if (stop.signal?.aborted && !event.aborted)
    return ruleOnStop({ ...stop, aborted: true }, { cut, isRehearsal }, live, ports);
  live.gathered = { about: reply, evidence: scope.evidence };

  // A run that is to go on must be allowed its next request, or it would be nudged only to be stopped.
  const barred = ruling?.continue && (await rule({ type: "request" }, { pending: stop.pending }, live, ports));
  if (barred && !barred.continue) return { ...barred, check: ruling?.check };

  while (
    ruling?.switchTo &&
    !isRehearsal &&
    !(await ports.waits.switchTo(ruling.switchTo.model, ruling.switchTo.returnAt))
  ) {
    const name = nameOf(ruling.switchTo.model);
    ports.host.notify({ level: "warning", text: `Cannot switch to ${name}: it is unknown or has no credentials.` });
    scope.evidence.unavailable = [...(scope.evidence.unavailable ?? []), name];
    ruling = await rule(event, scope, live, ports);
  }
  if (!ruling) return { ...end("leave", "no policy had anything to say"), policy: "keeper" };
  if (stop.unusable && ruling.outcome === "finished")
    return { ...end("give-up", stop.unusable, { check: ruling.check }), policy: "host" };
  if (!event.failure || ruling.policy === "user") return ruling;

  // The same turn goes on, with no message added, once the failed reply is out of the way.
  const isInTheWay =
    ruling.continue &&
    reply &&
    !isHidden &&
    (!succeeded(reply) || (reply.calls.length === 0 && event.failure.fault !== LOST_REQUEST));
  const hide: Draft[] = isInTheWay ? [{ kind: "edit", targetId: reply.id, text: null }] : [];
  return { ...ruling, error: event.failure.fault.gist, entries: [...hide, ...ruling.entries] };
}

async function stopEventOf(stop: Stop, cut: Cut | undefined, live: Live, ports: KeeperPorts): Promise<StopEvent> {
  const { host, settings, watchdog, profile, clock } = ports;
  const journal = ports.journal();
  const { reply, followedBy } = journal.step;
  const isLost = followedBy !== undefined || (live.turn !== undefined && live.turn.after === reply);
  const isAbort = reply?.stop === "aborted" || (reply?.stop === "error" && profile.wasAborted?.(reply) === true);
  const aborted = Boolean(stop.aborted) || (!isLost && isAbort);
  const fault = isLost ? LOST_REQUEST : undefined;
  const reading = aborted
    ? {}
    : fault
      ? { failure: { fault, trouble: journal.trouble } }
      : stop.isStructured
        ? {}
        : await readStop(journal, clock.now(), live.response);
  const fallbacks = host.switchModel && reading.failure ? settings().waits.fallbackModels.map(parseModelName) : [];
  return {
    type: "stop",
    ...reading,
    isBabble: reading.isBabble && settings().watchdog.loops && !watchdog.whyNoNudges(),
    aborted,
    cut: aborted ? cut : undefined,
    continuing: stop.continuing ?? false,
    compactedBy: live.compactedBy,
    noNudges: watchdog.whyNoNudges(),
    canAnswer: host.hasTool?.(ANSWER_TOOL) ?? false,
    isUnattended: host.audience?.() === "supervised",
    check: live.check,
    fallbacks: fallbacks.map((model) => ({ ...model, window: host.windowOf?.(model) })),
    commands: profile.commands,
  };
}
