import type { Entry, Note } from "../../../ports/transcript.ts";
import { isLimit } from "../../policies/limit.ts";
import { carry, carriedNote } from "../carrying/carried.ts";
import { chooseCut } from "../cutting/cut.ts";
import { countEarlyTries } from "./economy-tries.ts";
import type { SideFailure } from "../../side-requests/forms.ts";
import type { NotesResult } from "./write-notes.ts";
import { isRefusedAccess, retryThroughOutage } from "./outage.ts";
import { fits, isWorthSummarising, leavesLongTail, load, planCut, worstOf } from "../cutting/room.ts";
import type { Sent } from "../../side-requests/sent.ts";
import type { BackgroundState, Compaction, CompactorPorts, Occupancy, WaitOut } from "../measuring/occupancy.ts";
import { coveredByLastRequest, createNoteTaker } from "./note-taker.ts";
import { composeSummary, noticeOf } from "./compose.ts";

/** Failed summaries, with a good reply of the agent's between each two, that show that only summaries fail. */
const FAILURES_BEFORE_DIGEST = 3;
/** After that many, the background tries again only when the context has grown by this factor. */
const GROWTH_BEFORE_RETRY = 1.25;

/** Decides when a summary is asked for, waited for or done without. Loaded when the context first fills. */
export interface SummarySchedule {
  /** Starts a summary in the background, unless one is made or on its way. With `cut`, of no more than that. */
  startAhead(occupancy: Occupancy, cut?: number): void;
  /** "later": one is needed and cannot be had now, so the context must stay as it is. Undefined: too little to gain. */
  now(occupancy: Occupancy, signal: AbortSignal, waitOut?: WaitOut): Promise<Compaction | "later" | undefined>;
  /** For a budget that only saves money: starts a summary, and takes it once it is due and ready. Never waits. */
  early(occupancy: Occupancy): Promise<Compaction | undefined>;
  /** Asks once for notes on the whole context, in the form that a real summary would take first. */
  tryOnce(occupancy: Occupancy, signal: AbortSignal): Promise<NotesResult>;
  /** Whether the background summary covers even the batch that the model has yet to read. */
  hasJustStarted(occupancy: Occupancy): boolean;
  /** What code carries, for a context whose summary the host has just written. */
  carriedNote(occupancy: Occupancy): Note | undefined;
  state(): BackgroundState | undefined;
  /** Resolves when no summary is being written in the background. */
  settled(signal: AbortSignal): Promise<unknown>;
  /** Cancels the background summary, which does not count as a failure. */
  dropBackground(): void;
}

