import { type Agent, createAgentUIStream, type OutputInterface, type ToolSet, type UIMessageChunk } from "ai";
import { isOwnTool, type Report } from "../../core/index.ts";
import type { Clock } from "../../ports/clock.ts";

/** How often the report is looked at, and how long the stream may carry nothing: proxies cut a silent connection. */
const LOOK_EVERY_MS = 1000;
const LONGEST_SILENCE_MS = 10_000;

export type UIStreamOptions<
  CallOptions,
  Tools extends ToolSet,
  RuntimeContext extends Record<string, unknown>,
  Output extends OutputInterface,
> = Omit<Parameters<typeof createAgentUIStream<CallOptions, Tools, RuntimeContext, Output>>[0], "agent"> & {
  /** The check for this call, in place of the agent's `until`. With false, this call has none. */
  until?: string | false;
  /** Makes the data of each `data-stamina` part. Default: `{ outcome, cause, waitingUntil }`. */
  status?: (report: Report) => unknown;
};

type ReportingAgent = Agent<unknown, ToolSet> & { report(): Report };

export async function uiStreamOf(
  agent: ReportingAgent,
  {
    until,
    experimental_steering,
    status = briefStatus,
    ...call
  }: UIStreamOptions<unknown, ToolSet, Record<string, unknown>, never>,
  clock: Clock,
): Promise<ReadableStream<UIMessageChunk>> {
  // The SDK passes on only the parameters that it knows, and steering only to an agent of its own class.
  const checking: ReportingAgent = {
    ...agent,
    stream: (given) => agent.stream(Object.assign(given, { until, experimental_steering })),
  };
  const chunks = await createAgentUIStream({ ...call, agent: checking });
  const part = (report: Report) => ({ type: "data-stamina", id: "stamina", data: status(report) }) as const;
  return ReadableStream.from(
    withStatus(chunks.pipeThrough(withoutOwnResults()), { report: () => agent.report(), part, clock }),
  );
}

/** The reason is left out, as it may quote the provider's error, which the SDK keeps from the browser too. */
function briefStatus({ outcome, cause, waitingUntil }: Report): unknown {
  return { outcome, cause, waitingUntil: outcome === "waiting" ? waitingUntil : undefined };
}

/** What our tool fetches is for the model alone. It may be the output of the server's own check. */
function withoutOwnResults(): TransformStream<UIMessageChunk, UIMessageChunk> {
  const ownCalls = new Set<string>();
  return new TransformStream({
    transform(chunk, controller) {
      if (chunk.type === "tool-input-available" && isOwnTool(chunk.toolName)) ownCalls.add(chunk.toolCallId);
      const isOwnResult = chunk.type === "tool-output-available" && ownCalls.has(chunk.toolCallId);
      controller.enqueue(isOwnResult ? { ...chunk, output: { text: "(shown only to the model)" } } : chunk);
    },
  });
}

interface StatusSource {
  report: () => Report;
  part: (report: Report) => UIMessageChunk & { type: "data-stamina" };
  clock: Clock;
}

/** Adds a transient part when a wait begins or ends and after each silence, and one that lasts before the end. */
async function* withStatus(
  chunks: ReadableStream<UIMessageChunk>,
  { report, part, clock }: StatusSource,
): AsyncIterable<UIMessageChunk> {
  const reader = chunks.getReader();
  const over = new AbortController();
  const nextLook = (): Promise<void> => clock.sleepUntil(clock.now() + LOOK_EVERY_MS, over.signal);
  let [reading, looking] = [reader.read(), nextLook()];
  let sentAt = clock.now();
  let shownWait: string | undefined;
  // The SDK's client reads nothing that follows an error.
  const ending: UIMessageChunk[] = [];
  try {
    for (
      let next = await Promise.race([reading, looking]);
      !next?.done;
      next = await Promise.race([reading, looking])
    ) {
      if (next) {
        reading = reader.read();
        sentAt = clock.now();
        if (ending.length > 0 || next.value.type === "finish" || next.value.type === "error") ending.push(next.value);
        else yield next.value;
        continue;
      }
      looking = nextLook();
      const now = report();
      if (now.waitingUntil === shownWait && clock.now() < sentAt + LONGEST_SILENCE_MS) continue;
      [shownWait, sentAt] = [now.waitingUntil, clock.now()];
      yield { ...part(now), transient: true };
    }
    yield* [part(report()), ...ending];
  } catch (error) {
    yield* [part(report()), ...ending];
    throw error;
  } finally {
    over.abort();
    // A stream that has failed rejects these with the error that is already on its way.
    void Promise.allSettled([reading, reader.cancel()]);
  }
}
