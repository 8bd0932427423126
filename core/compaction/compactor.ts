import type { Draft, Note, Summary } from "../../ports/transcript.ts";
import { trialIn } from "../session/context.ts";
import { onFirstUse } from "../support/on-first-use.ts";
import { RECALL_TOOL } from "../session/own-names.ts";
import type { RequestSize, Room } from "../policies/policy.ts";
import { count } from "../text/wording.ts";
import type { Budget } from "./measuring/budget.ts";
import { clipDrafts } from "./cutting/clip.ts";
import { chooseCut } from "./cutting/cut.ts";
import { recall, type Recalled, type RecallRequest } from "./recall/recall.ts";
import { canMakeRoom, fits, isFull, isHopeless, isLeftToHost, planClips, planCut } from "./cutting/room.ts";
import { followSent, type Sent } from "../side-requests/sent.ts";
import type { BackgroundState, CompactorPorts, Occupancy, WaitOut } from "./measuring/occupancy.ts";
import { followForeground } from "./summarising/foreground.ts";
import { requestSizes } from "./measuring/sizes.ts";
import type { SummarySchedule } from "./summarising/schedule.ts";
import { createSurveyor } from "./measuring/survey.ts";
import { sum, weigh } from "./measuring/weight.ts";

const summaryCode = onFirstUse(() => import("./summarising/schedule.ts"));

export interface FitOptions {
  /** Entries that the host is about to append. */
  pending?: readonly Draft[];
  /** The host's own compaction still has its turn before the request. */
  hostIsNext?: boolean;
  signal?: AbortSignal;
}

export interface CompactionState {
  /** Why no summaries are made, if none are. */
  standingDown: string | undefined;
  tokens: number;
  fits: boolean;
  budget: Budget;
  /** Where `compaction.economy` compacts sooner than `budget` does. */
  early?: Budget;
  background: BackgroundState | undefined;
}

/** Keeps every request inside the window. */
export interface Compactor {
  /** The entries that make the next request fit: a summary, clips, or nothing. Starts the background summary when due. */
  fit(options?: FitOptions, waitOut?: WaitOut): Promise<Draft[]>;
  /** A summary now, for a host that is about to make its own. Undefined when there is too little to gain, or none to be had. */
  summarise(signal?: AbortSignal): Promise<Summary | undefined>;
  /** Has the model write notes on the context as it stands, and keeps nothing. For a diagnosis: why they are unusable, if so. */
  trySummary(signal: AbortSignal): Promise<{ ok: true } | { ok: false; error: string }>;
  /** After a summary that the host wrote on the user's command: a message that carries the user's words past it. */
  carryPastHost(): Promise<Note | undefined>;
  /** For a session at rest: if it is full, starts the summary that the next prompt will need. */
  prepare(): void;
  /** The tokens that are left below the threshold, at worst, once `added` has come after the last `fit`. Costs little. */
  headroom(added?: readonly Draft[]): number;
  /** Whether the last `fit` found the provider's count of tokens too large to be true. */
  doubtsUsage(): boolean;
  /** The size of the next request as things stand, with `pending` and what is on trial. */
  room(pending?: readonly Draft[]): Room;
  /** The latest requests beside the provider's counts of them. Empty while the counts keep up. */
  sizes(): RequestSize[];
  /** What the host's filters make of the session's messages. */
  sent: Sent;
  /** The context as it stands, and how its window is shared out. */
  occupancy(): Occupancy;
  /** Fetches what has left the context. Throws, in words for the model, on a request that names nothing. */
  recall(request: RecallRequest): Recalled;
  state(): CompactionState;
  /** Cancels the summary that is being written in the background. That does not count as a failure. */
  dropBackground(): void;
  /** Cancels any summary that is being written, and starts no more. */
  close(): void;
}

