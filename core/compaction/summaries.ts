import type { Entry, Note } from "../../ports/transcript.ts";
import { carry, carriedNote } from "./carried.ts";
import { chooseCut } from "./cut.ts";
import { countEarlyTries } from "./early-tries.ts";
import { heldByLastRequest } from "./last-request.ts";
import type { Failure, Narrative } from "./narrative.ts";
import { isLimit, isRefusedAccess, outlast } from "./outage.ts";
import { fits, isWorthSummarising, leavesLongTail, load, planCut, worstOf } from "./room.ts";
import type { Sent } from "./sent.ts";
import type { BackgroundState, Compaction, CompactorPorts, Situation } from "./situation.ts";
import { createSummariser } from "./summariser.ts";
import { composeSummary, noticeOf } from "./summary.ts";

/** Failed summaries, with a good reply of the agent's between each two, that show the summariser alone to be broken. */
const FAILURES_BEFORE_DIGEST = 3;
/** After that many, the background tries again only when the context has grown by this factor. */
const GROWTH_BEFORE_RETRY = 1.25;

/** Decides when a summary is asked for, waited for or done without. Loaded when the context first fills. */
export interface Summaries {
  /** Starts a summary in the background, unless one is made or on its way. With `cut`, of no more than that. */
  startAhead(situation: Situation, cut?: number): void;
  /** "later": one is needed and cannot be had now, so the context must stay as it is. Undefined: too little to gain. */
  now(
    situation: Situation,
    options: { mayWait: boolean },
    signal: AbortSignal,
  ): Promise<Compaction | "later" | undefined>;
  /** For a budget that only saves money: starts a summary, and takes it once it is due and ready. Never waits. */
  early(situation: Situation): Promise<Compaction | undefined>;
  /** Whether the background summary covers even the batch that the model has yet to read. */
  hasJustStarted(situation: Situation): boolean;
  /** What code carries, for a context whose summary the host has just written. */
  carriedNote(situation: Situation): Note | undefined;
  state(): BackgroundState | undefined;
  close(): void;
}

