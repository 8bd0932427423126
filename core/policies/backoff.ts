/** The wait before the next try: `firstMs` after no earlier wait, and twice as long after each, up to `longestMs`. */
export function backoffMs(firstMs: number, earlierWaits: number, longestMs = Infinity): number {
  return Math.min(firstMs * 2 ** earlierWaits, longestMs);
}
