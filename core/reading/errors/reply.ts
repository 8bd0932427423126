/** Gateways' errors are short. A longer reply is the model's, and is not read at all. */
const MAX_CHARS = 8000;

/** What a gateway writes before an error: "Error:", "[Proxy error]", "Acme API error (429):", "HTTP 503". */
const LABEL =
  /^(?:⚠️?\s?|❌\s?)?\[?(?:(?:[\w.-]+ ){0,3}(?:api|proxy|gateway|upstream|provider) (?:error|request failed|call failed)|error(?: code)?)\]?(?: with status(?: code)?)?(?=\s?[:([]| [45]\d\d)/i;
const NAMES_GATEWAY = /\b(?:api|proxy|gateway|upstream|provider) (?:error|request failed|call failed)/i;
const STATUS = /^[^{]{0,80}?(?<![\w.])[45]\d\d(?!\w|\.\d)/;
/** A model that reports an error speaks of itself, or marks up code. */
const MODEL_VOICE = /\b(?:I|I'm|I'll|I've|[Ll]et me|means|because|fixed)\b|`/;
/** Types and codes that model providers use, and that an application's own errors seldom do. */
const PROVIDER_CODE =
  /^(?:(?:rate_limit|overloaded|api|server|invalid_request|authentication|permission|billing|upstream)_error|rate_limit_exceeded|insufficient_quota|usage_limit_reached|context_length_exceeded|RESOURCE_EXHAUSTED|UNAVAILABLE)$/;
const PROVIDER_TROUBLE =
  /rate.?limit|usage limit|quota|overloaded|capacity|too many requests|context (?:length|window)|prompt is too long|service unavailable|bad gateway|gateway time|internal server error|insufficient (?:balance|credit)/i;

/**
 * Whether a reply that ended normally is nothing but a provider's error, as some gateways send one.
 * A model that explains, quotes or reports an error does not count, nor does one that answers in JSON of its own.
 */
export function isErrorAsReply(text: string): boolean {
  if (text.length > MAX_CHARS) return false;
  const reply = text.trim();
  if (reply.startsWith("{")) return hasProviderCode(errorIn(reply));
  if (!LABEL.test(reply)) return false;

  const [line = ""] = reply.split("{", 1);
  if (MODEL_VOICE.test(line) || line.trim().includes("\n")) return false;
  const body = reply.slice(line.length);
  if (body === "") return NAMES_GATEWAY.test(line) && STATUS.test(line) && PROVIDER_TROUBLE.test(line);
  const error = errorIn(body);
  return error !== undefined && (hasProviderCode(error) || (NAMES_GATEWAY.test(line) && STATUS.test(line)));
}

/** The `error` member of a text that is one JSON object and nothing more. */
function errorIn(json: string): unknown {
  if (!json.includes('"error"')) return undefined;
  try {
    return Reflect.get(JSON.parse(json), "error") ?? undefined;
  } catch {
    // Words follow the object, or it is not JSON.
    return undefined;
  }
}

function hasProviderCode(error: unknown): boolean {
  if (typeof error !== "object" || error === null) return false;
  return ["type", "code", "status"].some((name) => PROVIDER_CODE.test(String(Reflect.get(error, name))));
}
