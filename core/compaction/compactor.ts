import type { Clock } from "../../ports/clock.ts";
import type { LlmHost } from "../../ports/llm-host.ts";
import type { SessionStore } from "../../ports/session-store.ts";
import type { Draft, Entry, Summary } from "../../ports/transcript.ts";
import { type Message, trialIn, withPending } from "../context.ts";
import type { ReportFailure } from "../failures.ts";
import { lessonFor, squeezedTo } from "../journal/journal.ts";
import type { ReadJournal } from "../journal/reader.ts";
import { RECALL_TOOL } from "../own-names.ts";
import type { Room } from "../policies/policy.ts";
import type { Settings } from "../settings/schema.ts";
import { count } from "../text/wording.ts";
import { type Budget, budgetFor } from "./budget.ts";
import { chooseCut, unansweredFrom } from "./cut.ts";
import { createGauge } from "./gauge.ts";
import { recall, type Recalled, type RecallRequest } from "./recall.ts";
import { fits, isFull, isWorthSummarising, load, planClips, planCut, worstOf } from "./room.ts";
import { createSummariser, type Situation } from "./summariser.ts";
import { composeSummary, isOurs, narrativeOf } from "./summary.ts";

export interface CompactorPorts {
  session: SessionStore;
  host: LlmHost;
  clock: Clock;
  settings: () => Settings;
  /** Names the agents and jobs that are still running, for a summary to carry. */
  recovery?: { openWork(): Promise<string[]> };
  journal: ReadJournal;
  report: ReportFailure;
}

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
  background: "writing" | "ready" | "failed" | undefined;
}

/** Keeps every request inside the window. */
export interface Compactor {
  /** The entries that make the next request fit: a summary, clips, or nothing. Starts the background summary when due. */
  fit(options?: FitOptions): Promise<Draft[]>;
  /** A summary now, for a host that is about to make its own. Undefined when there is too little to gain. */
  summarise(signal?: AbortSignal): Promise<Summary | undefined>;
  /** For a session at rest: if it is full, starts the summary that the next prompt will need. */
  prepare(): void;
  /** The tokens that were left below the threshold at the last `fit`. Costs nothing. */
  headroom(): number;
  /** The size of the next request as things stand, with `pending` and what is on trial. */
  room(pending?: readonly Draft[]): Room;
  /** The text of a message as the provider has been sent it. Undefined when that is not known. */
  asSent(message: Message): string | undefined;
  /** Fetches what has left the context. Throws, in words for the model, on a request that names nothing. */
  recall(request: RecallRequest): Recalled;
  state(): CompactionState;
  /** Cancels any summary that is being written. */
  close(): void;
}

interface Made {
  summary: Summary;
  cut: number;
}

