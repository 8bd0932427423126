import type { LlmHost } from "../../../ports/llm-host.ts";
import { userWordsIn } from "../../session/authorship.ts";
import type { Message } from "../../session/context.ts";
import { allowedSilenceMs, LONGEST_PAUSE_SECONDS } from "../../side-requests/send.ts";
import { heldByLastRequest } from "../../side-requests/forms.ts";
import { writeNotes, type NotesResult } from "./write-notes.ts";
import { asSent, type Sent } from "../../side-requests/sent.ts";
import type { BackgroundState, CompactorPorts, Occupancy } from "../measuring/occupancy.ts";

/** In tokens: the room that notes need after the agent's last request. */
const USUAL_NOTES = 3000;

interface BackgroundNotes {
  covered: readonly Message[];
  result: Promise<NotesResult>;
  /** Set once the result is in. */
  notes?: NotesResult;
  cancel: AbortController;
}

/** Gets the model's notes on the start of the context, ahead of need where it can. They may cover more than is cut. */
export interface NoteTaker {
  /** Starts on the first `cut` messages in the background, in place of any earlier notes. */
  start(occupancy: Occupancy, cut: number): Promise<NotesResult>;
  /** The background notes, unless they failed. They are dropped if these are no longer the messages that they cover. */
  ahead(messages: readonly Message[]): { covered: number; notes?: NotesResult } | undefined;
  /** Notes on the first `cut` messages: those from the background if they cover them, and else new ones. */
  notesOn(occupancy: Occupancy, cut: number, signal: AbortSignal): Promise<NotesResult>;
  /** Resolves when the background notes are no longer being written. `signal` cancels them. */
  settled(signal: AbortSignal): Promise<unknown>;
  /** Cancels the background notes. */
  drop(): void;
  state(): BackgroundState | undefined;
}

export function createNoteTaker(ports: CompactorPorts, sent: Sent): NoteTaker {
  const { host, settings } = ports;
  let job: BackgroundNotes | undefined;

  /** `begun` are notes on the first messages, to go on from. */
  function write(occupancy: Occupancy, cut: number, signal: AbortSignal, begun?: { text: string; covered: number }) {
    const { branch, context, budget } = occupancy;
    const held = coveredByLastRequest(occupancy, host);
    const messages = asSent(context.messages.slice(begun?.covered ?? 0, Math.max(cut, held ?? 0)), sent);
    const summary = messages[0]?.kind === "summary" ? messages.shift() : undefined;
    return writeNotes(
      {
        messages,
        earlier: (begun ?? summary)?.text,
        sinceLastRequest: held === undefined ? undefined : asSent(context.messages.slice(held, cut), sent),
        isUsers: userWordsIn(branch),
        budget,
        worstDensity: context.worstDensity,
        silenceMs: allowedSilenceMs(ports),
        pauseMs: Math.min(settings().waits.backoffSeconds, LONGEST_PAUSE_SECONDS) * 1000,
      },
      { ...ports, sent },
      signal,
    );
  }

  function drop(): void {
    job?.cancel.abort();
    job = undefined;
  }

  function ahead(messages: readonly Message[]): ReturnType<NoteTaker["ahead"]> {
    const holds = job?.covered.every(
      ({ id, text }, index) => messages[index]?.id === id && messages[index].text === text,
    );
    if (holds === false) drop();
    return job && job.notes?.ok !== false ? { covered: job.covered.length, notes: job.notes } : undefined;
  }

  async function settled(signal: AbortSignal): Promise<NotesResult | undefined> {
    signal.addEventListener("abort", drop);
    const result = await job?.result;
    signal.removeEventListener("abort", drop);
    return result;
  }

  return {
    settled,
    drop,
    ahead,
    state: () => job && (job.notes ? (job.notes.ok ? "ready" : "failed") : "writing"),

    async start(occupancy, cut) {
      drop();
      const cancel = new AbortController();
      const covered = occupancy.context.messages.slice(0, cut);
      const started: BackgroundNotes = (job = { covered, result: write(occupancy, cut, cancel.signal), cancel });
      return (started.notes = await started.result);
    },

    async notesOn(occupancy, cut, signal) {
      const covered = ahead(occupancy.context.messages)?.covered;
      // One request from the cache is quicker than the rest of one and then another, and loses less.
      if (covered !== undefined && covered < cut && coveredByLastRequest(occupancy, host) !== undefined) drop();
      if (!job || covered === undefined) return write(occupancy, cut, signal);

      const begun = await settled(signal);
      if (begun?.ok && covered >= cut) return begun;
      return write(occupancy, cut, signal, begun?.ok && !begun.isThin ? { text: begun.text, covered } : undefined);
    },
  };
}

/** How many messages notes would cover that follow the agent's last request. Undefined when none can. */
export function coveredByLastRequest(occupancy: Occupancy, host: LlmHost): number | undefined {
  return heldByLastRequest(occupancy, host, Math.min(USUAL_NOTES, occupancy.budget.narrative));
}
