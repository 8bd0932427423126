import type { Draft, Summary } from "../../ports/transcript.ts";
import type { FitOptions } from "../compaction/compactor.ts";
import { succeeded, trialIn } from "../session/context.ts";
import { answeringModel } from "../journal/lessons.ts";
import { CUT } from "../session/own-names.ts";
import type { WaitOut } from "../compaction/measuring/occupancy.ts";
import { deadlineOf, spendingOf } from "../journal/budget.ts";
import { audienceOf } from "../settings/limits.ts";
import type { NamedRuling } from "./decide.ts";
import type { CompactionCause } from "../policies/policy.ts";
import { trialRecord } from "../session/trial.ts";
import { carryOut, learn, provenEntries, save } from "./effects.ts";
import type { HttpResponse } from "./happenings.ts";
import type { KeeperPorts } from "./parts.ts";
import { readStop } from "./reading.ts";
import { situationOf } from "./rulings.ts";
import { isLimit } from "../policies/limit.ts";
import { describeStop } from "./stop-event.ts";

/** Records a ruling, carries it out and tells all who listen. */
type Commit = (ruling: NamedRuling) => Promise<unknown>;

/** The entries that make the next request fit. Room that answers a rejection is put on trial instead. */
export async function fitContext(
  options: FitOptions,
  ports: KeeperPorts,
  commit: Commit = (ruling) => carryOut(ruling, ports),
): Promise<Draft[]> {
  const { session, compactor, journal } = ports;
  const { pending = [] } = options;
  const proven = provenEntries(pending, ports);
  const trial = trialIn(session.branch());
  const made = await compactor.fit(
    { ...options, pending: [...pending, ...proven, ...trial] },
    waitOutWith(commit, ports),
  );
  const isGuess = trial.length > 0 || journal().trouble.decisions.some(({ action }) => action === "make-room");
  if (!isGuess || made.length === 0) return [...proven, ...made];

  const pinned = made.map((draft) =>
    draft.kind === "summary" ? { ...draft, firstKeptId: firstKeptIdOf(draft, ports) } : draft,
  );
  // A later summary stands for all that an earlier one did.
  const isReplaced = (draft: Draft): boolean => draft.kind === "summary" && made.some(({ kind }) => kind === "summary");
  save(trialRecord([...trial.filter((draft) => !isReplaced(draft)), ...pinned]), ports);
  return proven;
}

/**
 * A limit that a summary meets is put to the limit policy as if the agent's request had met it, so the wait is an
 * ordinary one. Any other answer is left to that request, which then goes out and fails in its own right.
 */
function waitOutWith(commit: Commit, ports: KeeperPorts): WaitOut {
  const { host, clock, settings, journal, waits, profile } = ports;
  return async (fault, signal) => {
    const deadline = deadlineOf(spendingOf(journal(), audienceOf(host)), settings().budget);
    const policy = ports.policies.find(({ name }) => name === "limit");
    const stop = await describeStop(journal(), { settings: settings(), profile, now: clock.now(), isStructured: true });
    const event = { ...stop, aborted: false, failure: { fault, trouble: journal().trouble } };
    // On a fallback model the policy would name the user's own. The agent's request would meet a limit too, and bring that
    // switch. In an outage it may only be rejected for its size, so the fallback itself is waited for.
    const seen = isLimit(fault) ? journal() : { ...journal(), away: undefined };
    const ruling = policy?.decide({ ...situationOf(event, {}, ports), journal: seen });
    if (!ruling || "ask" in ruling || ruling.waitUntil === undefined || ruling.switchTo || clock.now() >= deadline)
      return "too-long";

    await commit({
      ...ruling,
      policy: "limit",
      reason: `the context is full, and its summary met a ${ruling.reason}`,
      error: fault.gist,
    });
    await waits.beforeTurn(signal, deadline);
    if (clock.now() >= deadline) return "too-long";
    return journal().wait ? "waited" : "ended-by-user";
  };
}

/** A summary that keeps nothing has to name an entry all the same, where it is not appended at once. */
export function firstKeptIdOf(summary: Summary, { session }: Pick<KeeperPorts, "session">): string {
  if (summary.firstKeptId !== null) return summary.firstKeptId;
  session.record(CUT, { version: 1 });
  return session.branch().at(-1)?.id ?? "";
}

/** Answers a host that is about to compact by itself. */
export async function hostCompacting(
  { cause, signal, response }: { cause: CompactionCause; signal?: AbortSignal; response?: HttpResponse },
  ports: KeeperPorts,
): Promise<Summary | "proceed" | "cancel"> {
  const { compactor, journal, clock, host } = ports;
  if (cause === "manual") return "proceed";
  const { ending, trouble, step } = journal();
  const hasFailed = step.reply && !step.followedBy && !succeeded(step.reply);
  const fault = hasFailed ? (await readStop(journal(), clock.now(), response)).failure?.fault : undefined;
  // A host may take "too many tokens" in a limit for an overflow. A summary asked for now would meet that limit too.
  const isAboutSize = fault?.kind === "overflow" && !fault.cause;
  if (compactor.state().standingDown) return fault && !isAboutSize && cause === "overflow" ? "cancel" : "proceed";
  // After any other failure, and once we have answered one, room is made before the next request and on trial.
  const isAnswered = ending !== undefined || trouble.decisions.length > 0;
  if (trouble.trial.length > 0 || journal().proven || (fault && (!isAboutSize || isAnswered))) return "cancel";
  if (fault?.windowTokens)
    learn({ model: answeringModel(journal(), host.model()), windowTokens: fault.windowTokens }, ports);
  return (await compactor.summarise(signal)) ?? "cancel";
}