export function createSummarySchedule(ports: CompactorPorts, sent: Sent): SummarySchedule {
  const { host, settings, report } = ports;
  const noteTaker = createNoteTaker(ports, sent);
  const earlyTries = countEarlyTries(host);
  /** The size of the context at each failure since the last summary, by the id of the latest reply at the time. */
  const failures = new Map<string | undefined, number>();
  /** Where the branch stood when the user's words outgrew an early summary. */
  let outgrown: { index: number; entry: Entry | undefined } | undefined;

  const turnOf = ({ context }: Occupancy) => context.messages.findLast(({ kind }) => kind === "reply")?.id;
  const firstUnseen = ({ context }: Occupancy) => context.messages.findIndex((each) => sent.of(each) === undefined);

  const noteFailure = (occupancy: Occupancy): void => void failures.set(turnOf(occupancy), occupancy.context.tokens);

  /** How many messages a background summary would cover if it began now. Undefined when it should not begin. */
  function cutAhead(occupancy: Occupancy, wanted = occupancy.context.messages.length): number | undefined {
    const unseen = firstUnseen(occupancy);
    const held = coveredByLastRequest(occupancy, host);
    if (held !== undefined && leavesLongTail(occupancy, held)) return undefined;
    // A filter of the finished body has yet to see what came after the last reply, so we cannot know what it takes out.
    const wentOut = host.lastBody ? occupancy.context.messages.findLastIndex(({ kind }) => kind === "reply") : wanted;
    const cut = held ?? Math.min(wanted, Math.max(0, wentOut), unseen < 0 ? wanted : unseen);
    return (unseen >= 0 && unseen < cut) || !isWorthSummarising(occupancy, cut) ? undefined : cut;
  }

  function start(occupancy: Occupancy, cut: number, onFailure: (failure: SideFailure) => void): void {
    noteTaker
      .start(occupancy, cut)
      .then((notes) => void (!notes.ok && noteTaker.state() === "failed" && onFailure(notes)))
      .catch((error: unknown) => report("write a summary", error));
  }

  function startAhead(occupancy: Occupancy, wanted?: number): void {
    const { messages, tokens } = occupancy.context;
    if (noteTaker.ahead(messages) || failures.has(turnOf(occupancy))) return;
    const failedAt = [...failures.values()].at(-1) ?? 0;
    if (failures.size >= FAILURES_BEFORE_DIGEST && tokens < failedAt * GROWTH_BEFORE_RETRY) return;
    const cut = cutAhead(occupancy, wanted);
    if (cut !== undefined) start(occupancy, cut, () => noteFailure(occupancy));
  }

  function startEarly(occupancy: Occupancy): void {
    const { context, budget } = occupancy;
    // Without the cache, a summary would cost more and know less.
    if (!earlyTries.hasLeft(context) || coveredByLastRequest(occupancy, host) === undefined) return;
    if (!carry({ ...occupancy, cut: chooseCut(context, budget), openWork: [] }, ports, sent).isWhole) {
      outgrown = { index: ports.session.branch().length - 1, entry: ports.session.branch().at(-1) };
      return;
    }
    const cut = cutAhead(occupancy);
    if (cut === undefined) return;
    earlyTries.spend(context);
    start(occupancy, cut, ({ error }) => earlyTries.failed(error));
  }

  /** The model's notes; a failure, for which a digest is to stand in; or undefined, to go without for now. */
  async function notesNow(occupancy: Occupancy, cut: number, signal: AbortSignal, waitOut?: WaitOut) {
    const tryAgain = (): Promise<NotesResult> => noteTaker.notesOn(occupancy, cut, signal);
    const first = await tryAgain();
    if (first.ok || signal.aborted) return first;
    noteFailure(occupancy);
    const { fault } = first;
    const isBroken = failures.size >= FAILURES_BEFORE_DIGEST && !(fault && isLimit(fault));
    if (fits(occupancy) && !(isBroken && !fault?.curable)) return undefined;
    if (isBroken) return first;

    // The agent's own request shows whether the model is to be had at all, and may lead to a fallback model.
    const mayFallBack = fault?.curable && host.switchModel && settings().waits.fallbackModels.length > 0;
    if (!occupancy.wasRejected && (mayFallBack || isRefusedAccess(first))) return undefined;
    if (!fault?.curable) return first;
    return waitOut && retryThroughOutage({ failure: first, tryAgain, waitOut }, ports, signal);
  }

  async function finish(occupancy: Occupancy, cut: number, notes: NotesResult): Promise<Compaction | undefined> {
    const { context } = occupancy;
    noteTaker.drop();
    failures.clear();
    const openWork =
      (await ports.recovery?.openWork().catch((error) => void report("list the running agents", error))) ?? [];
    const carried = carry({ ...occupancy, cut, openWork }, ports, sent);
    const summary = composeSummary(occupancy, carried, notes, ports.profile);
    if (occupancy.budget.isEarly && !carried.isWhole) return undefined;
    if (worstOf(summary, context) >= load({ ...context, counted: 0 }, cut)) return undefined;
    sent.save([...carried.source.stored, ...context.messages.slice(0, cut)]);
    host.notify({ level: "info", text: noticeOf(occupancy, notes) });
    return { summary, cut };
  }

  return {
    startAhead,
    state: () => noteTaker.state(),
    dropBackground: () => noteTaker.drop(),
    settled: (signal) => noteTaker.settled(signal),
    hasJustStarted: ({ context }) => noteTaker.ahead(context.messages)?.covered === context.messages.length,
    carriedNote: (occupancy) => carriedNote(occupancy, ports, sent),

    async tryOnce(occupancy, signal) {
      // Like economy's, this request is never repeated, in the same form or another.
      const once = { ...occupancy, budget: { ...occupancy.budget, isEarly: true } };
      const cut = coveredByLastRequest(occupancy, host) ?? occupancy.context.messages.length;
      const notes = await noteTaker.notesOn(once, cut, signal);
      return notes.ok && notes.isThin ? { ok: false, error: "the answer does not look like notes" } : notes;
    },

    async now(occupancy, signal, waitOut) {
      const ahead = noteTaker.ahead(occupancy.context.messages);
      const cut = planCut(occupancy, ahead?.covered);
      if (cut === undefined) return undefined;
      const unseen = firstUnseen(occupancy);
      if (unseen >= 0 && unseen < cut) return "later";
      if (!ahead && failures.has(turnOf(occupancy)) && fits(occupancy)) return "later";

      host.status?.("stamina", "compacting the context");
      const notes = await notesNow(occupancy, cut, signal, waitOut).finally(() => host.status?.("stamina", undefined));
      return notes && !signal.aborted ? finish(occupancy, cut, notes) : "later";
    },

    async early(occupancy) {
      const { branch, context, budget } = occupancy;
      if (outgrown && branch[outgrown.index] === outgrown.entry) return undefined;
      const ahead = noteTaker.ahead(context.messages);
      if (!ahead) return void startEarly(occupancy);
      const { notes, covered } = ahead;
      if (context.tokens < budget.threshold || !notes?.ok || notes.isThin) return undefined;
      const cut = planCut(occupancy, covered);
      if (cut !== undefined && cut <= covered) return finish(occupancy, cut, notes);
      noteTaker.drop();
      return undefined;
    },
  };
}
