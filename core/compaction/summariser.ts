import type { Clock } from "../../ports/clock.ts";
import type { Completion, LlmHost } from "../../ports/llm-host.ts";
import type { Entry } from "../../ports/transcript.ts";
import { userWordsIn } from "../authorship.ts";
import type { Message } from "../context.ts";
import type { Settings } from "../settings/schema.ts";
import type { Budget } from "./budget.ts";
import type { Reading } from "./gauge.ts";
import { narrate } from "./narrative.ts";

const LONGEST_DEADLINE_SECONDS = 300;
const BACKGROUND_TRIES = 3;

/** The context at one moment, and how its window is shared out. */
export interface Situation {
  branch: readonly Entry[];
  reading: Reading;
  budget: Budget;
}

interface Job {
  covered: readonly Message[];
  result: Promise<Completion>;
  state: "writing" | "ready" | "failed";
  cancel: AbortController;
}

/** Gets the model's account of the start of the context, ahead of need where it can. */
export interface Summariser {
  /** Starts on the first `cut` messages in the background, unless an account that still holds is made or on its way. */
  prepare(situation: Situation, cut: number): void;
  /** How many of these messages the background account covers. Drops it if they are no longer the ones it read. */
  covered(messages: readonly Message[]): number | undefined;
  /** The account of the first `cut` messages, building on the background one where that covers no more. */
  account(situation: Situation, cut: number, signal: AbortSignal): Promise<Completion>;
  /** Cancels the background account. */
  drop(): void;
  state(): Job["state"] | undefined;
}

export function createSummariser(ports: { host: LlmHost; clock: Clock; settings: () => Settings }): Summariser {
  let job: Job | undefined;
  let failures = 0;

  function write(
    { branch, reading, budget }: Situation,
    messages: readonly Message[],
    signal: AbortSignal,
    earlier?: string,
  ): Promise<Completion> {
    const [first] = messages;
    const deadlineMs = Math.min(ports.settings().watchdog.streamSilenceSeconds, LONGEST_DEADLINE_SECONDS) * 1000;
    const material =
      first?.kind === "summary" ? { earlier: first.text, messages: messages.slice(1) } : { earlier, messages };
    return narrate(
      { ...material, isUsers: userWordsIn(branch), budget, worstDensity: reading.worstDensity, deadlineMs },
      ports,
      signal,
    );
  }

  function drop(): void {
    job?.cancel.abort();
    job = undefined;
    failures = 0;
  }

  function covered(messages: readonly Message[]): number | undefined {
    const holds = job?.covered.every(
      ({ id, text }, index) => messages[index]?.id === id && messages[index].text === text,
    );
    if (holds === false) drop();
    return job?.covered.length;
  }

  return {
    drop,
    covered,
    state: () => job?.state,

    prepare(situation, cut) {
      covered(situation.reading.messages);
      if (job && (job.state !== "failed" || ++failures >= BACKGROUND_TRIES)) return;
      const messages = situation.reading.messages.slice(0, cut);
      const cancel = new AbortController();
      const started: Job = {
        covered: messages,
        result: write(situation, messages, cancel.signal),
        state: "writing",
        cancel,
      };
      void started.result.then(({ ok }) => (started.state = ok ? "ready" : "failed"));
      job = started;
    },

    async account(situation, cut, signal) {
      const { messages } = situation.reading;
      if ((covered(messages) ?? 0) > cut) drop();
      if (!job) return write(situation, messages.slice(0, cut), signal);

      const { covered: read, result } = job;
      signal.addEventListener("abort", drop);
      const ahead = await result;
      signal.removeEventListener("abort", drop);
      return ahead.ok && read.length < cut
        ? write(situation, messages.slice(read.length, cut), signal, ahead.text)
        : ahead;
    },
  };
}
