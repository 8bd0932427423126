import { subscribe, unsubscribe } from "node:diagnostics_channel";

/*
 * An extension that is loaded after us may replace a request's body, and Pi shows us no body after that. But undici,
 * which is behind `fetch`, publishes each chunk that it writes. So we listen from our own `before_provider_request`
 * until the reply begins. Nothing is copied or parsed here. A WebSocket, and a client with its own HTTP, show nothing.
 */
const CHUNK_SENT = "undici:request:bodyChunkSent";
const ANSWERED = "undici:request:headers";
/** Subagents, side requests and other extensions send requests too. The agent's is among the last to be answered. */
const MOST_KEPT = 4;

/** The chunks of one request's body. */
export type HttpBody = readonly Buffer[];

interface Published {
  request: object;
  chunk: Uint8Array | string;
}

/** Starts to listen, until `signal` aborts. The function returned stops that, and gives the bodies, last answered first. */
export function tapHttpBodies(signal: AbortSignal | undefined): () => HttpBody[] {
  const chunks = new WeakMap<object, Buffer[]>();
  let answered: HttpBody[] = [];

  function onChunk(message: unknown): void {
    const { request, chunk } = message as Published;
    const bytes = ArrayBuffer.isView(chunk)
      ? Buffer.from(chunk.buffer, chunk.byteOffset, chunk.byteLength)
      : Buffer.from(typeof chunk === "string" ? chunk : "");
    if (!chunks.get(request)?.push(bytes)) chunks.set(request, [bytes]);
  }
  function onAnswer(message: unknown): void {
    const body = chunks.get((message as Published).request);
    if (body) answered = [body, ...answered.slice(0, MOST_KEPT - 1)];
  }
  function stop(): HttpBody[] {
    unsubscribe(CHUNK_SENT, onChunk);
    unsubscribe(ANSWERED, onAnswer);
    signal?.removeEventListener("abort", stop);
    return answered;
  }

  subscribe(CHUNK_SENT, onChunk);
  subscribe(ANSWERED, onAnswer);
  signal?.addEventListener("abort", stop);
  return stop;
}