export function createSummaries(ports: CompactorPorts, sent: Sent): Summaries {
  const { host, clock, settings, report } = ports;
  const summariser = createSummariser(ports, sent);
  const earlyTries = countEarlyTries(host);
  /** The failures since the last summary, each under the id of the latest reply at the time. */
  const failures = new Map<string | undefined, { at: number; tokens: number }>();
  /** Where the branch stood when the user's words outgrew an early summary. */
  let outgrown: { index: number; entry: Entry | undefined } | undefined;

  const turnOf = ({ reading }: Situation) => reading.messages.findLast(({ kind }) => kind === "reply")?.id;
  const firstUnseen = ({ reading }: Situation) => reading.messages.findIndex((each) => sent.of(each) === undefined);

  function noteFailure(situation: Situation): number {
    const failure = failures.get(turnOf(situation)) ?? { at: clock.now(), tokens: situation.reading.tokens };
    failures.set(turnOf(situation), failure);
    return failure.at;
  }

  /** How many messages a background summary would cover if it began now. Undefined when it should not begin. */
  function cutAhead(situation: Situation, wanted = situation.reading.messages.length): number | undefined {
    const unseen = firstUnseen(situation);
    const held = heldByLastRequest(situation, host);
    if (held !== undefined && leavesLongTail(situation, held)) return undefined;
    const cut = held ?? (unseen < 0 ? wanted : Math.min(wanted, unseen));
    return (unseen >= 0 && unseen < cut) || !isWorthSummarising(situation, cut) ? undefined : cut;
  }

  function start(situation: Situation, cut: number, onFailure: (failure: Failure) => void): void {
    summariser
      .start(situation, cut)
      .then((narrative) => void (!narrative.ok && summariser.state() === "failed" && onFailure(narrative)))
      .catch((error: unknown) => report("write a summary", error));
  }

  function startAhead(situation: Situation, wanted?: number): void {
    const { messages, tokens } = situation.reading;
    if (summariser.ahead(messages) || failures.has(turnOf(situation))) return;
    const failedAt = [...failures.values()].at(-1)?.tokens ?? 0;
    if (failures.size >= FAILURES_BEFORE_DIGEST && tokens < failedAt * GROWTH_BEFORE_RETRY) return;
    const cut = cutAhead(situation, wanted);
    if (cut !== undefined) start(situation, cut, () => noteFailure(situation));
  }

  function startEarly(situation: Situation): void {
    const { reading, budget } = situation;
    // Without the cache, a summary would cost more and know less.
    if (!earlyTries.hasLeft(reading) || heldByLastRequest(situation, host) === undefined) return;
    if (!carry({ ...situation, cut: chooseCut(reading, budget), openWork: [] }, ports, sent).isWhole) {
      outgrown = { index: ports.session.branch().length - 1, entry: ports.session.branch().at(-1) };
      return;
    }
    const cut = cutAhead(situation);
    if (cut === undefined) return;
    earlyTries.spend(reading);
    start(situation, cut, ({ error }) => earlyTries.failed(error));
  }

  /** The model's account; a failure, for which a digest is to stand in; or undefined, to go without for now. */
  async function insist(situation: Situation, cut: number, mayWait: boolean, signal: AbortSignal) {
    const tryAgain = (): Promise<Narrative> => summariser.account(situation, cut, signal);
    const first = await tryAgain();
    if (first.ok || signal.aborted) return first;
    const since = noteFailure(situation);
    const { fault } = first;
    const isBroken = failures.size >= FAILURES_BEFORE_DIGEST && !isLimit(first);
    if (fits(situation) && !(isBroken && !fault?.curable)) return undefined;
    if (isBroken) return first;

    // The agent's own request shows whether the model is to be had at all, and may lead to a fallback model.
    const mayFallBack = fault?.curable && host.switchModel && settings().waits.fallbackModels.length > 0;
    if (!situation.wasRejected && (mayFallBack || isRefusedAccess(first))) return undefined;
    if (!fault?.curable) return first;
    return mayWait ? outlast({ failure: first, since, tryAgain }, ports, signal) : undefined;
  }

  async function finish(situation: Situation, cut: number, narrative: Narrative): Promise<Compaction | undefined> {
    const { reading } = situation;
    summariser.drop();
    failures.clear();
    const openWork =
      (await ports.recovery?.openWork().catch((error) => void report("list the running agents", error))) ?? [];
    const carried = carry({ ...situation, cut, openWork }, ports, sent);
    const summary = composeSummary(situation, carried, narrative, ports.profile);
    if (situation.budget.isEarly && !carried.isWhole) return undefined;
    if (worstOf(summary, reading) >= load({ ...reading, counted: 0 }, cut)) return undefined;
    sent.save([...carried.source.stored, ...reading.messages.slice(0, cut)]);
    host.notify({ level: "info", text: noticeOf(situation, narrative) });
    return { summary, cut };
  }

  return {
    startAhead,
    state: () => summariser.state(),
    close: () => summariser.drop(),
    hasJustStarted: ({ reading }) => summariser.ahead(reading.messages)?.covered === reading.messages.length,
    carriedNote: (situation) => carriedNote(situation, ports, sent),

    async now(situation, { mayWait }, signal) {
      const ahead = summariser.ahead(situation.reading.messages);
      const cut = planCut(situation, ahead?.covered);
      if (cut === undefined) return undefined;
      const unseen = firstUnseen(situation);
      if (unseen >= 0 && unseen < cut) return "later";
      if (!ahead && failures.has(turnOf(situation)) && fits(situation)) return "later";

      host.status?.("stamina", "compacting the context");
      const narrative = await insist(situation, cut, mayWait, signal).finally(() =>
        host.status?.("stamina", undefined),
      );
      return narrative && !signal.aborted ? finish(situation, cut, narrative) : "later";
    },

    async early(situation) {
      const { branch, reading, budget } = situation;
      if (outgrown && branch[outgrown.index] === outgrown.entry) return undefined;
      const ahead = summariser.ahead(reading.messages);
      if (!ahead) return void startEarly(situation);
      const { narrative, covered } = ahead;
      if (reading.tokens < budget.threshold || !narrative?.ok || narrative.isThin) return undefined;
      const cut = planCut(situation, covered);
      if (cut !== undefined && cut <= covered) return finish(situation, cut, narrative);
      summariser.drop();
      return undefined;
    },
  };
}
