import type { Clock } from "../../ports/clock.ts";
import type { Completion, LlmHost, SideRequest } from "../../ports/llm-host.ts";
import type { SessionStore } from "../../ports/session-store.ts";
import type { CompactorPorts } from "../compaction/measuring/occupancy.ts";
import { lessonFor } from "../journal/lessons.ts";
import { SPENT } from "../journal/records.ts";
import { tagged } from "../text/quoting.ts";
import { messageOf } from "../support/unknown.ts";

/** How long a side request whose answer is a word may keep a user waiting. */
export const SHORT_ANSWER_MS = 20_000;
/** The longest that we pause before a failed side request is tried once more. */
export const LONGEST_PAUSE_SECONDS = 2;
export const NO_ANSWER = "no answer in time";

export interface SidePorts {
  host: LlmHost;
  clock: Clock;
  session: SessionStore;
}

/** When a side request is given up: at `until`, in epoch ms, or once nothing has arrived for `silenceMs`. */
export interface Patience {
  until?: number;
  silenceMs?: number;
}

/** How long the model may stay silent: as set, or as long as it has shown that it needs. */
export function allowedSilenceMs({ host, clock, settings, journal }: CompactorPorts): number {
  const learnt = lessonFor(journal(), host.model(), clock.now())?.silenceMs ?? 0;
  return Math.max(settings().watchdog.streamSilenceSeconds * 1000, learnt);
}

/** Makes one side request, and ends it when patience runs out. Never rejects. */
export async function askAside(
  request: SideRequest,
  { until = Infinity, silenceMs = Infinity }: Patience,
  { host, clock, session }: SidePorts,
  signal: AbortSignal,
): Promise<Completion> {
  if (signal.aborted) return { ok: false, error: "cancelled" };
  if (clock.now() >= until) return { ok: false, error: NO_ANSWER };
  // Not AbortSignal.any: Node keeps such a signal, and with it the prompt, for as long as a host leaves a listener on it.
  const ended = new AbortController();
  signal.addEventListener("abort", () => ended.abort(), { signal: ended.signal });
  let heardAt = clock.now();
  const onContent = (): void => void (heardAt = clock.now());
  const due = (): number => Math.min(until, heardAt + silenceMs);

  async function overdue(): Promise<Completion> {
    while (!ended.signal.aborted && clock.now() < due()) await clock.sleepUntil(due(), ended.signal);
    return { ok: false, error: NO_ANSWER };
  }
  try {
    const answer = host.complete({ ...request, onContent }, ended.signal).then((completion) => {
      if (completion.usage) session.record(SPENT, { version: 1, ...completion.usage, isSideRequest: true });
      return completion;
    });
    return await Promise.race([answer, overdue()]);
  } catch (error) {
    return { ok: false, error: messageOf(error) };
  } finally {
    ended.abort();
  }
}

/** Whether a request of a few tokens gets through. */
export async function sendProbe(ports: SidePorts, signal: AbortSignal): Promise<"passed" | "failed"> {
  const prompt = tagged("side_request", "Answer OK.", 'purpose="probe"');
  const request = { purpose: "probe", system: "This tests the connection.", prompt, maxTokens: 32 } as const;
  const answer = await askAside(request, { until: ports.clock.now() + SHORT_ANSWER_MS }, ports, signal);
  return answer.ok ? "passed" : "failed";
}
