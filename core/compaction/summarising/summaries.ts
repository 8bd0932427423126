import type { Entry, Note } from "../../../ports/transcript.ts";
import { carry, carriedNote } from "../carrying/carried.ts";
import { chooseCut } from "../cutting/cut.ts";
import { countEarlyTries } from "./early-tries.ts";
import { heldByLastRequest } from "../../side-requests/last-request.ts";
import type { NarrativeFailure, Narrative } from "./narrative.ts";
import { isLimit, isRefusedAccess, outlast } from "./outage.ts";
import { fits, isWorthSummarising, leavesLongTail, load, planCut, worstOf } from "../cutting/room.ts";
import type { Sent } from "../../side-requests/sent.ts";
import type { BackgroundState, Compaction, CompactorPorts, Occupancy } from "../measuring/occupancy.ts";
import { createSummariser } from "./summariser.ts";
import { composeSummary, noticeOf } from "./summary.ts";

/** Failed summaries, with a good reply of the agent's between each two, that show the summariser alone to be broken. */
const FAILURES_BEFORE_DIGEST = 3;
/** After that many, the background tries again only when the context has grown by this factor. */
const GROWTH_BEFORE_RETRY = 1.25;

/** Decides when a summary is asked for, waited for or done without. Loaded when the context first fills. */
export interface Summaries {
  /** Starts a summary in the background, unless one is made or on its way. With `cut`, of no more than that. */
  startAhead(occupancy: Occupancy, cut?: number): void;
  /** "later": one is needed and cannot be had now, so the context must stay as it is. Undefined: too little to gain. */
  now(
    occupancy: Occupancy,
    options: { mayWait: boolean },
    signal: AbortSignal,
  ): Promise<Compaction | "later" | undefined>;
  /** For a budget that only saves money: starts a summary, and takes it once it is due and ready. Never waits. */
  early(occupancy: Occupancy): Promise<Compaction | undefined>;
  /** Whether the background summary covers even the batch that the model has yet to read. */
  hasJustStarted(occupancy: Occupancy): boolean;
  /** What code carries, for a context whose summary the host has just written. */
  carriedNote(occupancy: Occupancy): Note | undefined;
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

  const turnOf = ({ context }: Occupancy) => context.messages.findLast(({ kind }) => kind === "reply")?.id;
  const firstUnseen = ({ context }: Occupancy) => context.messages.findIndex((each) => sent.of(each) === undefined);

  function noteFailure(occupancy: Occupancy): number {
    const failure = failures.get(turnOf(occupancy)) ?? { at: clock.now(), tokens: occupancy.context.tokens };
    failures.set(turnOf(occupancy), failure);
    return failure.at;
  }

  /** How many messages a background summary would cover if it began now. Undefined when it should not begin. */
  function cutAhead(occupancy: Occupancy, wanted = occupancy.context.messages.length): number | undefined {
    const unseen = firstUnseen(occupancy);
    const held = heldByLastRequest(occupancy, host);
    if (held !== undefined && leavesLongTail(occupancy, held)) return undefined;
    const cut = held ?? (unseen < 0 ? wanted : Math.min(wanted, unseen));
    return (unseen >= 0 && unseen < cut) || !isWorthSummarising(occupancy, cut) ? undefined : cut;
  }

  function start(occupancy: Occupancy, cut: number, onFailure: (failure: NarrativeFailure) => void): void {
    summariser
      .start(occupancy, cut)
      .then((narrative) => void (!narrative.ok && summariser.state() === "failed" && onFailure(narrative)))
      .catch((error: unknown) => report("write a summary", error));
  }

  function startAhead(occupancy: Occupancy, wanted?: number): void {
    const { messages, tokens } = occupancy.context;
    if (summariser.ahead(messages) || failures.has(turnOf(occupancy))) return;
    const failedAt = [...failures.values()].at(-1)?.tokens ?? 0;
    if (failures.size >= FAILURES_BEFORE_DIGEST && tokens < failedAt * GROWTH_BEFORE_RETRY) return;
    const cut = cutAhead(occupancy, wanted);
    if (cut !== undefined) start(occupancy, cut, () => noteFailure(occupancy));
  }

