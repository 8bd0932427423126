import { abortable } from "../../core/loop.ts";

/** Hands each part to `take` as it arrives. Rejects as soon as `signal` aborts or `take` throws, and ends the stream. */
export async function drain<Part>(
  stream: ReadableStream<Part>,
  signal: AbortSignal,
  take: (part: Part) => void,
): Promise<void> {
  const reader = stream.getReader();
  async function readAll(): Promise<void> {
    for (let next = await reader.read(); !next.done && !signal.aborted; next = await reader.read()) take(next.value);
  }
  try {
    await abortable(readAll(), signal);
  } catch (error) {
    // A stream that has failed rejects this too, with the error that is already on its way.
    reader.cancel(error).catch(() => {});
    throw error;
  }
}

/** Like `AbortSignal.any`, whose weak references cost more than all the rest of a step. Call `release` when done. */
export function eitherOf(
  first: AbortSignal,
  second: AbortSignal = first,
): { signal: AbortSignal; release: () => void } {
  const either = new AbortController();
  const abort = (): void => either.abort(first.aborted ? first.reason : second.reason);
  if (first.aborted || second.aborted) abort();
  first.addEventListener("abort", abort);
  second.addEventListener("abort", abort);
  return {
    signal: either.signal,
    release() {
      first.removeEventListener("abort", abort);
      second.removeEventListener("abort", abort);
    },
  };
}
