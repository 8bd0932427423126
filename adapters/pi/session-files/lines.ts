import { open } from "node:fs/promises";

/** Real lines stay under a few megabytes, images included. */
export const MAX_LINE_BYTES = 128 * 1024 * 1024;

const NEWLINE = 0x0a;

export interface LineOptions {
  /** How much to read at a time. */
  readBytes: number;
  signal?: AbortSignal;
  /** The offset of the first line. */
  start?: number;
  /** Whether to hand over a last line that has no newline. Default: always. */
  takesRest?: (rest: Buffer) => boolean;
}

/**
 * Hands over each line of a file as bytes, which are good only during the call, until `onLine` returns false. Only
 * 0x0A ends a line: U+2028 stands raw inside strings. `readline` would decode every byte, which is most of the cost.
 */
export async function eachLine(path: string, options: LineOptions, onLine: (line: Buffer) => boolean): Promise<void> {
  let pieces: Buffer[] = [];
  let held = 0;
  for await (const chunk of chunksOf(path, options)) {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      const last = chunk.subarray(start, end);
      if (!onLine(held > 0 ? Buffer.concat([...pieces, last]) : last)) return;
      if (held > 0) [pieces, held] = [[], 0];
      start = end + 1;
    }
    if (start < chunk.length) pieces.push(Buffer.from(chunk.subarray(start)));
    held += chunk.length - start;
    if (held > MAX_LINE_BYTES) throw new Error(`${path} has a line of more than ${MAX_LINE_BYTES / 2 ** 20} MiB`);
  }
  const rest = Buffer.concat(pieces);
  if (options.takesRest?.(rest) ?? true) onLine(rest);
}

/** Two buffers take turns, so that one is filled while the other is in use, and memory stays flat. */
async function* chunksOf(path: string, { readBytes, signal, start = 0 }: LineOptions): AsyncGenerator<Buffer> {
  const file = await open(path);
  let spare = Buffer.allocUnsafe(readBytes);
  let position = start;
  let reading = file.read(Buffer.allocUnsafe(readBytes), 0, readBytes, position);
  try {
    for (;;) {
      const { buffer, bytesRead } = await reading;
      signal?.throwIfAborted();
      if (bytesRead === 0) return;
      position += bytesRead;
      reading = file.read(spare, 0, readBytes, position);
      spare = buffer;
      yield buffer.subarray(0, bytesRead);
    }
  } finally {
    await Promise.allSettled([reading]);
    await file.close();
  }
}
