import type { Clock } from "../../ports/clock.ts";
import type { Completion, LlmHost, SideRequest } from "../../ports/llm-host.ts";
import { tagged } from "../text/quoting.ts";
import { messageOf } from "../support/unknown.ts";

/** For a side request whose answer is a word. */
export const SHORT_ANSWER: Patience = { ms: 20_000 };
export const NO_ANSWER = "no answer in time";

export interface SidePorts {
  host: LlmHost;
  clock: Clock;
}

interface Patience {
  ms: number;
  /** The time starts again whenever content arrives. */
  isForSilence?: boolean;
}

/** Makes one side request, and ends it when patience runs out. Never rejects. */
export async function askAside(
  request: SideRequest,
  patience: Patience,
  { host, clock }: SidePorts,
  signal: AbortSignal,
): Promise<Completion> {
  if (signal.aborted) return { ok: false, error: "cancelled" };
  // Not AbortSignal.any: Node keeps such a signal, and with it the prompt, for as long as a host leaves a listener on it.
  const ended = new AbortController();
  signal.addEventListener("abort", () => ended.abort(), { signal: ended.signal });
  let due = clock.now() + patience.ms;
  const onContent = (): void => void (due = clock.now() + patience.ms);

  async function overdue(): Promise<Completion> {
    while (!ended.signal.aborted && clock.now() < due) await clock.sleepUntil(due, ended.signal);
    return { ok: false, error: NO_ANSWER };
  }
  try {
    const answer = host.complete(patience.isForSilence ? { ...request, onContent } : request, ended.signal);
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
  return (await askAside(request, SHORT_ANSWER, ports, signal)).ok ? "passed" : "failed";
}
