import { fieldOf } from "./describe.ts";
import { anyOf } from "./text.ts";

/** Gateways' errors are short. A longer reply is the model's, and is not read at all. */
const MAX_CHARS = 8000;

/** What a gateway opens with: "[Proxy error]", "Acme API error (429):", "Error: API request failed (503):". */
const GATEWAY_LABEL =
  /^\W{0,4}(?:error: )?(?!(?:the|an?|this|that|your|no)\b)(?:[\w.-]+ ){0,3}(?:api|proxy|gateway|upstream|provider|llm) (?:error|(?:request|call) failed)(?: with status(?: code)?)?(?= ?[:([\]]| [45]\d\d(?:$|:| [-{([]))/i;
/** Any program's error may open like this, and a model may pass one on, so more evidence is needed after it. */
const PLAIN_LABEL =
  /^\W{0,4}(?:(?:error(?: code)?|http)(?=[:\]]| \(?[45]\d\d\)?[:\]]| \(?[45]\d\d\)? [-{])|[45]\d\d:? (?=\{))/i;
const STATUS = /^[^{]{0,80}?(?<![\w.])[45]\d\d(?!\w|\.\d)/;

/** A model that reports an error speaks of itself or of the work, gives reasons, or marks up code. */
const MODEL_VOICE =
  /\b(?:I|let me|means?|because|so|fixed|caused?|happens|occurs|returns?|handled|now|tests?|script)\b|`|\*\*|^["'>#*-]/i;

/** Types and codes that model providers use, and that an application's own errors seldom do. */
const PROVIDER_CODE =
  /^(?:(?:rate_limit|overloaded|api|server|invalid_request|authentication|permission|billing|upstream)_error|rate_limit_exceeded|insufficient_quota|usage_limit_reached|context_length_exceeded|RESOURCE_EXHAUSTED|UNAVAILABLE)$/;
const PROVIDER_TROUBLE = anyOf(
  /rate.?limit|usage limit|quota|overloaded|capacity|resource.{0,10}exhausted|upstream|high demand/,
  /context (?:length|window)|prompt is too long|insufficient (?:balance|credit)|api.?key/,
);
const HTTP_TROUBLE = /too many requests|unavailable|bad gateway|time(?:d )?out|internal server error|unauthorized/i;
const ENVELOPE_FIELD = /^(?:error|type|object|message|code|param|status(?:_?code)?|request_?id|user_id)$/i;

/**
 * Whether a reply that ended normally is nothing but a provider's error, as some gateways send one.
 * A model that explains, quotes or reports an error does not count, nor does one that answers in JSON of its own.
 */
export function isErrorAsReply(text: string): boolean {
  if (text.length > MAX_CHARS) return false;
  const reply = text.trim();
  const isGateway = GATEWAY_LABEL.test(reply);
  if (!isGateway && !reply.startsWith("{") && !PLAIN_LABEL.test(reply)) return false;

  const [line = ""] = reply.split("{", 1);
  if (MODEL_VOICE.test(line) || line.trim().includes("\n")) return false;
  const hasStatus = STATUS.test(line);
  if (line === reply) {
    if (!isGateway) return hasStatus && PROVIDER_TROUBLE.test(line);
    return (hasStatus || line.startsWith("[")) && (PROVIDER_TROUBLE.test(line) || HTTP_TROUBLE.test(line));
  }

  const body = reply.slice(line.length);
  const error = errorIn(line.startsWith("[") ? body.replace(/\]$/, "") : body);
  if (error === undefined) return false;
  const codes = ["type", "code", "status"].map((name) => String(fieldOf(error, name)));
  if ((isGateway && hasStatus) || codes.some((code) => PROVIDER_CODE.test(code))) return true;
  return (hasStatus || codes.some((code) => /^[45]\d\d$/.test(code))) && PROVIDER_TROUBLE.test(body);
}

/** The error in a text that is one JSON error envelope, with no other field and nothing after it. */
function errorIn(json: string): unknown {
  try {
    const envelope: unknown = JSON.parse(json);
    if (!Object.keys(envelope ?? {}).every((name) => ENVELOPE_FIELD.test(name))) return undefined;
    return fieldOf(envelope, "error") ?? (fieldOf(envelope, "object") === "error" ? envelope : undefined);
  } catch {
    // Words follow the object, or it is not JSON.
    return undefined;
  }
}