export function createCompactor(ports: CompactorPorts): Compactor {
  const { session, host, settings, journal, clock, report } = ports;
  const gauge = createGauge(host);
  const summariser = createSummariser(ports);
  const closed = new AbortController();
  let headroom = 0;
  const canRecall = (): boolean => host.hasTool?.(RECALL_TOOL) ?? false;

  function currentWindow(): number {
    const model = host.model();
    const learnt = lessonFor(journal(), model, clock.now())?.windowTokens ?? Infinity;
    return Math.floor(Math.min(model.window > 0 ? model.window : Infinity, learnt));
  }

  function survey(pending: readonly Draft[] = []): Situation {
    const branch = withPending(session.branch(), pending);
    const reading = gauge.read(branch);
    const limits = {
      window: currentWindow(),
      squeezedTo: squeezedTo(journal()),
      hostThreshold: host.ownCompaction?.().threshold ?? Infinity,
      fixed: reading.fixed,
    };
    return { branch, reading, budget: budgetFor(limits, settings().compaction) };
  }

  function standingDown(branch: readonly Entry[]): string | undefined {
    if (!settings().compaction.enabled) return "compaction.enabled is off";
    if (host.ownCompaction?.().enabled === false) return "auto-compaction is off in the host";
    if (currentWindow() === Infinity) return "the model declares no window";
    const isForeign = (entry: Entry): boolean => entry.kind === "summary" && entry.byExtension && !isOurs(entry);
    return branch.some(isForeign) ? "another extension compacts this session" : undefined;
  }

  function startAhead(situation: Situation, cut: number): void {
    if (!settings().compaction.background || closed.signal.aborted || standingDown(situation.branch)) return;
    if (isWorthSummarising(situation, cut)) summariser.prepare(situation, cut);
  }

  async function summarise(situation: Situation, signal: AbortSignal): Promise<Made | undefined> {
    const { reading } = situation;
    const cut = planCut(situation, summariser.covered(reading.messages));
    if (cut === undefined) return undefined;
    host.status?.("stamina", "compacting the context");
    const narrative = await summariser.account(situation, cut, signal);
    host.status?.("stamina", undefined);
    summariser.drop();
    if (signal.aborted) return undefined;

    const [first] = reading.messages;
    const earlier = first?.kind === "summary" ? narrativeOf(first) : undefined;
    const openWork =
      (await ports.recovery?.openWork().catch((error) => void report("list the running agents", error))) ?? [];
    const summary = composeSummary({ ...situation, cut, narrative, earlier, openWork, canRecall: canRecall() });
    if (worstOf(summary, reading) >= load({ ...reading, counted: 0 }, cut)) return undefined;
    const how = narrative.ok ? "" : `, with a digest made without the model (${narrative.error})`;
    host.notify({ level: "info", text: `Compacted the context at ${reading.tokens} tokens${how}.` });
    return { summary, cut };
  }

  function clipsFor(situation: Situation, made: Made | undefined, hostIsNext: boolean): Draft[] {
    const { reading, branch } = situation;
    if (!made && fits(situation)) return [];
    // History that is not ours to summarise is not ours to clip either. If it is about to be compacted, it is no load.
    const ours = !standingDown(branch);
    const from = made?.cut ?? (ours ? 0 : unansweredFrom(reading.messages));
    const othersCompact = !ours && hostIsNext && host.ownCompaction?.().enabled === true;
    const before = made ? worstOf(made.summary, reading) : othersCompact ? 0 : load(reading, from);
    return planClips(situation, { from, before, roomy: ours || othersCompact, canRecall: canRecall() });
  }

  async function makeRoom(situation: Situation, hostIsNext: boolean, signal: AbortSignal): Promise<Draft[]> {
    const made = standingDown(situation.branch) ? undefined : await summarise(situation, signal);
    if (signal.aborted) return [];
    const clips = clipsFor(situation, made, hostIsNext);
    const clipped = clips.filter(({ kind }) => kind === "edit").length;
    if (clipped > 0) {
      host.notify({
        level: "warning",
        text: `Clipped ${count(clipped, "message")} that could not fit the context. The session keeps the whole text.`,
      });
    }
    return made ? [...clips, made.summary] : clips;
  }

  const orClosed = (signal?: AbortSignal): AbortSignal =>
    signal ? AbortSignal.any([signal, closed.signal]) : closed.signal;

  return {
    headroom: () => headroom,
    recall: (request) => recall(session.branch(), request),

    async fit({ pending, hostIsNext = false, signal } = {}) {
      const situation = survey(pending);
      const { reading, budget } = situation;
      headroom = budget.threshold - reading.tokens;
      if (settings().compaction.debug) {
        const background = summariser.state() ?? "none";
        host.notify({
          level: "info",
          text: `Context: ${reading.tokens} tokens, threshold ${budget.threshold}, window ${budget.window}, background summary: ${background}.`,
        });
      }
      if (isFull(situation)) return makeRoom(situation, hostIsNext, orClosed(signal));
      const inToolLoop = reading.messages.at(-1)?.kind === "result";
      if (inToolLoop && reading.tokens >= budget.threshold - budget.recent)
        startAhead(situation, reading.messages.length);
      return [];
    },

    async summarise(signal) {
      const situation = survey();
      // A summary that has just been started covers the batch that the model has yet to read. Its time comes next turn.
      const isEarly =
        !isFull(situation) && summariser.covered(situation.reading.messages) === situation.reading.messages.length;
      return isEarly ? undefined : (await summarise(situation, orClosed(signal)))?.summary;
    },

    prepare() {
      // A summary begun now is of use only where another prompt may come.
      if (host.audience?.() !== "interactive") return;
      const situation = survey();
      if (isFull(situation)) startAhead(situation, chooseCut(situation.reading, situation.budget));
    },

    asSent: (message) => message.text,

    room(pending = []) {
      const situation = survey([...pending, ...trialIn(session.branch())]);
      const { tokens, fixed } = situation.reading;
      const why = standingDown(situation.branch);
      const canSummarise = isFull(situation) && !why && planCut(situation, undefined) !== undefined;
      const canFit = fits(situation) || canSummarise || clipsFor(situation, undefined, false).length > 0;
      return { tokens, fixed, canFit, standingDown: why };
    },

    state() {
      const situation = survey();
      const { branch, reading, budget } = situation;
      return {
        standingDown: standingDown(branch),
        tokens: reading.tokens,
        fits: fits(situation),
        budget,
        background: summariser.state(),
      };
    },

    close() {
      closed.abort();
      summariser.drop();
    },
  };
}