export function createCompactor(ports: CompactorPorts): Compactor {
  const { session, host, settings, report } = ports;
  const sent = followSent(ports);
  const { survey, earlyBudget, standingDown } = createSurveyor(ports, sent);
  const foreground = followForeground(ports);
  const closed = new AbortController();
  let summaries: SummarySchedule | undefined;
  let lastFit = { headroom: 0, worstDensity: 1, doubtsUsage: false };

  async function loaded(): Promise<SummarySchedule> {
    const { createSummarySchedule } = await summaryCode();
    return (summaries ??= createSummarySchedule(ports, sent));
  }
  const orClosed = (signal?: AbortSignal): AbortSignal =>
    signal ? AbortSignal.any([signal, closed.signal]) : closed.signal;
  const maySummarise = (occupancy: Occupancy): boolean => !standingDown() && !isHopeless(occupancy);

  /** Runs `work` where a summary may be written in the background. */
  async function inBackground<Result>(occupancy: Occupancy, work: (summaries: SummarySchedule) => Result) {
    if (!settings().compaction.background || foreground.isOn() || !maySummarise(occupancy)) return undefined;
    const ready = await loaded();
    return closed.signal.aborted ? undefined : work(ready);
  }

  async function beforeFull(occupancy: Occupancy): Promise<Draft[]> {
    const { context, budget } = occupancy;
    const isNear = ({ threshold, recent }: Budget): boolean => context.tokens >= threshold - recent;
    const early = earlyBudget(occupancy);
    const made =
      early && isNear(early) && (await inBackground(occupancy, (all) => all.early({ ...occupancy, budget: early })));
    if (made) return [made.summary];
    if (isNear(budget) && context.messages.at(-1)?.kind === "result")
      await inBackground(occupancy, (all) => all.startAhead(occupancy));
    return [];
  }

  async function makeRoom(occupancy: Occupancy, options: FitOptions, waitOut?: WaitOut): Promise<Draft[]> {
    const { hostIsNext } = options;
    const signal = orClosed(options.signal);
    if (isHopeless(occupancy)) return [];
    const made = standingDown() ? undefined : await (await loaded()).now(occupancy, signal, waitOut);
    if (made === "later" || signal.aborted) return [];

    const othersAreNext = hostIsNext && host.ownCompaction?.().enabled === true;
    const plan = planClips(occupancy, { made, isOursToSummarise: !standingDown(), othersAreNext });
    const clips = clipDrafts(plan, sent, host.hasTool?.(RECALL_TOOL) ?? false);
    if (clips.length > 0) {
      sent.save(plan.messages);
      const clipped = count(clips.filter(({ kind }) => kind === "edit").length, "message");
      const text = `Clipped ${clipped} that could not fit the context. The session keeps the whole text.`;
      host.notify({ level: "warning", text });
    }
    return made ? [...clips, made.summary] : clips;
  }

  return {
    headroom: (added = []) => lastFit.headroom - sum(added, weigh) * lastFit.worstDensity,
    doubtsUsage: () => lastFit.doubtsUsage,
    recall: (request) => recall(session.branch(), request, sent),
    sent,
    occupancy: () => survey(),
    sizes: () => requestSizes(session.branch(), sent, host),
    // An outside agent keeps its own history, and would take the message for a new one.
    carryPastHost: async () =>
      standingDown() || host.model().isAgent ? undefined : (await loaded()).carriedNote(survey()),

    async fit(options = {}, waitOut) {
      const { pending, hostIsNext = false, signal } = options;
      if (summaries?.state() === "writing" && foreground.isNeeded()) await summaries.settled(orClosed(signal));
      const occupancy = survey(pending);
      sent.expect(pending ?? []);
      const { budget, context } = occupancy;
      const { tokens, worstDensity, doubtsUsage } = context;
      lastFit = { headroom: budget.threshold - tokens, worstDensity, doubtsUsage };
      if (settings().compaction.debug) {
        const text = `Context: ${tokens} tokens, threshold ${budget.threshold}, window ${budget.window}, background summary: ${summaries?.state() ?? "none"}.`;
        host.notify({ level: "info", text });
      }
      if (!isFull(occupancy)) return beforeFull(occupancy);
      if (standingDown() || !isLeftToHost(occupancy, host.ownCompaction?.(), hostIsNext))
        return makeRoom(occupancy, options, waitOut);
      return hostIsNext ? [] : beforeFull(occupancy);
    },

    async summarise(signal) {
      const occupancy = survey();
      if (isHopeless(occupancy)) return undefined;
      const all = await loaded();
      // The host may be going by a false count. And a summary that has only just been started is for the next turn.
      if (!isFull(occupancy) && (occupancy.context.doubtsUsage || all.hasJustStarted(occupancy))) return undefined;
      const made = await all.now(occupancy, orClosed(signal));
      return made === "later" ? undefined : made?.summary;
    },

    trySummary: async (signal) => (await loaded()).tryOnce(survey(), orClosed(signal)),

    prepare() {
      // A summary begun now is of use only where another prompt may come. None may be begun before the filters have run.
      if (host.audience?.() !== "interactive" || host.outgoing?.().length === 0) return;
      const occupancy = survey();
      if (!isFull(occupancy)) return;
      const cut = chooseCut(occupancy.context, occupancy.budget);
      inBackground(occupancy, (all) => all.startAhead(occupancy, cut)).catch((error) =>
        report("start a summary", error),
      );
    },

    room(pending = []) {
      const occupancy = survey([...pending, ...trialIn(session.branch())]);
      const { tokens, fixed } = occupancy.context;
      const why = standingDown();
      const canSummarise = () => maySummarise(occupancy) && planCut(occupancy, undefined) !== undefined;
      return {
        tokens,
        fixed,
        canFit: fits(occupancy) || canSummarise() || canMakeRoom(occupancy, !why),
        standingDown: why,
      };
    },

    state() {
      const occupancy = survey();
      return {
        standingDown: standingDown(),
        tokens: occupancy.context.tokens,
        fits: fits(occupancy),
        budget: occupancy.budget,
        early: earlyBudget(occupancy),
        background: summaries?.state(),
      };
    },

    dropBackground: () => summaries?.dropBackground(),

    close() {
      closed.abort();
      summaries?.dropBackground();
    },
  };
}