  function startEarly(occupancy: Occupancy): void {
    const { context, budget } = occupancy;
    // Without the cache, a summary would cost more and know less.
    if (!earlyTries.hasLeft(context) || heldByLastRequest(occupancy, host) === undefined) return;
    if (!carry({ ...occupancy, cut: chooseCut(context, budget), openWork: [] }, ports, sent).isWhole) {
      outgrown = { index: ports.session.branch().length - 1, entry: ports.session.branch().at(-1) };
      return;
    }
    const cut = cutAhead(occupancy);
    if (cut === undefined) return;
    earlyTries.spend(context);
    start(occupancy, cut, ({ error }) => earlyTries.failed(error));
  }

  /** The model's account; a failure, for which a digest is to stand in; or undefined, to go without for now. */
  async function insist(occupancy: Occupancy, cut: number, mayWait: boolean, signal: AbortSignal) {
    const tryAgain = (): Promise<Narrative> => summariser.account(occupancy, cut, signal);
    const first = await tryAgain();
    if (first.ok || signal.aborted) return first;
    const since = noteFailure(occupancy);
    const { fault } = first;
    const isBroken = failures.size >= FAILURES_BEFORE_DIGEST && !isLimit(first);
    if (fits(occupancy) && !(isBroken && !fault?.curable)) return undefined;
    if (isBroken) return first;

    // The agent's own request shows whether the model is to be had at all, and may lead to a fallback model.
    const mayFallBack = fault?.curable && host.switchModel && settings().waits.fallbackModels.length > 0;
    if (!occupancy.wasRejected && (mayFallBack || isRefusedAccess(first))) return undefined;
    if (!fault?.curable) return first;
    return mayWait ? outlast({ failure: first, since, tryAgain }, ports, signal) : undefined;
  }

  async function finish(occupancy: Occupancy, cut: number, narrative: Narrative): Promise<Compaction | undefined> {
    const { context } = occupancy;
    summariser.drop();
    failures.clear();
    const openWork =
      (await ports.recovery?.openWork().catch((error) => void report("list the running agents", error))) ?? [];
    const carried = carry({ ...occupancy, cut, openWork }, ports, sent);
    const summary = composeSummary(occupancy, carried, narrative, ports.profile);
    if (occupancy.budget.isEarly && !carried.isWhole) return undefined;
    if (worstOf(summary, context) >= load({ ...context, counted: 0 }, cut)) return undefined;
    sent.save([...carried.source.stored, ...context.messages.slice(0, cut)]);
    host.notify({ level: "info", text: noticeOf(occupancy, narrative) });
    return { summary, cut };
  }

  return {
    startAhead,
    state: () => summariser.state(),
    close: () => summariser.drop(),
    hasJustStarted: ({ context }) => summariser.ahead(context.messages)?.covered === context.messages.length,
    carriedNote: (occupancy) => carriedNote(occupancy, ports, sent),

    async now(occupancy, { mayWait }, signal) {
      const ahead = summariser.ahead(occupancy.context.messages);
      const cut = planCut(occupancy, ahead?.covered);
      if (cut === undefined) return undefined;
      const unseen = firstUnseen(occupancy);
      if (unseen >= 0 && unseen < cut) return "later";
      if (!ahead && failures.has(turnOf(occupancy)) && fits(occupancy)) return "later";

      host.status?.("stamina", "compacting the context");
      const narrative = await insist(occupancy, cut, mayWait, signal).finally(() =>
        host.status?.("stamina", undefined),
      );
      return narrative && !signal.aborted ? finish(occupancy, cut, narrative) : "later";
    },

    async early(occupancy) {
      const { branch, context, budget } = occupancy;
      if (outgrown && branch[outgrown.index] === outgrown.entry) return undefined;
      const ahead = summariser.ahead(context.messages);
      if (!ahead) return void startEarly(occupancy);
      const { narrative, covered } = ahead;
      if (context.tokens < budget.threshold || !narrative?.ok || narrative.isThin) return undefined;
      const cut = planCut(occupancy, covered);
      if (cut !== undefined && cut <= covered) return finish(occupancy, cut, narrative);
      summariser.drop();
      return undefined;
    },
  };
}
