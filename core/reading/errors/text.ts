import type { ProviderError } from "./index.ts";

/** One error, in the forms that the rules read. */
export interface Reading {
  /** The message as it came, cut to a size that bounds the cost of every rule. */
  message: string;
  /** One line, with JSON escapes undone at any depth. Bodies arrive truncated or in Python's quoting, so none is parsed. */
  text: string;
  /** Lower case, without links or quotes, and with identifiers split: `RateLimitError` reads "rate limit error". */
  words: string;
  status: number | undefined;
  provider: string;
  headers: Record<string, string>;
  now: number;
}

const END_CHARS = 16_000;

/** A number is a status only in these places. Elsewhere 429 is a token count, an index or part of an id. */
const STATUS_PLACES = [
  /^(?:[a-z][\w .-]{0,40}: ){0,3}[[(]?([45]\d\d)(?=$|[\])]|:? |:\D)(?! (?:tokens(?! per)|ms|seconds|bytes)\b)/i,
  /\b(?:error|http(?:\/[\d.]{1,3})?|status|code|returned|responded with|retry delay \(max: \w+\)\.)[ :=([]{1,3}([45]\d\d)(?![\w-]|[.,]\d)/i,
  /(?:status|status_?code|code)["']? ?[:=] ?["']?([45]\d\d)(?![\w.-])/i,
  /(?<![\w.,-])([45]\d\d) (?:status code|bad |too many req|unauthorized|forbidden|not found|payment|internal|service |gateway|(?:client|server) error|request entity|payload)/i,
];

export function readError(error: ProviderError): Reading {
  const message = bothEnds(error.message);
  const text = unescaped(message).normalize("NFKC").replace(/[‘’]/g, "'").replace(/\s+/g, " ").trim();
  return {
    message,
    text,
    words: wordsOf(text),
    status: error.status !== undefined && error.status >= 400 ? error.status : (statusIn(text) ?? error.status),
    provider: error.provider?.toLowerCase() ?? "",
    headers: error.headers ?? {},
    now: error.now,
  };
}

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

/** What lies in the middle of a huge error is an echo of the request, not the provider's verdict. */
function bothEnds(message: string): string {
  return message.length <= 2 * END_CHARS ? message : `${message.slice(0, END_CHARS)} … ${message.slice(-END_CHARS)}`;
}

function wordsOf(text: string): string {
  return text
    .replace(/https?:\/\/[^\s"')]*/g, "link")
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replace(/(?<=\d),(?=\d{3}(?!\d))/g, "")
    .replace(/(?:[_"` ]|(?<=\w)-(?=[a-z])|(?<![a-z])'|'(?![a-z]))+/gi, " ")
    .toLowerCase()
    .trim();
}

function statusIn(text: string): number | undefined {
  const digits = STATUS_PLACES.map((place) => place.exec(text)?.[1]).find(Boolean);
  return digits ? Number(digits) : undefined;
}
