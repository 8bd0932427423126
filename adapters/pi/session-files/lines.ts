import { open } from "node:fs/promises";

/** Real lines stay under a few megabytes, images included. */
export const MAX_LINE_BYTES = 128 * 1024 * 1024;

const NEWLINE = 0x0a;
const FIRST_READ_BYTES = 16 * 1024;
const READ_BYTES = 1024 * 1024;

/**
 * Hands over each line of a file as bytes, which are good only during the call, until `onLine` returns false. Only
 * 0x0A ends a line: U+2028 stands raw inside strings. `readline` would decode every byte, which is most of the cost.
 */
export async function eachLine(path: string, onLine: (line: Buffer) => boolean, signal?: AbortSignal): Promise<void> {
  const file = await open(path);
  try {
    let buffer = Buffer.allocUnsafe(FIRST_READ_BYTES);
    let held = 0;
    for (;;) {
      signal?.throwIfAborted();
      const { bytesRead } = await file.read(buffer, held, buffer.length - held);
      const filled = buffer.subarray(0, held + bytesRead);
      if (bytesRead === 0) return void onLine(filled);

      let start = 0;
      for (let end = filled.indexOf(NEWLINE, held); end >= 0; end = filled.indexOf(NEWLINE, start)) {
        if (!onLine(filled.subarray(start, end))) return;
        start = end + 1;
      }
      held = filled.length - start;
      if (held > MAX_LINE_BYTES) throw new Error(`${path} has a line of more than ${MAX_LINE_BYTES / 2 ** 20} MiB`);
      if (buffer.length < READ_BYTES || held === buffer.length) {
        buffer = Buffer.allocUnsafe(Math.min(buffer.length * 4, MAX_LINE_BYTES + 1));
      }
      filled.copy(buffer, 0, start);
    }
  } finally {
    await file.close();
  }
}
