/** One case-blind pattern that matches where any of the given ones does. */
export function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map((pattern) => pattern.source).join("|"), "i");
}

/** Undoes JSON escapes, however many times they were applied. */
export function unescaped(text: string): string {
  return text.replace(/\\+(?:u([\da-f]{4})|([nrt]))?/gi, (_, hex?: string, space?: string) => {
    if (hex) return String.fromCharCode(Number.parseInt(hex, 16));
    return space ? " " : "";
  });
}

/** Lower case, without links or quotes, and with identifiers split: `RateLimitError` reads "rate limit error". */
export function wordsOf(text: string): string {
  return text
    .replace(/https?:\/\/[^\s"')]*/g, "link")
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replace(/(?<=\d),(?=\d{3}(?!\d))/g, "")
    .replace(/(?:[_"` ]|(?<=\w)-(?=[a-z])|(?<![a-z])'|'(?![a-z]))+/gi, " ")
    .toLowerCase()
    .trim();
}
