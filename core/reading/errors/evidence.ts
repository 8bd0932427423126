import { describeError } from "./describe.ts";
import type { ProviderError } from "./fault.ts";
import { plainHeaders } from "./headers.ts";
import { unescaped, wordsOf } from "./text.ts";

/** One error, in the forms that the rules read. */
export interface ErrorEvidence {
  /** The message as it came, cut to a size that bounds the cost of every rule. */
  message: string;
  /** One line, with JSON escapes undone at any depth. Bodies arrive truncated or in Python's quoting, so none is parsed. */
  text: string;
  /** Lower case, without links or quotes, and with identifiers split: `RateLimitError` reads "rate limit error". */
  words: string;
  status: number | undefined;
  provider: string;
  headers: Record<string, string>;
  /** In the form of `words`. Empty when the host gave none. */
  stopReason: string;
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

export function evidenceOf(error: ProviderError): ErrorEvidence {
  const thrown = describeError(error.error);
  const message = bothEnds(error.message || thrown.message);
  const status = error.status ?? thrown.status;
  const text = unescaped(message).normalize("NFKC").replace(/[‘’]/g, "'").replace(/\s+/g, " ").trim();
  return {
    message,
    text,
    words: wordsOf(text),
    status: status !== undefined && status >= 400 ? status : (statusIn(text) ?? status),
    provider: error.provider?.toLowerCase() ?? "",
    headers: { ...thrown.headers, ...plainHeaders(error.headers) },
    stopReason: wordsOf(error.stopReason ?? ""),
    now: error.now,
  };
}

/** What lies in the middle of a huge error is an echo of the request, not the provider's verdict. */
function bothEnds(message: string): string {
  return message.length <= 2 * END_CHARS ? message : `${message.slice(0, END_CHARS)} … ${message.slice(-END_CHARS)}`;
}

function statusIn(text: string): number | undefined {
  const digits = STATUS_PLACES.map((place) => place.exec(text)?.[1]).find(Boolean);
  return digits ? Number(digits) : undefined;
}
