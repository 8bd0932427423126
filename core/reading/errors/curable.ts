import type { ProviderErrorKind } from "./fault.ts";
import type { ErrorEvidence } from "./evidence.ts";
import { anyOf } from "./text.ts";

const BROKEN_CONNECTION = anyOf(
  /\b(?:econn(?:reset|aborted|refused)|etimedout|epipe|enotfound|eai again|e(?:net|host)(?:unreach|down)|und err)\b/,
  /getaddrinfo|fetch failed|failed to fetch|request to \S+ failed|error sending request|(?:unable to|cannot|could not|failed to) connect/,
  /\b(?:connection|network|socket|transport|handshake)\b[^.]{0,30}(?:error|fail|refused|lost|closed|reset|dropped|aborted|broken|hang up|unreachable|disconnected|limit reached)/,
  /(?:websocket|connection|network) ?(?:error|closed|refused|lost|connection ?limit|stream closed)|other side closed|closed (?:the )?connection/,
  /upstream ?connect|reset before headers|broken pipe|unexpected eof|premature(?:ly)? close|server disconnected|bad record mac/,
  /timed out|deadline exceeded|网络(?:错误|异常)|超时/,
);

const CUT_REPLY = anyOf(
  /\bstream(?:ing)?\b[^.]{0,40}\b(?:ended|closed|cut|interrupted|failed|disconnected|cancell?ed|error|reset|stalled|unfinished)/,
  /ended without|cut short|\b(?:ended|stopped)\b[^.]{0,20}\bbefore\b[^.]{0,20}complet|incomplete (?:chunk|response|stream)/,
  /empty (?:response|content|completion)|not get a response|no response body|response (?:has|with) no body|failure while generating/,
  /(?:finish reason|stopped with): (?:error|malformed response)|schema enforcement failed/,
  /(?:invalid|not parse) \w+ (?:sse|web socket|streaming) (?:json|event)|unexpected end of json|invalid json response/,
);

const NOTHING_CAME =
  /ended without|empty (?:response|content|completion)|no response body|response (?:has|with) no body/;

const SERVER_TROUBLE = anyOf(
  /(?:server|internal) ?error|server had an error|on our (?:end|side)|bad gateway|temporar(?:y|ily) (?:\w+ )?(?:unavailable|error|failure)/,
  /\b(?:fail\w*|unable|not) (?:to )?(?:get|reach|touch|contact|receive)\b[^.]{0,30}\b(?:upstream|provider|backend|origin)\b/,
  /forward upstream|retrying upstream|no healthy upstream|sharing \w+ unavailable|内部错误|服务(?:异常|不可用)/,
  /\b(?:retry|try|repeat) (?:your|the) request|retry delay/,
);

/** Signs of a passing fault that also turn up in rejections, so they count only when nothing says that the request was bad. */
const PERHAPS_TRANSIENT = anyOf(
  /time ?out|terminated|provider returned (?:an )?error|upstream[\w ]{0,12}(?:error|fail)|\[unavailable\]|type : api error/,
  /(?:try again|retry) (?:later|shortly|soon|in|after)\b|please (?:try again|retry)|稍后[重再]试/,
  /(?<![\w.,-])(?:429|50[0234]|52\d)(?![\w-]|[.,]\d)/,
);

const ABORT =
  /\babort(?:ed| error)\b|\b(?:cancell?ed|interrupted) by (?:the )?user|(?:request|operation) (?:was )?cancell?ed/;
const UNKNOWN_MODEL =
  /\bmodel\b.{0,60}\b(?:not found|not exist|not supported)|\b(?:unknown|invalid|unsupported|no such) model|no endpoints found|\bno (?:\w+ ){1,4}supporting (?:the )?model/;
const BAD_REQUEST =
  /\binvalid (?:request|argument|param|value)|\bbad request|\bvalidation (?:error|exception)|content (?:policy|filter)/;

/** Request Timeout, Too Early, Groq's "flex tier is full" and a proxy's "client closed". */
const TRANSIENT_CLIENT_STATUSES = new Set([408, 425, 498, 499]);

/** Whether the same request can succeed later with nothing changed. An error that gives no sign of it is not curable. */
export function isCurable(kind: ProviderErrorKind, { words, status = 0 }: ErrorEvidence): boolean {
  if (kind !== "other") return kind === "usage-limit" || kind === "rate-limit" || kind === "overloaded";
  if (isUnknownModel(words)) return false;
  if (status >= 500 || TRANSIENT_CLIENT_STATUSES.has(status)) return true;
  // A timeout or a dropped socket is also reported as an abort. Any other abort was deliberate, and must not be retried.
  if (ABORT.test(words)) return /time ?out|timed out|connection aborted|\beconn/.test(words);
  if (isCutOff(words) || SERVER_TROUBLE.test(words)) {
    return status < 400 || !BAD_REQUEST.test(words) || words.includes("schema enforcement failed");
  }
  return status < 400 && !BAD_REQUEST.test(words) && PERHAPS_TRANSIENT.test(words);
}

export function isUnknownModel(words: string): boolean {
  return UNKNOWN_MODEL.test(words);
}

export function saysNothingCame(words: string): boolean {
  return NOTHING_CAME.test(words);
}

/** Whether the connection failed, or the reply broke off. */
export function isCutOff(words: string): boolean {
  return isBrokenConnection(words) || CUT_REPLY.test(words);
}

export function isBrokenConnection(words: string): boolean {
  return BROKEN_CONNECTION.test(words);
}
