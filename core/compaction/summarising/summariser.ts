import { userWordsIn } from "../../session/authorship.ts";
import type { Message } from "../../session/context.ts";
import { lessonFor } from "../../journal/lessons.ts";
import { heldByLastRequest } from "../../side-requests/last-request.ts";
import { narrate, type Narrative } from "./narrative.ts";
import { asSent, type Sent } from "../../side-requests/sent.ts";
import type { BackgroundState, CompactorPorts, Occupancy } from "../measuring/occupancy.ts";

const LONGEST_PAUSE_SECONDS = 2;

interface BackgroundSummary {
  covered: readonly Message[];
  result: Promise<Narrative>;
  /** Set once the result is in. */
  narrative?: Narrative;
  cancel: AbortController;
}

/** Gets the model's account of the start of the context, ahead of need where it can. An account may cover more than is cut. */
export interface Summariser {
  /** Starts on the first `cut` messages in the background, in place of any earlier account. */
  start(occupancy: Occupancy, cut: number): Promise<Narrative>;
  /** The background account, unless it failed. It is dropped if these are no longer the messages that it read. */
  ahead(messages: readonly Message[]): { covered: number; narrative?: Narrative } | undefined;
  /** The account of the first `cut` messages: the background one if that covers them, and else a new one. */
  account(occupancy: Occupancy, cut: number, signal: AbortSignal): Promise<Narrative>;
  /** Cancels the background account. */
  drop(): void;
  state(): BackgroundState | undefined;
}

export function createSummariser(ports: CompactorPorts, sent: Sent): Summariser {
  const { host, settings, journal, clock } = ports;
  let job: BackgroundSummary | undefined;

  /** `begun` is an account of the first messages, to go on from. */
  function write(occupancy: Occupancy, cut: number, signal: AbortSignal, begun?: { text: string; covered: number }) {
    const { branch, context, budget } = occupancy;
    const held = heldByLastRequest(occupancy, host);
    const messages = asSent(context.messages.slice(begun?.covered ?? 0, Math.max(cut, held ?? 0)), sent);
    const summary = messages[0]?.kind === "summary" ? messages.shift() : undefined;
    const { watchdog, waits } = settings();
    const learntSilence = lessonFor(journal(), host.model(), clock.now())?.silenceMs ?? 0;
    return narrate(
      {
        messages,
        earlier: (begun ?? summary)?.text,
        sinceLastRequest: held === undefined ? undefined : asSent(context.messages.slice(held, cut), sent),
        isUsers: userWordsIn(branch),
        budget,
        worstDensity: context.worstDensity,
        silenceMs: Math.max(watchdog.streamSilenceSeconds * 1000, learntSilence),
        pauseMs: Math.min(waits.backoffSeconds, LONGEST_PAUSE_SECONDS) * 1000,
      },
      ports,
      signal,
    );
  }

  function drop(): void {
    job?.cancel.abort();
    job = undefined;
  }

  function ahead(messages: readonly Message[]): ReturnType<Summariser["ahead"]> {
    const holds = job?.covered.every(
      ({ id, text }, index) => messages[index]?.id === id && messages[index].text === text,
    );
    if (holds === false) drop();
    return job && job.narrative?.ok !== false ? { covered: job.covered.length, narrative: job.narrative } : undefined;
  }

  return {
    drop,
    ahead,
    state: () => job && (job.narrative ? (job.narrative.ok ? "ready" : "failed") : "writing"),

    async start(occupancy, cut) {
      drop();
      const cancel = new AbortController();
      const covered = occupancy.context.messages.slice(0, cut);
      const started: BackgroundSummary = (job = { covered, result: write(occupancy, cut, cancel.signal), cancel });
      return (started.narrative = await started.result);
    },

    async account(occupancy, cut, signal) {
      const covered = ahead(occupancy.context.messages)?.covered;
      // One request from the cache is quicker than the rest of one and then another, and loses less.
      if (covered !== undefined && covered < cut && heldByLastRequest(occupancy, host) !== undefined) drop();
      if (!job || covered === undefined) return write(occupancy, cut, signal);

      signal.addEventListener("abort", drop);
      const begun = await job.result;
      signal.removeEventListener("abort", drop);
      if (begun.ok && covered >= cut) return begun;
      return write(occupancy, cut, signal, begun.ok && !begun.isThin ? { text: begun.text, covered } : undefined);
    },
  };
}
