import type { Draft } from "../../ports/transcript.ts";
import { end } from "../policies/decision.ts";
import {
  type Cut,
  type Evidence,
  mayAskOpinion,
  type Policy,
  type RunEvent,
  type Situation,
} from "../policies/policy.ts";
import { succeeded } from "../session/context.ts";
import { nameOf } from "../session/model-names.ts";
import { audienceOf } from "../settings/limits.ts";
import type { Stop } from "./contract.ts";
import { decide, type Inquire, type NamedRuling } from "./decide.ts";
import { FINDERS } from "./inquiries.ts";
import type { LiveState } from "./live.ts";
import type { KeeperPorts } from "./parts.ts";
import { LOST_REQUEST, readWords } from "./reading.ts";
import { describeLiveStop } from "./stop-event.ts";

/** Cheap to find, and may change between `prepareStop` and the stop itself. All other evidence is kept for the stop. */
const FOUND_AFRESH: readonly string[] = [
  "probe",
  "openWork",
  "limitedWork",
  "iteration",
  "room",
  "sizes",
  "context",
] satisfies (keyof Evidence)[];

interface RulingScope {
  /** Entries that the host is about to append. */
  pending?: readonly Draft[];
  signal?: AbortSignal;
  /** What is known already. What is found out is added to it. */
  evidence?: Partial<Evidence>;
  /** Only gathers evidence for a ruling that is made later, so no model is selected. */
  isRehearsal?: boolean;
}

export function situationOf(event: RunEvent, evidence: Partial<Evidence>, ports: KeeperPorts): Situation {
  const { host, clock, settings, journal } = ports;
  const now = clock.now();
  return {
    journal: journal(),
    event,
    evidence,
    settings: settings(),
    now,
    model: host.model(),
    audience: audienceOf(host),
  };
}

export function policiesInForce({ isEnabled }: LiveState, { policies }: KeeperPorts): readonly Policy[] {
  return isEnabled ? policies : policies.filter(({ isAlwaysOn }) => isAlwaysOn);
}

/**
 * Asks the policies about one event, and finds out what they need. A model that the ruling names is selected here,
 * before the ruling is recorded: only trying shows whether it can be, and if it cannot, the policies are asked again.
 */
export async function rule(
  event: RunEvent,
  scope: RulingScope,
  live: LiveState,
  ports: KeeperPorts,
): Promise<NamedRuling | undefined> {
  const { evidence = {} } = scope;
  for (;;) {
    const ruling = await decide(
      policiesInForce(live, ports),
      situationOf(event, evidence, ports),
      inquirer(scope, live, ports),
    );
    if (!ruling?.switchTo || scope.isRehearsal || scope.signal?.aborted) return ruling;
    const name = nameOf(ruling.switchTo.model);
    if (evidence.unavailable?.includes(name)) throw new Error(`the ${ruling.policy} policy insists on ${name}`);
    if (await ports.waits.switchTo(ruling.switchTo.model, ruling.switchTo.returnAt)) return ruling;
    ports.host.notify({ level: "warning", text: `Cannot switch to ${name}: it is unknown or has no credentials.` });
    evidence.unavailable = [...(evidence.unavailable ?? []), name];
  }
}

/** The ruling on a stop. There always is one. `cut` says why the keeper has aborted the run, if it has. */
export async function ruleOnStop(
  stop: Stop & Pick<RulingScope, "isRehearsal">,
  cut: () => Cut | undefined,
  live: LiveState,
  ports: KeeperPorts,
): Promise<NamedRuling> {
  const { reply, isHidden } = ports.journal().step;
  const gathered = live.gathered && live.gathered.about === reply ? Object.entries(live.gathered.evidence) : [];
  const evidence: Partial<Evidence> = Object.fromEntries(gathered.filter(([topic]) => !FOUND_AFRESH.includes(topic)));
  const scope = { ...stop, evidence };
  let event = await describeLiveStop({ ...stop, cut: cut() }, live, ports);

  // "429 Too Many Requests" may be a gateway's error, or the answer to "what does the last line of this log say?".
  if (event.failure?.restsOnWording) {
    const situation = situationOf(event, evidence, ports);
    if (live.isEnabled && mayAskOpinion(situation))
      evidence.verdict ??= await inquirer(scope, live, ports)("verdict", situation);
    if (!live.isEnabled || evidence.verdict === "leave")
      event = { ...event, failure: undefined, ...(await readWords(situation.journal)) };
  }

  // No model is selected until it is known that the run may make its next request.
  let ruling = await rule(event, { ...scope, isRehearsal: true }, live, ports);
  if (live.closed.aborted) return { ...end("leave", "the session has closed"), policy: "user" };
  // What was found out is void if it was cut short.
  if (stop.signal?.aborted && !event.aborted) return ruleOnStop({ ...stop, aborted: true }, cut, live, ports);
  live.gathered = { about: reply, evidence };

  // A run whose next request would be barred, as by its budget, ends now rather than after a nudge or a wait.
  const { pending, signal } = stop;
  const barred =
    ruling?.continue && (await rule({ type: "request" }, { pending, signal, isRehearsal: true }, live, ports));
  if (barred && !barred.continue) return { ...barred, check: ruling?.check, review: ruling?.review };

  if (ruling?.switchTo) ruling = await rule(event, scope, live, ports);
  if (!ruling) return { ...end("leave", "no policy had anything to say"), policy: "keeper" };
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

function inquirer({ pending = [], signal }: RulingScope, live: LiveState, ports: KeeperPorts): Inquire {
  return async (topic, situation) => {
    const found = await FINDERS[topic](ports, situation, {
      pending,
      // Joining two signals is slow, and what is found out before every request needs none.
      get signal() {
        return signal ? AbortSignal.any([signal, live.closed]) : live.closed;
      },
    });
    situation.now = ports.clock.now();
    return found;
  };
}
